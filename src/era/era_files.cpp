#include "era/era_files.hpp"

#include <fstream>
#include <system_error>

namespace chainkeep::era {
namespace {

/// Entries are read whole and far apart, so a buffer would only be filled and dropped.
auto with_file(const FileName& name, auto&& work) {
    std::ifstream stream;
    stream.rdbuf()->pubsetbuf(nullptr, 0);
    stream.open(name.path, std::ios::binary);
    if (!stream) throw BadData("cannot open it: {}", std::generic_category().message(errno));
    E2Store file(stream);
    return work(file);
}

}  // namespace

EraFiles::EraFiles(std::unique_ptr<Format> format, const std::vector<FileName>& names, const RangeSet& stored,
                   Range wanted, Report report)
    : format_(std::move(format)), wanted_(wanted), report_(std::move(report)) {
    for (const FileName& name : names) {
        if (name.layer() == format_->layer()) look_at(files_.emplace_back(name));
    }
    if (format_->layer() == Layer::consensus) skip_unproven_starts(stored);
    for (const File& file : files_) {
        offered_.add(file.range);
        edges_.insert({file.range.begin, file.range.end});
    }
    // What a faulty file leaves out between the others is a gap, and not a range that nobody wanted.
    for (const Range hull = offered_.hull(); const File& file : files_) {
        if (file.is_faulty && file.name.era) offered_.add(format_->range_of(*file.name.era).clip(hull));
    }
    offered_ = offered_.clip(wanted);
}

void EraFiles::look_at(File& file) {
    try {
        format_->check_network(file.name);
        const auto range = with_file(file.name, [&](E2Store& bytes) { return format_->peek(bytes, file.name); });
        if (range) {
            file.range = *range;
        } else if (const auto contents = open(file)) {
            file.range = contents->range;
        }
    } catch (const BadData& damage) {
        note_fault(file, damage.what());
    }
}

/// Only the block before it can prove that a file's first slot is empty.
void EraFiles::skip_unproven_starts(const RangeSet& stored) {
    RangeSet known = stored;
    for (const File& file : files_) known.add(file.range);
    for (File& file : files_) {
        if (!file.range.overlaps(wanted_) || (file.range.begin > 0 && known.contains(file.range.begin - 1))) continue;
        if (const auto contents = open(file))
            file.range.begin = contents->blocks.empty() ? file.range.end : contents->blocks.front().position;
    }
}

void EraFiles::note_fault(File& file, std::string_view cause) const {
    file.is_faulty = true;
    const Range named = file.name.era ? format_->range_of(*file.name.era) : all_positions;
    if (wanted_ == all_positions || named.overlaps(wanted_) || file.range.overlaps(wanted_))
        report_(fmt::format("{}: {}", file.name.path, cause));
}

std::shared_ptr<const Contents> EraFiles::open(File& file) {
    const std::scoped_lock opening(file.opening);
    auto contents = file.contents.lock();
    if (contents || file.is_refused) return contents;
    try {
        contents = std::make_shared<const Contents>(
            with_file(file.name, [&](E2Store& bytes) { return format_->open(bytes, file.name); }));
    } catch (const BadData& damage) {
        file.is_refused = true;
        note_fault(file, file.range.empty() ? damage.what()
                                            : fmt::format("leaving out all of {}: {}",
                                                          describe(format_->layer(), file.range), damage.what()));
        return nullptr;
    }
    if (!contents->flaw.empty()) note_fault(file, contents->flaw);
    file.contents = contents;

    // The workers go through the files in order, so the next piece is nearly always in one of the last two.
    const std::scoped_lock lock(mutex_);
    last_opened_.push_back(contents);
    if (last_opened_.size() > 2) last_opened_.pop_front();
    return contents;
}

Edges EraFiles::read(Range range, const RecordVisitor& visit) {
    for (File& file : files_) {
        const auto contents = file.range.contains(range.begin) ? open(file) : nullptr;
        if (!contents || !contents->range.contains(range.begin)) continue;
        if (contents->range.end < range.end) throw Unusable({contents->range.end, range.end}, "");
        try {
            return with_file(file.name, [&](E2Store& bytes) { return format_->read(bytes, *contents, range, visit); });
        } catch (const Unusable& damage) {
            throw Unusable(damage.range, fmt::format("{}: {}", file.name.path, damage.what()));
        } catch (const BadData& failure) {
            throw Unusable(range, fmt::format("{}: {}", file.name.path, failure.what()));
        }
    }
    throw Unusable(range, "");
}

}  // namespace chainkeep::era
