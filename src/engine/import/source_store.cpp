#include "engine/import/source_store.hpp"

#include "engine/run/sparse_chain.hpp"
#include "engine/run/stored_chain.hpp"
#include "store/bookkeeping.hpp"

namespace chainkeep {

std::string describe_rows(const LoaderInfo& loader, Range range) {
    const std::string positions = describe(loader.layer, range);
    return loader.is_chain() && !loader.is_sparse ? positions : fmt::format("{} for {}", loader.name, positions);
}

RangeSet SourceStore::with_replies(const Loader& loader) const {
    RangeSet found;
    for (const Run& run : coverage.runs(loader.name())) {
        if (!run.completed(Stage::load) || (!run.scope.raw && loader.info().raw != nullptr)) continue;
        found.add(run.range);
        found.remove(loader.outgrown(run));
    }
    return found;
}

void SourceStore::read(const LoaderInfo& loader, Range range, const std::function<void()>& reading) const {
    const auto leave_out = [&](std::string_view cause) {
        return Unusable(range,
                        fmt::format("leaving out {} of {}: {}", describe_rows(loader, range), store.location(), cause));
    };
    try {
        reading();
    } catch (const BadData& damage) {
        throw leave_out(damage.what());
    } catch (const Unreadable& damage) {
        throw leave_out(damage.cause);
    }
    const auto touches_it = [&](const Change& change) {
        return change.loader == loader.name && change.range.overlaps(range);
    };
    if (std::ranges::any_of(store.rewrites_since(last_change), touches_it))
        throw leave_out("they changed during the import; run it again");
}

std::vector<Span> StoredBlocks::loaded_spans(Range range) const {
    return of_stage(completed_within(source_.store.spans(chain_.info(), range), range), Stage::load);
}

std::optional<Link> StoredBlocks::stored_block(Range range, bool last) const {
    const LoaderInfo& info = chain_.info();
    const Table hashes = info.raw->select({info.hash_column});
    const Rows rows = source_.store.search(hashes, {.range = range, .descending = last, .limit = 1}).rows;
    if (rows.count == 0) return std::nullopt;
    return Link{rows.columns.front().number<Position>(0), from_hex(rows.columns.back().text(0))};
}

Range StoredBlocks::with_known_edges(Range range) const {
    const std::vector<Span> spans = chain_.info().is_sparse ? loaded_spans(range) : std::vector<Span>();
    if (spans.empty()) return range;
    const auto before = stored_block({spans.front().range.begin, range.begin}, /*last=*/true);
    const auto last = stored_block({range.end - 1, spans.back().range.end}, /*last=*/false);
    return {before ? before->position + 1 : spans.front().range.begin,
            last ? last->position + 1 : spans.back().range.end};
}

Edges StoredBlocks::read_sparse(const Span& span, Range range, const RecordVisitor& visit) const {
    const auto hash_before = [&](Position edge) {
        if (edge == span.range.begin) return span.edges.parent;
        if (edge == span.range.end) return span.edges.last;
        const auto block = stored_block({edge - 1, edge}, /*last=*/true);
        if (!block) throw BadData("the two stores have no block at {} to join them by", edge - 1);
        return block->hash;
    };
    const Edges edges{hash_before(range.begin), hash_before(range.end)};
    replay_sparse(source_.store, chain_, range, visit, {});
    return edges;
}

/// A span at a time, so that damage costs no more than a chunk.
Edges StoredBlocks::read(Range range, const RecordVisitor& visit) {
    std::optional<Edges> whole;
    Position next = range.begin;
    for (const Span& span : loaded_spans(range)) {
        const Range part = span.range.clip(range);
        if (std::exchange(next, part.end) != part.begin) break;
        source_.read(chain_.info(), part, [&] {
            const Edges edges = chain_.info().is_sparse
                                    ? read_sparse(span, part, visit)
                                    : replay_chain(source_.store, chain_, {span.range, span.edges}, part, visit, {});
            if (whole && !chain_.info().links(*whole, edges)) throw BadData("they do not link to those before");
            whole = whole ? whole->then(edges) : edges;
        });
        if (next == range.end) return *whole;
    }
    throw Unusable(range, fmt::format("leaving out {} of {}: its chunks' rows do not cover them",
                                      describe(chain_.info().layer, range), source_.store.location()));
}

}  // namespace chainkeep
