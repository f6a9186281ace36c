#include "store/parquet/removal.hpp"

#include <algorithm>

#include "store/parquet/rewrite.hpp"

namespace chainkeep {
namespace {

constexpr uint64_t large_file_bytes = 1 << 20;
constexpr uint64_t most_pieces_above_floor = 8;

}  // namespace

Removal::Removal(Folder& folder, const Replace& step, uint64_t chunk_size)
    : folder_(folder),
      tables_(step.tables()),
      range_(step.range),
      part_of_(step.part_of),
      chunk_size_(step.loader->chunk_size(chunk_size)) {}

Removal::Removal(Folder& folder, const Clear& step, uint64_t chunk_size)
    : folder_(folder),
      tables_(step.tables()),
      range_(step.range),
      raises_floor_(step.why != Clear::Why::stale),
      chunk_size_(chunk_size) {}

std::vector<ListedFile> Removal::files_of(const Table& table) const {
    return folder_.list_of(table.name).overlapping(range_).files;
}

bool Removal::cuts_a_file() const {
    return std::ranges::any_of(tables_, [&](const Table* table) {
        return std::ranges::any_of(files_of(*table), std::bind_front(&Removal::is_cut, this));
    });
}

void Removal::cut_files() {
    for (const Table* table : tables_) {
        bool needs_copies = false;
        for (const ListedFile& file : files_of(*table)) needs_copies |= cut(*table, file) != nullptr || raises_floor_;
        if (needs_copies) folder_.link_spare_copies(table->name);
    }
}

void Removal::hold_large_files() {
    for (const Table* table : tables_) {
        for (const ListedFile& file : files_of(*table)) {
            const std::string path = folder_.path_of({table->name, file.range});
            if (os::status(path).value_or(os::Status()).size >= large_file_bytes)
                os::try_hard_link(path, held_.emplace_back(folder_.stage()).path());
        }
    }
}

void Removal::apply(Edit& edit) {
    for (const Table* table : tables_) {
        for (const ListedFile& file : files_of(*table)) {
            edit.remove({table->name, file.range});
            Cut* made = cut(*table, file);
            if (made == nullptr) continue;
            // They are the next to go, and are not worth merging again.
            const Generation kept = raises_floor_ && made->pieces.size() > 1 ? Generation::final : file.generation;
            for (auto& [range, content] : made->pieces)
                edit.add({table->name, range}, std::move(content), part_of_.contains(range) ? Generation::fresh : kept);
        }
    }
}

std::vector<Range> Removal::pieces_of(Range file, uint64_t bytes) const {
    RangeSet kept(file);
    kept.remove(range_);
    const uint64_t shares = raises_floor_ ? std::min(bytes / large_file_bytes, most_pieces_above_floor) : 0;
    const Range divided = shares > 1 ? Range{range_.end, no_end} : part_of_;
    const uint64_t width = shares > 1 ? cell_of(file.size() / shares, chunk_size_).end : chunk_size_;
    std::vector<Range> pieces;
    for (const Range upcoming : kept.clip(divided).ranges()) pieces.append_range(split_on_grid(upcoming, width));
    kept.remove(divided);
    pieces.append_range(kept.ranges());
    std::ranges::sort(pieces);
    return pieces;
}

Removal::Cut* Removal::cut(const Table& table, const ListedFile& listed) {
    const FileId id{table.name, listed.range};
    const auto file = is_cut(listed) ? folder_.open(id) : std::nullopt;
    if (!file) return nullptr;
    if (Cut& made = cuts_[id]; made.of != file->identity())
        reading(id, [&] {
            made = {file->identity(), split_file(folder_, table, *file, pieces_of(id.range, file->size()))};
        });
    return &cuts_[id];
}

}  // namespace chainkeep
