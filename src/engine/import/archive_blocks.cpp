#include "base/log.hpp"
#include "engine/import/archive.hpp"
#include "engine/import/linked_runs.hpp"
#include "engine/run/chain_jobs.hpp"

namespace chainkeep {
namespace {

using clickhouse::Archive;

/// How many blocks on each side of a range have a say in which chain runs through it.
constexpr size_t witnesses = 8;

std::vector<Candidate> candidates_around(const Indexer& indexer, Archive& archive, Range range) {
    const std::string& table = indexer.chain().info().raw->name;
    std::vector<Candidate> candidates;
    archive.visit(table, archive.around(table, range, witnesses), Archive::Payloads::with,
                  [&](const Archive::Reply& reply) {
                      try {
                          const Link link = indexer.chain().decode(reply.payload)->link();
                          if (link.position != reply.slot) throw BadData("it is the block of slot {}", link.position);
                          candidates.push_back({link, reply.id});
                      } catch (const BadData& error) {
                          if (range.contains(reply.slot))
                              log::warning("leaving out a block at slot {}: {}", reply.slot, error.what());
                      }
                  });
    return candidates;
}

/// Reads the chosen blocks a second time, which costs less than holding all of them would.
void write_run(const Indexer& indexer, Archive& archive, const Job& job, const std::vector<Candidate>& run) {
    write_blocks(indexer, job, [&](const RecordVisitor& visit) {
        auto next = std::ranges::lower_bound(run, job.range.begin, {},
                                             [](const Candidate& block) { return block.link.position; });
        Edges edges{next->link.parent, next->link.parent};
        archive.visit(indexer.chain().info().raw->name, job.range, Archive::Payloads::with,
                      [&](const Archive::Reply& reply) {
                          if (next == run.end() || reply.slot != next->link.position || reply.id != next->id) return;
                          const auto record = indexer.chain().decode(reply.payload);
                          if (record->link().hash != next->link.hash) return;
                          visit(*record);
                          edges.last = (next++)->link.hash;
                      });
        if (next != run.end() && job.range.contains(next->link.position))
            throw Retryable("the source's block at slot {} changed while it was read", next->link.position);
        return edges;
    });
}

}  // namespace

Position import_archived_blocks(const Indexer& indexer, Archive& archive, const Job& job) {
    // Those were stored without their replies, and only a node may replace them.
    if (!job.basis.empty()) return job.range.end;
    for (const auto& run : linked_runs(candidates_around(indexer, archive, job.range))) {
        Job part = job;
        part.range = job.range.clip({run.front().link.position, run.back().link.position + 1});
        try {
            if (!part.range.empty()) write_run(indexer, archive, part, run);
        } catch (const LinkConflict& conflict) {
            log::warning("leaving out {}: {}", describe(indexer.store.layer(), part.range), conflict.what());
        }
    }
    return job.range.end;
}

}  // namespace chainkeep
