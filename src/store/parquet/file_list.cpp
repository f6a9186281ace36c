#include "store/parquet/file_list.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace chainkeep {

/// The kind comes last, so that an entry which was written only in part has none.
struct FileList::Entry {
    enum class Kind : uint32_t { none, added, promoted, removed, sealed };  // NOLINT(performance-enum-size): on disk

    /// Of a seal: it is empty, and begins at the size of all the files, or at 0 if that is not known.
    Range range;
    /// A generation or a version.
    uint32_t value = 0;
    Kind kind{};

    bool seals(std::optional<Version> version) const { return kind == Kind::sealed && Version{value} == version; }
    void append_to(std::string& bytes) const { bytes.append(reinterpret_cast<const char*>(this), sizeof *this); }
};

namespace {

using Entry = FileList::Entry;
using Kind = Entry::Kind;

/// A journal starts over once it has this many entries more than twice the files. That is a day or more at the head.
constexpr size_t spare_entries = 20'000;

std::vector<Entry> entries_from(const os::File& journal, size_t first) {
    std::vector<Entry> entries(back_from(journal.size() / sizeof(Entry), first));
    const std::span bytes(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(Entry));
    entries.resize(journal.read_at(first * sizeof(Entry), bytes) / sizeof(Entry));
    // A power loss may have left a hole, and a writer may be in the middle of a commit's entries.
    entries.erase(std::ranges::find(entries, Kind::none, &Entry::kind), entries.end());
    while (!entries.empty() && entries.back().kind != Kind::sealed) entries.pop_back();
    return entries;
}

Position begin_of(const ListedFile& file) {
    return file.range.begin;
}

}  // namespace

void FileList::State::apply(const Entry& entry) {
    if (entry.kind == Kind::sealed) version = Version{entry.value};
    if (entry.range.empty()) return;
    auto place = files.empty() || files.back().range.begin < entry.range.begin
                     ? files.end()
                     : std::ranges::lower_bound(files, entry.range, {}, &ListedFile::range);
    if (place != files.end() && place->range == entry.range) {
        if (place->generation == Generation::fresh) --fresh;
        place = files.erase(place);
    }
    if (entry.kind == Kind::removed) return;
    if (files.emplace(place, entry.range, static_cast<Generation>(entry.value))->generation == Generation::fresh)
        ++fresh;
}

void FileList::read_journal() {
    const auto journal = os::File::open_if_exists(journal_);
    if (!journal) return;
    std::vector<Entry> entries = entries_from(*journal, back_from(entries_read_, 1));
    const bool goes_on = entries_read_ > 0 && !entries.empty() && entries.front().seals(journalled_.version);
    if (entries_read_ > 0 && !goes_on) {
        journalled_ = {};
        entries_read_ = 0;
        entries = entries_from(*journal, 0);
    }
    for (const Entry& entry : entries | std::views::drop(goes_on ? 1 : 0)) {
        journalled_.apply(entry);
        ++entries_read_;
    }
}

/// A file that the journal has never known was written by an older version, or copied here. It is left alone, unless it
/// holds one position and so came at the head.
void FileList::list_folder(std::optional<Version> version) {
    listed_ = {.version = version};
    listed_after_ = journalled_.version;
    for (const std::string& name : os::list(folder_) | std::views::keys) {
        const auto range = range_of_file(name);
        if (!range) continue;
        const auto known = std::ranges::lower_bound(journalled_.files, *range, {}, &ListedFile::range);
        const bool is_known = known != journalled_.files.end() && known->range == *range;
        const Generation guess = range->size() == 1 ? Generation::fresh : Generation::final;
        listed_.apply({*range, std::to_underlying(is_known ? known->generation : guess), Kind::added});
    }
}

const FileList::State& FileList::present() {
    for (;;) {
        const auto version = version_of(folder_);
        if (version != journalled_.version) read_journal();
        if (version && version == journalled_.version) return journalled_;
        if (version == listed_.version && listed_after_ == journalled_.version) return listed_;
        if (version_of(folder_) != version) continue;
        list_folder(version);
        if (version_of(folder_) == version) return listed_;
        // A commit has come between, so the listing may be of neither state.
        listed_ = {};
    }
}

FileList::Found FileList::overlapping(Range range, size_t most, Order order) {
    const std::scoped_lock lock(mutex_);
    const State& state = present();
    Found found{.version = state.version};
    auto first = std::ranges::upper_bound(state.files, range.begin, {}, begin_of);
    if (first != state.files.begin() && std::prev(first)->range.overlaps(range)) --first;
    auto last = std::ranges::lower_bound(state.files, range.end, {}, begin_of);
    while (!range.empty() && first < last && found.files.size() < most)
        found.files.push_back(order == Order::descending ? *--last : *first++);
    return found;
}

size_t FileList::count() {
    const std::scoped_lock lock(mutex_);
    return present().files.size();
}

size_t FileList::count_fresh() {
    const std::scoped_lock lock(mutex_);
    return present().fresh;
}

uint64_t FileList::size_of(Range file) const {
    return os::status(os::join(folder_, file_name(file))).value_or(os::Status()).size;
}

uint64_t FileList::add_up_sizes() const {
    uint64_t bytes = 0;
    for (const std::string& name : os::list(folder_) | std::views::keys) {
        if (const auto range = range_of_file(name)) bytes += size_of(*range);
    }
    return bytes;
}

uint64_t FileList::size_in_bytes() const {
    if (const auto journal = os::File::open_if_exists(journal_)) {
        const std::vector<Entry> last = entries_from(*journal, back_from(journal->size() / sizeof(Entry), 1));
        if (!last.empty() && last.back().seals(version_of(folder_)) && last.back().range.begin > 0)
            return last.back().range.begin;
    }
    return add_up_sizes();
}

FileList::Stamp FileList::stamp() {
    const std::scoped_lock lock(mutex_);
    const auto version = version_of(folder_);
    if (version != journalled_.version) read_journal();
    return {version, journalled_.version};
}

std::optional<Version> FileList::known_version() {
    const std::scoped_lock lock(mutex_);
    return &present() == &journalled_ ? journalled_.version : std::nullopt;
}

Backlog FileList::backlog_since(std::optional<Version> version) {
    const auto journal = version && known_version() ? os::File::open_if_exists(journal_) : std::nullopt;
    if (!journal) return std::nullopt;
    const std::vector<Entry> entries = entries_from(*journal, 0);
    const auto sealed = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.seals(version); });
    if (sealed == entries.end()) return std::nullopt;
    std::set<std::string> names;
    for (const Entry& entry : std::span(sealed, entries.end())) {
        if (entry.kind == Kind::added || entry.kind == Kind::removed) names.insert(file_name(entry.range));
    }
    return names;
}

FileList::Update FileList::prepare(const std::string& table, const Delta& delta, Version next) {
    const std::scoped_lock lock(mutex_);
    const State& state = present();
    Update update{.starts_over = &state != &journalled_ || entries_read_ > 2 * state.files.size() + spare_entries};
    const auto add = [&](Range range, auto value, Kind kind) {
        Entry{range, std::to_underlying(value), kind}.append_to(update.entries);
    };
    if (update.starts_over) {
        for (const ListedFile& file : state.files) add(file.range, file.generation, Kind::added);
    }
    uint64_t bytes = update.starts_over ? add_up_sizes() : size_in_bytes();
    for (const FileId& file : delta.removed) {
        if (file.table != table) continue;
        add(file.range, Generation{}, Kind::removed);
        if (!delta.added.contains(file)) bytes = back_from(bytes, size_of(file.range));
    }
    for (const auto& [file, added] : delta.added) {
        if (file.table != table) continue;
        add(file.range, added.generation, Kind::added);
        bytes = back_from(bytes, size_of(file.range)) + os::status(added.content.path()).value().size;
    }
    for (const auto& [file, generation] : delta.promoted) {
        if (file.table == table) add(file.range, generation, Kind::promoted);
    }
    add({bytes, 0}, next, Kind::sealed);
    return update;
}

void FileList::write(const Update& update) const {
    if (update.starts_over) os::remove(spare_);
    const os::File journal = os::File::create(update.starts_over ? spare_ : journal_);
    journal.write_at(journal.size(), update.entries);
    if (update.starts_over) os::move(spare_, journal_);
}

FileList& FileLists::of(const std::string& table) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = lists_.find(table); found != lists_.end()) return found->second;
    return lists_.try_emplace(table, os::join(live_, table), os::join(journals_, table), journals_ + "/.spare")
        .first->second;
}

}  // namespace chainkeep
