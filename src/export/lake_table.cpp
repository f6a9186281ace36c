#include "export/lake_table.hpp"

#include "base/log.hpp"
#include "codec/hash.hpp"
#include "export/parquet_file.hpp"
#include "export/reading.hpp"
#include "store/state_tables.hpp"
#include "table/csv.hpp"

namespace chainkeep::exporting {
namespace {

/// Empty if the store has no such entry.
std::string mark_of_change(StoreReader& store, uint64_t id) {
    const StateTables& tables = state_tables(store.layer());
    std::string mark;
    store.find(tables.changes, {.range = {id, id + 1}}, [&](const StoredRow& row) {
        const Change change = tables.read_change(row);
        mark =
            fmt::format("{} {} {}-{}", to_iso(change.changed_at), change.loader, change.range.begin, change.range.end);
    });
    return mark;
}

bool has_rows(const Subject& subject, Range range) {
    return subject.store.search(subject.table.select({}), {.range = range, .limit = 1}).rows.count > 0;
}

}  // namespace

LakeTable::LakeTable(Destination& destination, const Request& request, uint64_t file_bytes, std::stop_token stop)
    : request_(request),
      subject_(request.subject),
      file_bytes_(file_bytes),
      stop_(std::move(stop)),
      folder_(destination, subject_),
      manifest_(folder_.manifest) {}

void LakeTable::require_all() {
    if (!subject_.has_positions()) return;
    const Holdings holdings(subject_);
    note_changes(holdings);
    RangeSet kept = manifest_.ranges;
    RangeSet due_again = manifest_.stale;
    due_again.remove(holdings.unwanted);
    kept.remove(due_again);
    require_whole(request_, holdings, kept);

    const Range range = holdings.range_of(request_.wanted);
    // With no end given, the lake ends where the finalized rows do.
    const bool stops_at_finality = !request_.wanted.end && range.begin < holdings.final_end;
    RangeSet unsettled = holdings.stored.clip(range.clip({0, stops_at_finality ? holdings.final_end : no_end}));
    unsettled.remove(holdings.finalized);
    unsettled.remove(kept);
    if (unsettled.empty()) return;
    if (const RangeSet imported = unsettled.clip(holdings.unlinked); !imported.empty()) {
        throw Error("{} of {} were imported, and a lake takes them only once a sync has linked them to a node's chain",
                    describe(subject_.layer(), imported.hull()), subject_.name());
    }
    throw Error("{} of {} are not finalized in the store, and a lake takes only what is; --follow waits for them",
                describe(subject_.layer(), unsettled.hull()), subject_.name());
}

/// An expiry changes nothing here: to outlast the store's rows is what a lake is for.
void LakeTable::note_changes(const Holdings& holdings) {
    if (mark_of_change(subject_.store, manifest_.last_change) != manifest_.change_mark) {
        log::warning("{} was made from another store, or this one was restored, so all that it has is exported again",
                     folder_.where());
        manifest_.stale = manifest_.ranges;
    } else if (holdings.last_change == manifest_.last_change) {
        return;
    } else if (!manifest_.ranges.empty()) {
        for (const Change& change : holdings.changes_since(manifest_.last_change)) {
            if (change.kind != ChangeKind::expired && change.id <= holdings.last_change)
                manifest_.stale.add(manifest_.ranges.clip(change.range));
        }
    }
    manifest_.last_change = holdings.last_change;
    manifest_.change_mark = mark_of_change(subject_.store, holdings.last_change);
}

std::optional<Gap> LakeTable::catch_up() {
    if (!subject_.has_positions()) {
        export_whole();
        return std::nullopt;
    }
    const Holdings holdings(subject_);
    note_changes(holdings);
    const std::vector<Gap> gaps = holdings.gaps(request_.wanted, manifest_.ranges);
    const Position end = gaps.empty() ? no_end : gaps.front().range.begin;
    RangeSet due(holdings.range_of(request_.wanted).clip({0, end}));
    due.remove(manifest_.ranges);
    due.add(manifest_.stale);
    due = due.clip(holdings.finalized);
    if (due.empty() && folder_.has_new_stale()) folder_.commit();
    while (!due.empty()) due.remove(export_some(due.front(), holdings));
    return gaps.empty() ? std::nullopt : std::optional(gaps.front());
}

Range LakeTable::span_for(Range due) const {
    const auto& files = manifest_.files;
    auto next = std::ranges::upper_bound(files, due.begin, {}, [](const LakeFile& file) { return file.range.end; });
    if (next != files.end() && next->range.contains(due.begin)) return next->range;
    Range span{due.begin, std::min(due.end, next == files.end() ? no_end : next->range.begin)};
    // Each file that stays is twice as wide as the next, so there are few, and a row is rewritten only a few times.
    for (uint64_t taken = 0; next != files.begin() && taken < file_bytes_; taken += next->bytes) {
        const LakeFile& before = *--next;
        const Range between{before.range.end, span.begin};
        const bool is_small = before.bytes < file_bytes_ / 32 || before.range.size() < 2 * span.size();
        if (before.is_full || !is_small || manifest_.ranges.clip(between).size() != between.size()) break;
        span.begin = before.range.begin;
    }
    return span;
}

Range LakeTable::export_some(Range due, const Holdings& holdings) {
    auto& files = manifest_.files;
    const Range span = span_for(due);
    due = due.clip(span);
    const auto overlapping = [](Range range) {
        return [range](const LakeFile& file) { return file.range.overlaps(range); };
    };
    Range done = due;
    // The first file is written even with no rows, as it gives readers the columns.
    if (files.empty() || std::ranges::any_of(files, overlapping(due)) || has_rows(subject_, due)) {
        Position rewritten_end = span.begin;
        for (const LakeFile& file : files | std::views::filter(overlapping(span))) rewritten_end = file.range.end;
        std::vector<LakeFile> added;
        for (done = {span.begin, span.begin}; done.end <= due.begin || done.end < rewritten_end;)
            done.end = added.emplace_back(write_file({done.end, span.end}, rewritten_end, holdings)).range.end;
        std::erase_if(files, overlapping(done));
        files.append_range(added);
        std::ranges::sort(files, {}, &LakeFile::range);
    } else {
        Reading(subject_, holdings, RangeSet(due), stop_).check();
    }
    if (const Range hole{manifest_.ranges.hull().end, done.begin}; !manifest_.ranges.empty() && !hole.empty())
        log::warning("{} has no rows for {}, which are passed over", folder_.where(), describe(subject_.layer(), hole));
    manifest_.ranges.add(done);
    manifest_.stale.remove(holdings.finalized.clip(done));
    folder_.commit();
    return done;
}

LakeFile LakeTable::write_file(Range span, Position rewritten_end, const Holdings& holdings) {
    struct Full {};
    ParquetFile file(subject_.output);
    Batcher batcher(subject_.output, std::bind_front(&ParquetFile::write, &file), stop_,
                    std::min<uint64_t>(Rows::full_bytes, file_bytes_ / 2));
    Position last = no_end;
    const RowVisitor add = [&](const StoredRow& row) {
        const Position position = row.number(subject_.table.key.front());
        // A file that is only written again gets some room, so that it does not shed a sliver.
        if (position > last && file.size() >= (position < rewritten_end ? 2 : 1) * file_bytes_) {
            span.end = position;
            throw Full();
        }
        last = position;
        batcher.add(row);
    };

    // What the store no longer has, or not as finalized, is carried over from the files that are replaced.
    const RangeSet from_store = holdings.finalized.clip(span);
    RangeSet from_lake(span);
    from_lake.remove(from_store);
    Reading reading(subject_, holdings, from_store, stop_);
    try {
        for (const Range range : from_lake.ranges()) {
            reading.visit_until(range.begin, add);
            visit_lake(range, add);
        }
        reading.visit_until(no_end, add);
    } catch (const Full&) {
        reading.check();
    }
    batcher.flush();

    const os::File& content = file.finish();
    LakeFile written{folder_.add(span, content), span, batcher.count(), content.size(), content.size() >= file_bytes_};
    log::info("wrote {} rows of {}, in {}", written.rows, subject_.name(), describe(subject_.layer(), span));
    return written;
}

void LakeTable::visit_lake(Range range, const RowVisitor& visit) {
    for (const LakeFile& file : manifest_.files) {
        if (!file.range.overlaps(range)) continue;
        try {
            visit_parquet(folder_.open(file), subject_.output, subject_.table.key.front(), range, visit);
        } catch (const Unreadable&) {
            throw Error("{} in {} is damaged, and the store no longer has all of its rows; restore it, or remove it",
                        file.name, folder_.where());
        }
    }
}

void LakeTable::export_whole() {
    const uint64_t last_change = subject_.store.last_change();
    if (whole_read_at_ == last_change) return;
    ParquetFile file(subject_.output);
    Hash digest{};
    const auto add = [&](const Rows& rows) {
        std::string text = to_hex(digest);
        append_csv(rows, text);
        digest = sha256(as_bytes(text));
        file.write(rows);
    };
    Batcher batcher(subject_.output, add, stop_);
    visit_whole_table(subject_, std::bind_front(&Batcher::add, &batcher));
    batcher.flush();
    whole_read_at_ = last_change;
    if (manifest_.digest == to_hex(digest)) return;
    const os::File& content = file.finish();
    manifest_.files = {{folder_.add({}, content), {}, batcher.count(), content.size()}};
    manifest_.digest = to_hex(digest);
    folder_.commit();
}

void LakeTable::tell() const {
    uint64_t rows = 0;
    for (const LakeFile& file : manifest_.files) rows += file.rows;
    log::info("{} has {} rows{}", folder_.where(), rows,
              manifest_.ranges.empty() ? "" : ", in " + describe(subject_.layer(), manifest_.ranges.hull()));
    if (manifest_.stale.empty()) return;
    log::warning("{} of {} changed in the store, which does not have them as finalized now, so the old rows stay",
                 describe(subject_.layer(), manifest_.stale.hull()), subject_.name());
}

}  // namespace chainkeep::exporting
