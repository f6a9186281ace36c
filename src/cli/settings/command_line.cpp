#include "cli/settings/command_line.hpp"

#include <fmt/ranges.h>

#include "catalogue/loaders.hpp"
#include "cli/settings/contract_flags.hpp"
#include "cli/settings/flags.hpp"
#include "cli/verbs/verbs.hpp"

namespace chainkeep::cli {
namespace {

/// Declares verbs, each of which sets the command's when it is chosen.
class Verbs {
  public:
    Verbs(const Settings& group, Command& command) : group_(group), command_(command) {}

    Verbs group(const std::string& name, const std::string& help) const { return {group_.group(name, help), command_}; }

    Flags add(const std::string& name, Verb run, const std::string& help, const std::string& example) const {
        return Flags{group_.verb(name, help, example, [&command = command_, run] { command.verb = run; }),
                     command_.options}
            .logging();
    }

  private:
    Settings group_;
    Command& command_;
};

std::string loader_list() {
    constexpr size_t names_a_line = 3;
    std::string text;
    for (const Layer layer : layers) {
        text += fmt::format("\nLoaders of the {} layer:\n", name_of(layer));
        for (const auto& some :
             loaders_of(layer) | std::views::transform(&LoaderInfo::name) | std::views::chunk(names_a_line))
            text += fmt::format("  {}\n", fmt::join(some, ", "));
    }
    return text;
}

void declare_indexing(const Verbs& root, Options& options, ContractFlags& contracts) {
    const auto filling = [](Flags flags, From range) {
        return flags.fetching()
            .store()
            .bounds()
            .range_from_head(range)
            .selection()
            .scope()
            .workers()
            .merging()
            .metrics();
    };
    const Settings syncing =
        filling(root.add("sync", sync, "Fetch, check and store a range, raw and derived",
                         "sync --beacon http://localhost:5052 --rpc http://localhost:8545 --follow"),
                From::flag_or_environment)
            .senders()
            .raw()
            .following()
            .serving()
            .settings;
    contracts.declare(syncing);
    syncing.explain(
        fmt::format("  chainkeep sync --rpc URL --since 7d --contract usdc=0xA0b8... --abi erc20\n"
                    "  chainkeep sync --beacon URL --rpc URL --validators @mine.csv --follow\n{}",
                    loader_list()));
    syncing.flag("--follow", "Go on to the head, and stay with it through reorgs", options.follow);
    syncing.flag("--dry-run", "Only sample the range, and print what it would cost", options.dry_run);
    syncing.flag("--json", "With --dry-run: print JSON", options.json);
    const auto keeping = [&](const std::string& flag, const std::string& help, std::optional<int64_t>& seconds) {
        syncing.under(Topic::following).add({flag}, "AGE", help, [&seconds](const std::string& text) {
            seconds = parse_duration(text);
        });
    };
    keeping("--keep", "Drop all that is older than this, such as 90d", options.keep);
    keeping("--keep-raw", "Drop the copies of replies that are older than this", options.keep_raw);
    syncing.flag("--serve", "Serve the API and the status page meanwhile", options.serve);

    const Verbs load = root.group("load", "Store replies, and derive nothing");
    filling(load.add("backfill", load_backfill, "Fetch, check and store the replies of a range",
                     "load backfill --beacon http://localhost:5052 --start-slot 12M"),
            From::flag_or_environment);
    filling(load.add("realtime", load_realtime, "Fetch, check and store replies at the head, through reorgs",
                     "load realtime --beacon http://localhost:5052 --slot-delay 4"),
            From::flag)
        .following();

    const Verbs transform = root.group("transform", "Derive tables from stored replies, with no node");
    const auto deriving = [](Flags flags) { return flags.store().workers().merging().metrics().batch_size(); };
    const Settings running =
        deriving(transform.add("run", transform_run, "Derive all that is loaded and not yet derived",
                               "transform run --continuous"))
            .selection()
            .senders()
            .settings;
    contracts.declare(running);
    running.flag("--continuous", "Go on, as more is loaded", options.follow);
    const Settings batching = deriving(transform.add("batch", transform_batch, "The same as run, once",
                                                     "transform batch --store ./parquet_data"))
                                  .selection()
                                  .senders()
                                  .settings;
    contracts.declare(batching);
    deriving(transform.add("reprocess", transform_reprocess,
                           "Derive a range again, and replace its rows chunk by chunk",
                           "transform reprocess --start-slot 12M --end-slot 13M --loaders blocks"))
        .range(From::flag_or_environment)
        .only_loaders(From::flag_or_environment);

    const Settings importing =
        root.add("import", import, "Fill a store from era files, another store, or beacon-indexer's database",
                 "import --from ./era1")
            .store()
            .beacon()
            .rpc()
            .range(From::flag)
            .only_loaders(From::flag)
            .scope()
            .senders()
            .raw()
            .workers()
            .metrics()
            .settings;
    importing.text({"--from", "IMPORT_FROM"}, "PATH|URL",
                   "An .era1, .ere or .era file, a folder of them, a store, or beacon-indexer's clickhouse://...",
                   options.import_from);
    importing.text({"--from-consensus-schema"}, "NAME",
                   "That layer's name in a store that is copied (default consensus)", options.from_consensus_schema);
    importing.text({"--from-execution-schema"}, "NAME",
                   "That layer's name in a store that is copied (default execution)", options.from_execution_schema);
}

void declare_maintenance(const Verbs& root, Options& options) {
    root.add("status", status, "Show what a store holds and lacks", "status --json").store().range(From::flag).json();
    root.add("verify", verify, "With no node, hash the raw data again and compare the tables with it",
             "verify --start-slot 12M")
        .store()
        .range(From::flag)
        .only_loaders(From::flag)
        .workers()
        .json()
        .settings.list({"--trusted-root"}, "HASH", "A block's root or hash, from elsewhere, that the chain must have",
                       options.trusted_roots);
    root.add("doctor", doctor, "Tell what the nodes can serve, and whether the store is usable",
             "doctor --beacon http://localhost:5052")
        .store()
        .fetching()
        .json();

    const Verbs maintain = root.group("maintain", "Find and mend what a store lacks");
    maintain
        .add("check", maintain_check, "List every gap, failure, stale claim and untransformed range",
             "maintain check --start-slot 12M --end-slot 13M")
        .store()
        .range(From::flag)
        .only_loaders(From::flag)
        .json()
        .settings.flag("--detailed", "Also list what is no fault", options.detailed);
    const Settings fixing = maintain
                                .add("fix", maintain_fix, "Mend what check finds",
                                     "maintain fix --force --start-slot 12M --end-slot 12.1M --loaders blocks")
                                .store()
                                .fetching()
                                .range(From::flag)
                                .only_loaders(From::flag_or_environment)
                                .workers()
                                .settings;
    fixing.flag("--force", "Fetch the whole range again; rows are replaced only by ones that pass every check",
                options.force);
    fixing.flag("--dry-run", "Only say what it would do", options.dry_run);
    using enum Options::Reset;
    maintain
        .add("reset", maintain_reset, "Make ranges pending again",
             "maintain reset --status unavailable --loaders rewards")
        .store()
        .fetching()
        .range(From::flag)
        .only_loaders(From::flag)
        .workers()
        .settings.choice(
            {"--status"}, "Which (default failed); completed ones are fetched again at once, as by fix --force",
            options.reset,
            {{"failed", failed}, {"unavailable", unavailable}, {"claimed", claimed}, {"completed", completed}});
    maintain
        .add("refresh-specs", maintain_refresh_specs, "Write the network's tables again from a node",
             "maintain refresh-specs --beacon http://localhost:5052")
        .store()
        .beacon();
    maintain
        .add("merge", maintain_merge, "Merge all small files of a Parquet store that are finalized",
             "maintain merge --store ./parquet_data")
        .store()
        .range(From::flag)
        .only_loaders(From::flag);
    root.add("snapshot", snapshot, "Make a whole copy of a Parquet store from hard links, even beside a writer",
             "snapshot ./backup")
        .store()
        .settings.text({"folder"}, "DIR", "A new folder on the store's file system", options.snapshot_folder);
    root.add("migrate", migrate, "Create or upgrade the tables of each layer that the store has, or that has a node",
             "migrate --store postgres://localhost/chain")
        .store()
        .beacon()
        .rpc();
}

void declare_pruning(const Verbs& root, Options& options) {
    const Settings pruning = root.add("prune", prune, "Drop what is older than a date, for good",
                                      "prune --before 2025-01-01 --raw-only --yes")
                                 .store()
                                 .only_loaders(From::flag)
                                 .settings;
    pruning.time({"--before"}, "The first date or time to keep, or how long ago that is, as in 90d", options.until);
    pruning.count<uint64_t>({"--before-slot"}, "The first slot to keep", options.end_slot, 1);
    pruning.count<uint64_t>({"--before-block"}, "The first execution block to keep", options.end_block, 1);
    pruning.flag("--raw-only", "Drop only the copies of replies", options.raw_only);
    pruning.flag("--yes", "Drop it; without this, only show what would go", options.yes);
}

void declare_reports(const Verbs& root, Options& options) {
    const Settings income = root.group("report", "Sum up what a store holds")
                                .add("income", report_income, "Show what validators earned over whole UTC days",
                                     "report income --month 2025-06 --by validator --format csv")
                                .store()
                                .settings;
    income.add({"--month"}, "YYYY-MM", "The month",
               [&month = options.month](const std::string& text) { month = parse_month(text); });
    income.time({"--since"}, "The first day, or how long ago, as in 7d (default: the first in the books)",
                options.since);
    income.time({"--until"}, "The day to stop before (default: after the last in the books)", options.until);
    using enum Options::Grouping;
    income.choice({"--by"}, "What each row is of (default label)", options.by,
                  {{"label", label}, {"validator", validator}, {"day", day}});
    using enum Options::Format;
    income.choice({"--format"}, "How to print it (default table)", options.format,
                  {{"table", table}, {"csv", csv}, {"json", json}});
    income.add_each({"--validators"}, "LIST", "Only these indexes or keys, or those in @FILE",
                    [&list = options.validators](const std::string& text) { list.add_argument(text); });
}

void declare_export(const Verbs& root, Options& options) {
    const Settings exporting = root.add("export", export_tables, "Write tables out as CSV, JSON lines or Parquet",
                                        "export execution.logs --since 2025-06-01 --until 2025-06-02 --format csv")
                                   .store()
                                   .range(From::flag)
                                   .settings;
    exporting.list({"tables"}, "TABLE", "Such as execution.blocks", options.export_tables);
    exporting.under(Topic::range)
        .time({"--since"}, "Start at this date or time, or this long ago, as in 7d", options.since);
    exporting.under(Topic::range).time({"--until"}, "Stop before this date or time", options.until);
    exporting.list({"--columns"}, "A,B", "Only these columns, in this order", options.export_columns);
    using enum Options::ExportFormat;
    exporting.choice<std::optional<Options::ExportFormat>, Options::ExportFormat>(
        {"--format"}, "How to write it (default csv; parquet for S3 and with --follow)", options.export_format,
        {{"csv", csv}, {"jsonl", jsonl}, {"parquet", parquet}});
    exporting.text({"--to"}, "DIR|URL", "A folder or s3://bucket/prefix (default: stdout)", options.export_to);
    exporting.flag("--follow", "Go on, and add what is finalized from now on", options.follow);
    exporting.add({"--file-size"}, "SIZE", "About how large a Parquet file grows (default 256M)",
                  [&bytes = options.export_file_size](const std::string& text) { bytes = parse_size(text); });
}

void declare_reading(const Verbs& root, Options& options) {
    root.add("serve", serve, "Serve a read-only API and a status page", "serve --listen 127.0.0.1:8080")
        .store()
        .serving();
    const Verbs fork = root.group("fork", "Show the network's forks, from a node or else from the store");
    fork.add("list", fork_list, "List the forks", "fork list --beacon http://localhost:5052").store().beacon();
    const Settings asking = fork.add("info", fork_info, "Show the fork of a slot or an epoch", "fork info --slot 12M")
                                .store()
                                .beacon()
                                .settings;
    asking.count<uint64_t>({"--slot"}, "The slot", options.slot, 0);
    asking.count<uint64_t>({"--epoch"}, "The epoch", options.epoch, 0);
    root.add("schema", schema, "Describe the tables, as Markdown", "schema consensus.blocks")
        .settings.text({"table"}, "NAME", "Only this table", options.table);
}

}  // namespace

std::optional<Command> parse_command_line(int argc, const char* const* argv) {
    Command command;
    ContractFlags contracts;
    const auto declare = [&](const Settings& program) {
        const Verbs root(program, command);
        declare_indexing(root, command.options, contracts);
        declare_maintenance(root, command.options);
        declare_pruning(root, command.options);
        declare_export(root, command.options);
        declare_reports(root, command.options);
        declare_reading(root, command.options);
    };
    if (!parse(argc, argv, declare)) return std::nullopt;
    command.options.contracts = contracts.read();
    return command;
}

}  // namespace chainkeep::cli
