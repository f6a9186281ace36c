#include "store/parquet/merging.hpp"

#include "base/log.hpp"
#include "base/stop.hpp"
#include "store/lease.hpp"
#include "store/parquet/edit.hpp"
#include "store/parquet/rewrite.hpp"
#include "store/state_tables.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {

Tables Merger::with_fresh_files(Tables tables, Range range, uint64_t least) const {
    const auto is_waiting = [&](const ListedFile& file) {
        return file.generation == Generation::fresh && range.contains(file.range);
    };
    std::erase_if(tables, [&](const Table* table) {
        FileList& list = folder_.list_of(table->name);
        return list.count_fresh() < least ||
               std::cmp_less(std::ranges::count_if(list.overlapping(range).files, is_waiting), least);
    });
    return tables;
}

/// A process that is stopped, or has a long way to go, is not waited for for ever.
bool Merger::take_turn(std::string_view loader, Packing why, const std::stop_token& stop) {
    constexpr double poll_seconds = 0.02;
    if (!turn_) turn_.emplace(os::File::create(fmt::format("{}/{}.merging", folder_.private_path(), loader)));
    for (const double deadline = steady_seconds() + lease_seconds; !turn_->try_lock_bytes({0, 1});) {
        if (why.when == Packing::When::if_crowded) return false;
        if (steady_seconds() > deadline) break;
        sleep_seconds(poll_seconds, stop);
    }
    return true;
}

void Merger::pack(const LoaderInfo& loader, Range range, Packing why, const std::stop_token& stop) {
    const bool is_now = why.when == Packing::When::now;
    std::unique_lock lock(mutex_, std::defer_lock);
    if (is_now) lock.lock();
    if (!is_now && !lock.try_lock()) return;

    const StateTables& state = state_tables(folder_.layer());
    const uint64_t least = why.rows == Packing::Rows::all ? 0 : is_now ? 1 : merge_at_;
    const Tables due = with_fresh_files(loader.tables(), range, least);
    const Tables logs = with_fresh_files({&state.changes, &state.reorgs}, all_positions, least);
    const Tables tables = why.rows == Packing::Rows::history ? with_fresh_files(loader.tables(), range, 1) : due;
    if ((tables.empty() && logs.empty() && copied_.empty()) || !take_turn(loader.name, why, stop)) return;

    const Coverage coverage = stored_.coverage();
    for (const Table* table : tables) {
        const Stage stage = loader.is_raw(table) ? Stage::load : Stage::transform;
        copy_all(*table, coverage.completed(loader.name, stage).clip(range), why, stop);
    }
    for (const Table* log : logs) copy_all(*log, RangeSet(all_positions), {Packing::Rows::head, why.when}, stop);
    if (is_now || !due.empty() || !logs.empty()) {
        sizes_.clear();
        while (!copied_.empty()) publish_some();
    }
    if (copied_.empty()) turn_.reset();
}

/// No file comes to cross a gap in `covered`, which a later commit would have to cut it for.
void Merger::copy_all(const Table& table, const RangeSet& covered, Packing why, const std::stop_token& stop) {
    const auto size_of = [&](Range file) {
        const auto [known, is_new] = sizes_.try_emplace({table.name, file});
        if (is_new) known->second = os::status(folder_.path_of(known->first)).value_or(os::Status()).size;
        return known->second;
    };
    RangeSet left = covered;
    for (const Copied& copied : copied_) {
        if (copied.id.table == table.name) left.remove(copied.id.range);
    }
    for (const Range run : left.ranges()) {
        std::vector<ListedFile> files = folder_.list_of(table.name).overlapping(run).files;
        std::erase_if(files, [&](const ListedFile& file) { return !run.contains(file.range); });
        for (const Merge& merge : plan_merges(files, size_of, why)) copy(table, merge, stop);
    }
}

void Merger::copy(const Table& table, const Merge& plan, const std::stop_token& stop) {
    Copied copied{{table.name, plan.inputs.front().hull(plan.inputs.back())}, plan};
    for (const Range input : plan.inputs) {
        const StagedFile& link = copied.inputs.emplace_back(folder_.stage());
        if (!os::link_if_exists(folder_.path_of({table.name, input}), link.path())) return;
    }
    size_t opened = 0;
    const auto open = [&](size_t index) { return os::File::open(copied.inputs[opened = index].path()); };
    try {
        if (plan.inputs.size() > 1)
            copied.output.emplace(join_files(folder_, table, plan.inputs.size(), plan.bytes, open, stop));
    } catch (const Unreadable&) {
        return log::warning("{} is damaged, so it is not merged; chainkeep verify prints the command that mends it",
                            folder_.path_of({table.name, plan.inputs[opened]}));
    }
    copied_.push_back(std::move(copied));
}

/// A commit holds the lock for as long as it takes to remove the names, so it ends with the table that passes a limit.
/// A table is not shared among commits, as each that removes its files uses up two of its spare copies.
void Merger::publish_some() {
    constexpr size_t files_a_commit = 1000;
    std::map<std::string, size_t> files;
    for (const Copied& copied : copied_) files[copied.id.table] += copied.inputs.size();
    size_t total = 0;
    std::erase_if(files,
                  [&](const auto& table) { return std::exchange(total, total + table.second) >= files_a_commit; });
    // The inputs' last links go after the lock does, as freeing large files takes time.
    std::deque<Copied> taken;
    for (Copied& copied : std::exchange(copied_, {}))
        (files.contains(copied.id.table) ? taken : copied_).push_back(std::move(copied));

    for (const Copied& copied : taken) {
        if (copied.output) folder_.link_spare_copies(copied.id.table);
    }

    Edit edit(folder_);
    check_format(format_in(stored_.settings()));
    for (Copied& copied : taken) {
        if (!is_unchanged(copied)) continue;
        if (!copied.output) {
            edit.promote(copied.id, copied.plan.generation);
            continue;
        }
        for (const Range input : copied.plan.inputs) edit.remove({copied.id.table, input});
        edit.add(copied.id, std::move(*copied.output), copied.plan.generation);
    }
    edit.publish();
}

bool Merger::is_unchanged(const Copied& copied) const {
    const auto files = folder_.list_of(copied.id.table).overlapping(copied.id.range).files;
    const auto is_same = [&](const ListedFile& file, const StagedFile& input) {
        return os::status(folder_.path_of({copied.id.table, file.range})).value().inode ==
               os::status(input.path()).value().inode;
    };
    return std::ranges::equal(files, copied.inputs, is_same);
}

}  // namespace chainkeep
