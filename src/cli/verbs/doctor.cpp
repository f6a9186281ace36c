#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "cli/stores.hpp"
#include "cli/verbs/verbs.hpp"
#include "node/examination.hpp"

namespace chainkeep::cli {
namespace {

/// Prints what is found of one node or store after another.
class Report {
  public:
    explicit Report(bool as_json) : as_json_(as_json) {}

    void add(std::string_view kind, const std::string& name, const std::function<void(std::vector<Ability>&)>& look) {
        std::vector<Ability> abilities;
        std::optional<std::string> problem;
        try {
            look(abilities);
        } catch (const Interrupted&) {
            throw;
        } catch (const Error& error) {
            problem = error.what();
            is_well_ = false;
        }
        JsonObject answers;
        for (const Ability& ability : abilities) answers.add(ability.name, ability.answer);
        json_.push_back(JsonObject()
                            .add("kind", kind)
                            .add("name", name)
                            .add("usable", !problem)
                            .add("problem", problem)
                            .add("answers", answers));
        if (as_json_) return;
        fmt::print("{} {}\n", kind, name);
        abilities.push_back({"usable", problem ? "no: " + *problem : "yes"});
        for (const Ability& ability : abilities) fmt::print("  {:<28} {}\n", ability.name, ability.answer);
    }

    int finish() const {
        if (as_json_) fmt::print("{}\n", to_json(json_));
        return is_well_ ? 0 : 1;
    }

  private:
    bool as_json_;
    bool is_well_ = true;
    std::vector<JsonObject> json_;
};

void check_in_sync(const Source& node) {
    if (const std::string why = node.view().why_behind; !why.empty()) throw Error("{}", why);
}

}  // namespace

int doctor(const Options& options, const std::stop_token& stop) {
    const Stores stores(options, stop);
    Report report(options.json);
    std::map<Layer, std::vector<Network>> networks;
    std::optional<consensus::ChainSpec> spec;
    for (const NodeUrl& url : options.beacon_nodes()) {
        report.add("beacon node", url.label(), [&](std::vector<Ability>& found) {
            BeaconNodes node({url}, options.fetch_policy(), consensus::Wire::json, stop);
            found = examine(node, stop);
            networks[Layer::consensus].push_back(network_of(spec.emplace(node.spec())));
            check_in_sync(node);
        });
    }
    for (const NodeUrl& url : options.rpc_nodes()) {
        report.add("execution node", url.label(), [&](std::vector<Ability>& found) {
            ExecutionNodes node({url}, options.fetch_policy(), options.strict, execution::Wire::json, stop);
            found = examine(node, stop);
            networks[Layer::execution].push_back(network_of(node.chain()));
            if (spec) check_same_network(*spec, node.chain());
            check_in_sync(node);
        });
    }
    for (const Layer layer : layers) {
        Store& store = stores.of(layer);
        report.add(fmt::format("{} store", name_of(layer)), store.location(), [&](std::vector<Ability>& found) {
            const auto info = store.info();
            found.push_back({"network", info ? info->network_name : "none yet"});
            if (store.needs_upgrade())
                found.push_back({"upgrade", "at the next write, or by " + upgrade_command(options)});
            for (const Network& network : networks[layer]) {
                check_network(store, network);
                if (network.id != networks[layer].front().id) throw Error("its nodes are of different networks");
            }
            store.check_writable(tables_of(layer));
        });
    }
    return report.finish();
}

}  // namespace chainkeep::cli
