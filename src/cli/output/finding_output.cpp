#include "cli/output/finding_output.hpp"

#include <filesystem>

#include "api/routes/status_json.hpp"

namespace chainkeep::cli {
namespace {

constexpr std::string_view hidden_store = R"("$STORE")";

std::string for_shell(std::string_view text) {
    if (text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@+,") ==
        std::string_view::npos)
        return std::string(text);
    std::string quoted = "'";
    for (const char character : text) quoted += character == '\'' ? R"('\'')" : std::string{character};
    return quoted + "'";
}

bool may_hold_a_password(std::string_view store) {
    const size_t scheme_end = store.find("://");
    if (scheme_end == std::string_view::npos) return false;
    const std::string_view rest = store.substr(scheme_end + 3);
    return rest.contains('?') || (rest.contains('@') && rest.find(':') < rest.rfind('@'));
}

std::string flags_with(const std::optional<std::string>& store, const Options& options) {
    std::string flags;
    if (store) flags = " --store " + (may_hold_a_password(*store) ? std::string(hidden_store) : for_shell(*store));
    if (!options.consensus_schema.empty()) flags += " --consensus-schema " + for_shell(options.consensus_schema);
    if (!options.execution_schema.empty()) flags += " --execution-schema " + for_shell(options.execution_schema);
    return flags;
}

}  // namespace

std::string store_flags_of(const Options& options) {
    return flags_with(options.store, options);
}

api::StoreFlags store_flags_for_anywhere(const Options& options) {
    std::string store = options.store_options({}).location;
    if (!store.contains("://")) store = std::filesystem::absolute(store).string();
    // CLICKHOUSE_HOST and the like give a URL with an empty password.
    if (const size_t at = store.find(":@"); store.contains("://") && at == store.find(':', store.find("://") + 1))
        store.erase(std::min(at, store.size()), 1);
    return {flags_with(store, options),
            may_hold_a_password(store) ? "$STORE stands for the URL of this server's store, which has a password in it"
                                       : ""};
}

std::string explain(const ChainParted& parted, const Options& options) {
    const std::string_view node =
        parted.layer == Layer::consensus ? "BEACON_NODE_URL or --beacon" : "ETH_RPC_URL or --rpc";
    return fmt::format(
        "{}. If the node is on the right chain, give another --store, or replace the stored rows, with the node in {}: "
        "chainkeep maintain fix --force --start-{} {}{}",
        parted.what(), node, unit_of(parted.layer), parted.start, store_flags_of(options));
}

size_t count_faults(const std::vector<Finding>& findings) {
    return std::ranges::count(findings, true, &Finding::is_fault);
}

void print_findings(const std::vector<Finding>& findings, const Options& options) {
    for (const Finding& finding : findings) {
        const std::string subject = finding.loader.empty()
                                        ? std::string(name_of(finding.layer))
                                        : fmt::format("{}.{}, {}", name_of(finding.layer), finding.loader,
                                                      describe(finding.layer, finding.range));
        fmt::print("{}: {}: {}\n", subject, name_of(finding.problem), finding.cause);
        if (finding.remedy != Remedy::none) fmt::print("    {}\n", finding.command(store_flags_of(options)));
    }
}

void print_conclusion(const std::vector<Finding>& findings, const Options& options, size_t other_faults) {
    const size_t faults = count_faults(findings) + other_faults;
    fmt::print("{}\n", faults == 0 ? "no faults" : faults == 1 ? "1 fault" : fmt::format("{} faults", faults));
    api::StoreFlags flags{store_flags_of(options)};
    if (flags.text.contains(hidden_store)) flags.note = "$STORE stands for your --store, which has a password in it";
    for (const std::string& note : flags.notes_for(findings)) fmt::print("{}\n", note);
}

JsonObject findings_json(const std::vector<Finding>& findings, const Options& options) {
    const std::string flags = store_flags_of(options);
    return JsonObject()
        .add("faults", count_faults(findings))
        .add("findings", findings | std::views::transform(std::bind_back(api::finding_json, flags)));
}

}  // namespace chainkeep::cli
