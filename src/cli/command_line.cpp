#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "cli/values.hpp"
#include "cli/verbs.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

/// A flag, with the variable of the environment that stands in for it.
struct Name {
    std::string flag;
    std::string variable;
};

/// Declares the settings of one verb. CLI11 finds each one's text; reading it is left to us, because CLI11 drops a
/// variable that it cannot read without a word.
class Settings {
  public:
    explicit Settings(CLI::App& verb) : verb_(verb) {}

    CLI::Option* add(const Name& name, const std::string& kind, const std::string& help,
                     const std::function<void(const std::string&)>& read) {
        const auto read_each = [name, read](const CLI::results_t& texts) {
            try {
                for (const std::string& text : texts) read(text);
            } catch (const UsageError& error) {
                throw UsageError("{}{}{}: {}", name.flag, name.variable.empty() ? "" : " or ", name.variable,
                                 error.what());
            }
            return true;
        };
        return verb_.add_option(name.flag, read_each, help)->type_name(kind)->envname(name.variable);
    }

    CLI::Option* text(const Name& name, const std::string& kind, const std::string& help, auto& value) {
        return add(name, kind, help, [&value](const std::string& text) { value = text; });
    }

    /// It may be repeated, and each may be a list with commas.
    void list(const Name& name, const std::string& kind, const std::string& help, std::vector<std::string>& values) {
        const auto read = [&values](const std::string& text) {
            if (!trim(text).empty()) values.emplace_back(trim(text));
        };
        add(name, kind, help, read)->delimiter(',')->take_all();
    }

    template <class Count, class Target>
    CLI::Option* count(const Name& name, const std::string& help, Target& value, Count least,
                       Count most = std::numeric_limits<Count>::max()) {
        return add(name, "N", help, [&value, least, most](const std::string& text) {
            const uint64_t number = parse_count(text);
            if (number < least || number > most) throw UsageError("must be from {} to {}", least, most);
            value = static_cast<Count>(number);
        });
    }

    template <class Value>
    CLI::Option* choice(const Name& name, const std::string& help, Value& value,
                        const std::vector<std::pair<std::string, Value>>& choices) {
        std::string kind;
        for (const auto& [word, meaning] : choices) kind += (kind.empty() ? "" : "|") + word;
        return add(name, kind, help, [&value, choices, kind](const std::string& text) {
            for (const auto& [word, meaning] : choices) {
                if (word == to_lower(text)) return void(value = meaning);
            }
            throw UsageError("'{}' is not one of {}", excerpt(text), kind);
        });
    }

    void time(const Name& name, const std::string& help, std::optional<Timestamp>& value) {
        add(name, "DATE", help, [&value](const std::string& text) { value = parse_time(text); });
    }

    void flag(const std::string& name, const std::string& help, bool& value) { verb_.add_flag(name, value, help); }

  private:
    CLI::App& verb_;
};

void add_store(Settings& settings, Options& options) {
    settings.text({"--store"}, "DIR|URL", "A folder (default ./parquet_data), postgres://... or clickhouse://...",
                  options.store);
    settings.text({"--consensus-schema", "CONSENSUS_SCHEMA"}, "NAME",
                  "In a database: that layer's name (default consensus)", options.consensus_schema);
    settings.text({"--execution-schema", "EXECUTION_SCHEMA"}, "NAME",
                  "In a database: that layer's name (default execution)", options.execution_schema);

    // These are for the environment, where --store is not given; the manual lists them, and the help does not.
    using enum Options::Backend;
    auto& server = options.clickhouse;
    for (CLI::Option* option : {
             settings.choice(
                 {"--storage-backend", "STORAGE_BACKEND"}, "", options.backend,
                 {{"parquet", parquet}, {"clickhouse", clickhouse}, {"postgres", postgres}, {"postgresql", postgres}}),
             settings.text({"--parquet-output-dir", "PARQUET_OUTPUT_DIR"}, "", "", options.parquet_folder),
             settings.text({"--database-url", "DATABASE_URL"}, "", "", options.database_url),
             settings.text({"--clickhouse-host", "CLICKHOUSE_HOST"}, "", "", server.host),
             settings.count<uint16_t>({"--clickhouse-port", "CLICKHOUSE_PORT"}, "", server.port, 1),
             settings.text({"--clickhouse-user", "CLICKHOUSE_USER"}, "", "", server.user),
             settings.text({"--clickhouse-password", "CLICKHOUSE_PASSWORD"}, "", "", server.password),
             settings.text({"--clickhouse-database", "CLICKHOUSE_DATABASE"}, "", "", server.database),
             settings.choice(
                 {"--clickhouse-secure", "CLICKHOUSE_SECURE"}, "", server.secure,
                 {{"true", true}, {"false", false}, {"1", true}, {"0", false}, {"yes", true}, {"no", false}}),
         }) {
        option->group("");
    }
}

void add_beacon(Settings& settings, Options& options) {
    settings.list({"--beacon", "BEACON_NODE_URL"}, "URL", "A beacon node; repeat it to share the work and fail over",
                  options.beacon_urls);
    settings.text({"--beacon-api-key", "BEACON_API_KEY"}, "KEY", "Sent to each beacon node as a query parameter",
                  options.beacon_api_key);
    settings.text({"--beacon-api-key-param", "BEACON_API_KEY_PARAM"}, "NAME", "That parameter (default apiKey)",
                  options.beacon_api_key_param);
}

void add_rpc(Settings& settings, Options& options) {
    settings.list({"--rpc", "ETH_RPC_URL"}, "URL", "An execution node; repeat it to share the work and fail over",
                  options.rpc_urls);
}

void add_work(Settings& settings, Options& options) {
    settings.list({"--loaders", "ENABLED_LOADERS"}, "A,B",
                  "The loaders to run (default: blocks, and rewards and validators if the node has them)",
                  options.loaders);
    settings
        .add({"--validators", "VALIDATORS"}, "LIST",
             "Keep rows only for these indexes or keys, or those in @FILE, and load their rewards and duties",
             [&options](const std::string& text) { options.validators.add_argument(text); })
        ->take_all();
    settings.count<uint32_t>({"--workers", "BACKFILL_WORKERS"}, "Chunks worked on at once (default: cores + 1)",
                             options.workers, 1, 1024);
}

void add_fetching(Settings& settings, Options& options) {
    add_store(settings, options);
    add_beacon(settings, options);
    add_rpc(settings, options);
    settings.count<uint64_t>({"--start-slot", "START_SLOT"}, "The first slot (default: where the store began)",
                             options.start_slot, 0);
    settings.count<uint64_t>({"--end-slot", "END_SLOT"}, "The slot to stop before (default: where finality ends)",
                             options.end_slot, 0);
    settings.count<uint64_t>({"--start-block", "START_BLOCK"}, "The first execution block", options.start_block, 0);
    settings.count<uint64_t>({"--end-block", "END_BLOCK"}, "The execution block to stop before", options.end_block, 0);
    settings.time({"--since"}, "Start both layers at this date or time (UTC unless it says)", options.since);
    settings.time({"--until"}, "Stop both layers before this date or time", options.until);
    settings.flag("--finalized-only", "Store nothing that is not finalized", options.finalized_only);
    settings.count<uint64_t>({"--confirmations"}, "Keep this many slots and blocks behind the head (default 0)",
                             options.confirmations, 0);
    settings.choice({"--validator-mode", "VALIDATOR_MODE"}, "When validators are snapshot (default daily)",
                    options.snapshots,
                    {{"daily", {.daily = true}}, {"epoch", {.epoch = true}}, {"all_slots", {.all_slots = true}}});
    settings.flag("--strict", "On a chain that chainkeep does not know, a failed check is an error too",
                  options.strict);
    settings.choice({"--wire"}, "How beacon blocks are fetched and kept (default json)", options.wire,
                    {{"json", consensus::Wire::json}, {"ssz", consensus::Wire::ssz}});
    settings.count<uint32_t>({"--retry-for"}, "Seconds for which one piece of work is retried (default 120)",
                             options.retry_seconds, 0);
    settings.count<uint32_t>({"--timeout"}, "Seconds for which a node may stay silent (default 30)",
                             options.fetch.timeout_seconds, 1, 86'400);
    settings.count<uint32_t>({"--max-in-flight"}, "Requests under way at once to each node (default 64)",
                             options.fetch.max_in_flight, 1, 4096);
    settings.count<uint32_t>({"--max-requests-per-second"},
                             "To each node; each call of a batch counts (default: no limit)",
                             options.fetch.max_per_second, 1);
    settings.count<uint64_t>({"--chunk-size", "CHUNK_SIZE"}, "Slots or blocks in a chunk of a new store (default 100)",
                             options.chunk_size, 1, 1'000'000);
    add_work(settings, options);
}

void add_following(Settings& settings, Options& options) {
    settings.count<uint64_t>({"--slot-delay", "REALTIME_SLOT_DELAY"},
                             "Keep this many slots behind the beacon head (default 0)", options.slot_delay, 0);
    settings.count<uint32_t>({"--poll-ms"}, "Time between two looks at the head (default 500)", options.poll_ms, 1);
}

void add_senders(Settings& settings, Options& options) {
    settings.flag("--skip-senders", "Leave consensus.transactions.from_address NULL, which saves most of the CPU",
                  options.skip_senders);
}

void declare_verbs(CLI::App& app, Command& command) {
    Options& options = command.options;
    const auto group = [&](const std::string& name, const std::string& help) -> CLI::App& {
        return *app.add_subcommand(name, help)->require_subcommand(1);
    };
    const auto verb = [&](CLI::App& parent, const std::string& name, Verb run, const std::string& help,
                          const std::string& example) {
        CLI::App& added = *parent.add_subcommand(name, help)->footer("Example: chainkeep " + example);
        added.callback([&command, run] { command.verb = run; });
        Settings settings(added);
        using enum log::Level;
        settings.choice({"--log-level", "LOG_LEVEL"}, "What is logged (default info)", options.log_level,
                        {{"debug", debug}, {"info", info}, {"warning", warning}, {"error", error}});
        return settings;
    };

    Settings syncing = verb(app, "sync", sync, "Fetch, check and store a range, raw and derived",
                            "sync --beacon http://localhost:5052 --rpc http://localhost:8545 --follow");
    add_fetching(syncing, options);
    add_senders(syncing, options);
    syncing.flag("--no-raw", "Keep no copy of the replies", options.no_raw);
    syncing.flag("--follow", "Go on to the head, and stay with it through reorgs", options.follow);
    add_following(syncing, options);

    CLI::App& load = group("load", "Store replies, and derive nothing");
    Settings loading = verb(load, "backfill", load_backfill, "Fetch, check and store the replies of a range",
                            "load backfill --beacon http://localhost:5052 --start-slot 12M");
    add_fetching(loading, options);
    Settings following =
        verb(load, "realtime", load_realtime, "Fetch, check and store replies at the head, through reorgs",
             "load realtime --beacon http://localhost:5052 --slot-delay 4");
    add_fetching(following, options);
    add_following(following, options);

    Settings deriving =
        verb(group("transform", "Derive tables from stored replies, with no node"), "batch", transform_batch,
             "Derive all that is loaded and not yet derived", "transform batch --store ./parquet_data");
    add_store(deriving, options);
    add_work(deriving, options);
    add_senders(deriving, options);

    Settings showing = verb(app, "status", status, "Show what a store holds and lacks", "status --json");
    add_store(showing, options);
    showing.flag("--json", "Print JSON", options.json);

    Settings migrating = verb(app, "migrate", migrate,
                              "Create or upgrade the tables of each layer that the store has, or that has a node",
                              "migrate --store postgres://localhost/chain");
    add_store(migrating, options);
    add_beacon(migrating, options);
    add_rpc(migrating, options);

    CLI::App& fork = group("fork", "Show the network's forks, from a node or else from the store");
    Settings listing = verb(fork, "list", fork_list, "List the forks", "fork list --beacon http://localhost:5052");
    Settings asking = verb(fork, "info", fork_info, "Show the fork of a slot or an epoch", "fork info --slot 12M");
    for (Settings* settings : {&listing, &asking}) {
        add_store(*settings, options);
        add_beacon(*settings, options);
    }
    asking.count<uint64_t>({"--slot"}, "The slot", options.slot, 0)
        ->excludes(asking.count<uint64_t>({"--epoch"}, "The epoch", options.epoch, 0));

    verb(app, "schema", schema, "Describe the tables, as Markdown", "schema consensus.blocks")
        .text({"table"}, "NAME", "Only this table", options.table);
}

}  // namespace

std::optional<Command> parse_command_line(int argc, const char* const* argv) {
    CLI::App app("Copies an Ethereum-family chain from ordinary nodes into tables, and checks what it stores.",
                 "chainkeep");
    app.set_version_flag("--version", "chainkeep " CHAINKEEP_VERSION);
    app.require_subcommand(1);
    Command command;
    declare_verbs(app, command);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        const auto extras = app.remaining(/*recurse=*/true);
        const std::string problem =
            extras.empty() ? error.what() : fmt::format("'{}' is no verb or flag here", excerpt(extras.front()));
        throw UsageError("{}; see chainkeep --help", problem);
    }
    return command;
}

}  // namespace chainkeep::cli
