#include "store/parquet/compaction.hpp"

#include <algorithm>
#include <deque>

#include "base/stop.hpp"
#include "store/parquet/edit.hpp"

namespace chainkeep {
namespace {

constexpr uint64_t largest_output = 128 << 20;
/// Each is held open.
constexpr size_t most_inputs = 128;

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

void merge(Folder& folder, const Table& table, const std::deque<Input>& inputs, const std::stop_token& stop) {
    const Range range = inputs.front().id.range.hull(inputs.back().id.range);
    ParquetWriter writer(table, folder.private_path());
    for (const Input& input : inputs) writer.copy(input.file, range, stop);
    os::File merged = writer.finish();

    // The copying held no lock, so it counts only if no commit has touched the range since.
    Edit edit(folder);
    const auto unchanged = [&](const FileId& now, const Input& input) {
        return now == input.id && edit.lock().open(now).identity() == input.file.identity();
    };
    if (!std::ranges::equal(edit.lock().files(table.name, range), inputs, unchanged)) return;
    for (const Input& input : inputs) edit.remove(input.id);
    edit.add({table.name, range}, std::move(merged));
    edit.publish();
}

}  // namespace

void merge_files(Folder& folder, const Table& table, Range range, uint64_t largest_input, const std::stop_token& stop) {
    for (;;) {
        const std::deque<Input> inputs = pick_inputs(folder, table, range, largest_input);
        if (inputs.empty()) return;
        if (inputs.size() > 1) merge(folder, table, inputs, stop);
        range.end = inputs.front().id.range.begin;
    }
}

}  // namespace chainkeep
