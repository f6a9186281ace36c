#include "engine/prune/prune.hpp"

#include "engine/run/fill.hpp"

namespace chainkeep {
namespace {

/// Works out the floors from the last loader to the first, so that each knows what its readers will still need.
class Floors {
  public:
    Floors(StoreReader& store, const Catalogue& catalogue, Clear::Why what)
        : store_(store), catalogue_(catalogue), what_(what) {}

    Expiry raise(const Loader& loader, Position before) {
        Limit limit{before};
        keep_unfinalized(loader, limit);
        is_whole() ? keep_inputs(loader, limit) : keep_underived(loader, limit);
        Expiry expiry{{.loader = &loader.info(), .why = what_}};
        if (!removable(loader, {limit.floor, before}).empty()) expiry.held_back = limit.reason;

        const Position floor = aligned(loader, limit.floor, expiry.step.edges);
        expiry.going = removable(loader, {0, floor});
        // What was only tried or asked for goes too, so that it is no gap any more.
        RangeSet recorded = is_whole() ? coverage_.where(loader.name(), [](const Run&) { return true; }) : expiry.going;
        if (is_whole()) recorded.add(coverage_.planned(loader.name(), Status::pending));
        if (const RangeSet below = recorded.clip({0, floor}); !below.empty())
            expiry.step.range = {below.front().begin, floor};
        if (is_whole()) floors_[&loader] = floor;
        return expiry;
    }

  private:
    struct Limit {
        void lower_to(Position position, std::string why) {
            if (position < floor) std::tie(floor, reason) = std::tie(position, why);
        }

        Position floor = 0;
        std::string reason;
    };

    bool is_whole() const { return what_ == Clear::Why::expired; }

    RangeSet removable(const Loader& loader, Range range) const {
        const auto goes = [&](const Run& run) { return run.completed(Stage::load) && (is_whole() || run.scope.raw); };
        return coverage_.where(loader.name(), goes).clip(range);
    }

    /// The last finalized block stays too, as the next blocks must link to it.
    void keep_unfinalized(const Loader& loader, Limit& limit) const {
        const Loader& chain = catalogue_.chain_of(loader);
        const Position stored_end = coverage_.end_of(chain.name(), Stage::load);
        const Position settled_end = settled_end_of(store_, chain);
        if (stored_end > 0 || loader.info().is_chain())
            limit.lower_to(back_from(std::min(settled_end, stored_end), 1),
                           "the last finalized block and all after it stay");
        const auto own = checkpoint_of(loader.name(), checkpoints_);
        if (own && own->finalized) limit.lower_to(*own->finalized + 1, "its later rows are not final yet");
    }

    void keep_underived(const Loader& loader, Limit& limit) const {
        RangeSet underived = coverage_.completed(loader.name(), Stage::load);
        underived.remove(coverage_.where(loader.name(), [&](const Run& run) {
            return run.completed(Stage::transform) && run.loader_version == loader.info().version;
        }));
        underived = underived.clip(removable(loader, all_positions));
        if (!underived.empty()) limit.lower_to(underived.front().begin, "its later replies are not derived yet");
    }

    void keep_inputs(const Loader& loader, Limit& limit) const {
        if (const auto* chain = loader.as<ChainLoader>())
            limit.lower_to(chain->sequential_from(), "a factory's children are known only from its whole history");
        const Position asked = cell_of(limit.floor, store_.chunk_size()).begin;
        for (const Loader* reader : catalogue_.loaders()) {
            const auto checkpoint = checkpoint_of(reader->name(), checkpoints_);
            if (!checkpoint || !reader->reads(loader.info())) continue;
            // The first rows that keep their inputs must also keep what they look back to, or they could not be
            // verified.
            const Position first = std::min(first_to_make(*reader, *checkpoint), reader->looks_back() ? asked : no_end);
            const Range units = reader->units_of({first, no_end});
            if (units.empty()) continue;
            limit.lower_to(reader->inputs_of({units.begin, units.begin + reader->unit()}, coverage_).begin,
                           fmt::format("{} still needs the rest", reader->name()));
        }
    }

    /// The first position whose rows the reader may yet have to make.
    Position first_to_make(const Loader& reader, const Checkpoint& checkpoint) const {
        const Position floor = std::max(checkpoint.start, floors_.contains(&reader) ? floors_.at(&reader) : 0);

        RangeSet lacking = reader.with_inputs(coverage_, catalogue_.chain().name());
        lacking.add({coverage_.end_of(reader.name(), Stage::load), no_end});
        lacking.remove(coverage_.completed(reader.name(), Stage::load));
        lacking.remove(coverage_.with_status(reader.name(), Stage::load, Status::unavailable));
        lacking.remove(coverage_.unwanted(reader.name()));
        RangeSet underived = coverage_.completed(reader.name(), Stage::load);
        underived.remove(coverage_.completed(reader.name(), Stage::transform));
        lacking.add(underived);
        return lacking.clip({floor, no_end}).front().begin;
    }

    /// A chain can be cut only where the store has the hash: between chunks, or after a row of a sparse chain.
    Position aligned(const Loader& loader, Position floor, Edges& edges) const {
        const LoaderInfo& info = loader.info();
        if (!info.is_sparse) return cell_of(cell_of(floor, store_.chunk_size()).begin, loader.unit()).begin;
        const Table hashes = info.derived.front()->select({info.hash_column});
        const Rows last = store_.search(hashes, {.range = {0, floor}, .descending = true, .limit = 1}).rows;
        if (last.count == 0) return 0;
        edges.parent = edges.last = from_hex(last.columns.back().text(0));
        return last.columns.front().number<Position>(0) + 1;
    }

    StoreReader& store_;
    const Catalogue& catalogue_;
    Clear::Why what_;
    const Coverage coverage_ = store_.coverage();
    const std::vector<Checkpoint> checkpoints_ = store_.checkpoints();
    std::map<const Loader*, Position> floors_;
};

}  // namespace

std::vector<Expiry> plan_expiry(StoreReader& store, const Catalogue& catalogue, std::span<const Loader* const> loaders,
                                Position before, Clear::Why what) {
    Floors floors(store, catalogue, what);
    std::vector<Expiry> expiries;
    for (const Loader* loader : loaders | std::views::reverse)
        expiries.insert(expiries.begin(), floors.raise(*loader, before));
    return expiries;
}

void expire(StoreWriter& store, const std::vector<Expiry>& expiries) {
    Commit commit;
    for (const Expiry& expiry : expiries) {
        if (!expiry.step.range.empty()) commit.steps.emplace_back(expiry.step);
    }
    if (!commit.steps.empty()) store.draft()->commit(commit);
}

}  // namespace chainkeep
