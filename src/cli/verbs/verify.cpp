#include "catalogue/loaders.hpp"
#include "cli/output/finding_output.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/wiring.hpp"
#include "codec/hex.hpp"
#include "engine/repair/verification.hpp"

namespace chainkeep::cli {
namespace {

std::vector<Hash> trusted_roots(const Options& options) {
    std::vector<Hash> roots;
    for (const std::string& text : options.trusted_roots) {
        const std::string lower = to_lower(text);
        try {
            roots.push_back(from_hex(lower.starts_with("0x") ? lower : "0x" + lower));
        } catch (const BadData&) {
            throw UsageError("--trusted-root: '{}' is not 64 hex digits", excerpt(text));
        }
    }
    return roots;
}

/// What there is to tell besides the findings, as lines and as JSON.
struct Account {
    std::vector<Finding> findings;
    std::string text;
    std::vector<JsonObject> loaders;
    std::vector<JsonObject> ties;

    void add(const LoaderVerdict& verdict) {
        const LoaderInfo& loader = *verdict.loader;
        findings.append_range(verdict.findings);
        text += fmt::format("{}.{}: {} {}s are sound", name_of(loader.layer), loader.name, verdict.sound.size(),
                            unit_of(loader.layer));
        if (!verdict.without_raw.empty())
            text += fmt::format("; {} have no replies to compare with", verdict.without_raw.size());
        if (!verdict.postponed.empty())
            text += fmt::format("; {} must be verified again once their inputs are mended", verdict.postponed.size());
        text += '\n';
        loaders.push_back(JsonObject()
                              .add("layer", name_of(loader.layer))
                              .add("name", loader.name)
                              .add("sound", verdict.sound)
                              .add("without_raw", verdict.without_raw)
                              .add("postponed", verdict.postponed));
    }

    void add_tie(const Hash& root, const Stores& stores, const std::vector<LoaderVerdict>& verdicts) {
        for (const LoaderVerdict& verdict : verdicts) {
            const Layer layer = verdict.loader->layer;
            const auto tied = verdict.loader->is_chain() && !verdict.loader->is_sparse
                                  ? tied_to(stores.of(layer), verdict, root)
                                  : std::nullopt;
            if (!tied) continue;
            text += fmt::format("{}.blocks, {}: tied to {}\n", name_of(layer), describe(layer, *tied), to_hex(root));
            return ties.push_back(
                JsonObject().add("root", to_hex(root)).add("layer", name_of(layer)).add("range", *tied));
        }
        findings.push_back({stores.existing().front()->layer(),
                            "",
                            Problem::untied,
                            {},
                            fmt::format("no block that passed verification has the hash {}; the store is on another "
                                        "chain, or does not reach it",
                                        to_hex(root))});
    }
};

}  // namespace

int verify(const Options& options, const std::stop_token& stop) {
    check_target(options);
    const std::vector<Hash> roots = trusted_roots(options);
    const Stores stores(options, stop);
    stores.require_upgraded(options);
    Account account;
    for (Store* store : stores.existing())
        account.findings.append_range(find_lost_records(*store, StoredTables(*store).all));
    if (account.findings.empty()) {
        Wiring wiring(options, stores, nullptr);
        wiring.add_stored_layers();
        wiring.purpose = Purpose::reading;
        std::array<std::vector<LoaderVerdict>, layers.size()> of_layer;
        wiring.run(
            Repeats::never,
            [&](Indexer& indexer, const std::stop_token& group) {
                of_layer.at(std::to_underlying(indexer.store.layer()))
                    .append_range(chainkeep::verify(indexer, wiring.target_of(indexer), group));
            },
            stop);
        const auto verdicts = of_layer | std::views::join | std::ranges::to<std::vector>();
        for (const LoaderVerdict& verdict : verdicts) account.add(verdict);
        for (const Hash& root : roots) account.add_tie(root, stores, verdicts);
    }
    if (options.json) {
        fmt::print(
            "{}\n",
            findings_json(account.findings, options).add("loaders", account.loaders).add("ties", account.ties).text());
    } else {
        fmt::print("{}", account.text);
        print_findings(account.findings, options);
        print_conclusion(account.findings, options);
    }
    return account.findings.empty() ? 0 : 1;
}

}  // namespace chainkeep::cli
