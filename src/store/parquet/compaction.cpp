#include "store/parquet/compaction.hpp"

#include <algorithm>
#include <deque>

#include "base/stop.hpp"
#include "store/parquet/state_files.hpp"

namespace chainkeep {
namespace {

constexpr uint64_t largest_output = 128 << 20;
/// Each is held open.
constexpr size_t most_inputs = 128;
/// A commit that removes files retires two copies of the table's folder, so a run of merges shares one.
constexpr size_t merges_a_commit = 64;
constexpr uint64_t bytes_a_commit = 1 << 30;

struct Input {
    FileId id;
    os::File file;
};

/// The newest files before `range.end` that are worth merging; at least one, if there is any.
std::deque<Input> pick_inputs(Folder& folder, const Table& table, Range range, uint64_t largest_input) {
    const Folder::Lock lock(folder, /*exclusive=*/false);
    std::vector<FileId> files = lock.files(table.name, range);
    std::erase_if(files, [&](const FileId& file) { return !range.contains(file.range); });
    std::deque<Input> inputs;
    uint64_t total = 0;
    for (; !files.empty() && inputs.size() < most_inputs; files.pop_back()) {
        os::File file = lock.open(files.back());
        const uint64_t size = file.size();
        if (!inputs.empty() && (size > largest_input || size > 2 * total || total + size > largest_output)) break;
        total += size;
        inputs.push_front({files.back(), std::move(file)});
        if (size > largest_input) break;
    }
    return inputs;
}

/// A merged file that no reader sees yet.
struct Merge {
    std::vector<std::pair<FileId, os::File::Identity>> inputs;
    Range range;
    os::File output;
};

Merge merge(Folder& folder, const Table& table, const std::deque<Input>& inputs, const std::stop_token& stop) {
    const Range range = inputs.front().id.range.hull(inputs.back().id.range);
    ParquetWriter writer(table, folder.private_path());
    for (const Input& input : inputs) writer.copy(input.file, range, stop);
    Merge merged{{}, range, writer.finish()};
    for (const Input& input : inputs) merged.inputs.emplace_back(input.id, input.file.identity());
    return merged;
}

void publish(Folder& folder, const Table& table, std::vector<Merge> merges) {
    if (merges.empty()) return;
    Edit edit(folder);
    StateFiles(edit.lock(), folder.layer()).check_format();
    const auto unchanged = [&](const FileId& now, const auto& input) {
        return now == input.first && edit.lock().open(now).identity() == input.second;
    };
    for (Merge& merged : merges) {
        // The copying held no lock, so it counts only if no commit has touched the range since.
        if (!std::ranges::equal(edit.lock().files(table.name, merged.range), merged.inputs, unchanged)) continue;
        for (const auto& [id, identity] : merged.inputs) edit.remove(id);
        edit.add({table.name, merged.range}, std::move(merged.output));
    }
    edit.publish();
}

}  // namespace

void merge_files(Folder& folder, const Table& table, const std::vector<Range>& ranges, uint64_t largest_input,
                 const std::stop_token& stop) {
    std::vector<Merge> batch;
    uint64_t batch_bytes = 0;
    for (Range range : ranges) {
        for (;;) {
            const std::deque<Input> inputs = pick_inputs(folder, table, range, largest_input);
            if (inputs.empty()) break;
            range.end = inputs.front().id.range.begin;
            if (inputs.size() == 1) continue;
            batch_bytes += batch.emplace_back(merge(folder, table, inputs, stop)).output.size();
            if (batch.size() < merges_a_commit && batch_bytes < bytes_a_commit) continue;
            publish(folder, table, std::exchange(batch, {}));
            batch_bytes = 0;
        }
    }
    publish(folder, table, std::move(batch));
}

}  // namespace chainkeep
