#include "api/status/store_status.hpp"

#include "base/log.hpp"
#include "catalogue/network.hpp"

namespace chainkeep::api {
namespace {

Timestamp time_of(DatedPosition dated) {
    return dated.time;
}

/// Finds the times of a layer's positions.
class Dates {
  public:
    Dates(StoreReader& store, LayerStatus& status)
        : store_(store),
          status_(status),
          spec_(store.layer() == Layer::consensus ? stored_spec(store) : std::nullopt) {}

    void add_to(LoaderStatus& loader) {
        const Range range = loader.report.derived.hull();
        if (range.empty()) return;
        const Catalogue& catalogue = *status_.catalogue;
        const LoaderInfo& chain = catalogue.chain_of(*catalogue.find(loader.report.loader->name)).info();
        const auto last =
            !spec_ || loader.report.loader->is_chain() ? find(chain, {range, {}, {}, true}) : std::nullopt;
        if (loader.report.loader->is_chain() && !std::exchange(has_chain_, true)) status_.newest = last;
        if (spec_) {
            loader.first_time = spec_->time_of(consensus::Slot{range.begin});
            loader.last_time = spec_->time_of(consensus::Slot{range.end - 1});
        } else {
            loader.first_time = find(chain, {range}).transform(time_of);
            loader.last_time = last.transform(time_of);
        }
    }

  private:
    /// Status is what one turns to when a table is damaged, so it goes on without it.
    std::optional<DatedPosition> find(const LoaderInfo& chain, Search search) {
        const Table& blocks = *chain.derived.front();
        const Table times = blocks.select({blocks.columns[1].name});
        search.limit = 1;
        try {
            const Rows rows = store_.search(times, std::move(search)).rows;
            if (rows.count == 0) return std::nullopt;
            return DatedPosition{rows.columns[0].number<Position>(0), {rows.columns[1].number<int64_t>(0) / 1000}};
        } catch (const Interrupted&) {
            throw;
        } catch (const Unreadable& damage) {
            status_.unreadable = damage.cause;
        } catch (const Error& error) {
            log::warning("{}", error.what());
            status_.unreadable = fmt::format("cannot read the table {}; the log says why", blocks.name);
        }
        return std::nullopt;
    }

    StoreReader& store_;
    LayerStatus& status_;
    std::optional<consensus::ChainSpec> spec_;
    bool has_chain_ = false;
};

}  // namespace

std::optional<uint64_t> LayerStatus::behind() const {
    if (!head || !newest) return std::nullopt;
    // A sparse chain is stored further than its last block.
    const auto chain = std::ranges::find_if(
        loaders, [](const LoaderStatus& one) { return one.report.loader->is_chain() && !one.report.derived.empty(); });
    return back_from(*head + 1, chain->report.derived.back().end);
}

std::optional<uint64_t> LayerStatus::size_bytes() const {
    uint64_t sum = 0;
    for (const LoaderStatus& loader : loaders) {
        if (!loader.size_bytes) return std::nullopt;
        sum += *loader.size_bytes;
    }
    return sum;
}

std::vector<NodeStatus> LayerStatus::nodes(std::vector<NodeStatus> others) const {
    std::vector<NodeStatus> all;
    // One list may have two endpoints with the same label, as that leaves out the path.
    const auto add = [&](std::vector<NodeStatus> list) {
        std::erase_if(list, [&](const NodeStatus& node) {
            return std::ranges::contains(all, node.endpoint, &NodeStatus::endpoint);
        });
        all.append_range(list);
    };
    for (const Notice& notice : notices) {
        if (!notice.is_frozen(Timestamp::now())) add(notice.nodes);
    }
    add(std::move(others));
    return all;
}

LayerStatus read_status(StoreReader& store, std::shared_ptr<const Catalogue> catalogue, const Bounds& bounds) {
    LayerStatus status{store.layer(), *store.info(), std::move(catalogue)};
    if (!status.catalogue) return status;

    // A layer of format 1 has no runs yet, and no notices.
    const bool is_old = store.needs_upgrade();
    const auto notices = [&] { return is_old ? std::vector<std::string>() : store.notices(); };
    // They are read on both sides of the coverage, so that a writer that starts or ends meanwhile leaves no fault.
    std::vector<std::string> posted = notices();
    const LayerReport report(store, *status.catalogue, is_old ? Records::chunks : Records::runs, store.requests());
    posted.append_range(notices());
    status.notices = current_notices(status.layer, posted);

    std::vector<Notice> writers = status.notices;
    std::erase_if(writers, std::bind_back(&Notice::is_frozen, Timestamp::now()));
    for (const Notice& writer : writers) status.head = std::max(status.head, writer.head);

    Assessor assessor(*status.catalogue, report, std::move(writers), bounds.range());
    Dates dates(store, status);
    for (const Loader* loader : begun_loaders(store, *status.catalogue)) {
        const auto findings = find_problems(store, *status.catalogue, report, *loader, bounds);
        dates.add_to(status.loaders.emplace_back(assessor.assess(*loader, findings)));
    }
    return status;
}

Sizes read_sizes(StoreReader& store, const LayerStatus& status) {
    Tables tables;
    std::vector<std::string_view> owners;
    for (const LoaderStatus& loader : status.loaders) {
        tables.append_range(loader.report.loader->tables());
        owners.resize(tables.size(), loader.report.loader->name);
    }
    Sizes sizes;
    try {
        for (const auto& [owner, bytes] : std::views::zip(owners, store.sizes_in_bytes(tables)))
            sizes[std::string(owner)] += bytes;
    } catch (const Interrupted&) {
        throw;
    } catch (const Error& error) {
        log::debug("the sizes are unknown: {}", error.what());
    }
    return sizes;
}

void set_sizes(LayerStatus& status, const Sizes& sizes) {
    for (LoaderStatus& loader : status.loaders) {
        if (const auto size = sizes.find(loader.report.loader->name); size != sizes.end())
            loader.size_bytes = size->second;
    }
}

std::vector<Finding> findings_of(const std::vector<LayerStatus>& layers) {
    std::vector<Finding> findings;
    for (const LayerStatus& layer : layers) {
        for (const LoaderStatus& loader : layer.loaders) findings.append_range(loader.findings);
    }
    return findings;
}

Verdict verdict_of(const std::vector<LayerStatus>& layers) {
    std::vector<Notice> notices;
    std::vector<Layer> stored;
    size_t faults = std::ranges::count(findings_of(layers), true, &Finding::is_fault);
    for (const LayerStatus& layer : layers) {
        notices.append_range(layer.notices);
        if (layer.newest) stored.push_back(layer.layer);
        if (layer.unreadable) ++faults;
    }
    return verdict_of(notices, stored, faults, Timestamp::now());
}

}  // namespace chainkeep::api
