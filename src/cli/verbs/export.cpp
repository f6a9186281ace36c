#include <fmt/ranges.h>
#include <unistd.h>

#include "cli/output/finding_output.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/stores.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/wiring.hpp"
#include "export/dates.hpp"
#include "export/lake.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::cli {
namespace {

using exporting::Format;
using exporting::Gap;
using exporting::Request;
using exporting::Subject;

constexpr uint64_t usual_file_bytes = 256 << 20;
constexpr uint64_t least_file_bytes = 64 << 10;

bool is_bucket(const Options& options) {
    return to_lower(options.export_to).starts_with("s3://");
}

Format format_of(const Options& options) {
    if (!options.export_format) return is_bucket(options) || options.follow ? Format::parquet : Format::csv;
    switch (*options.export_format) {
        case Options::ExportFormat::csv: return Format::csv;
        case Options::ExportFormat::jsonl: return Format::jsonl;
        case Options::ExportFormat::parquet: return Format::parquet;
    }
    std::unreachable();
}

bool is_lake(const Options& options) {
    return format_of(options) == Format::parquet && !options.export_to.empty();
}

void check_export_flags(const Options& options) {
    if (options.export_tables.empty()) throw UsageError("name a table, as in: chainkeep export execution.blocks");
    for (const Layer layer : layers) {
        options.check_bounds(layer);
        if (options.follow && options.bounds(layer).has_end())
            throw UsageError("--follow has no end; leave out --until, --end-slot and --end-block");
    }
    if (options.export_to.contains("://") && !is_bucket(options))
        throw UsageError("--to takes a folder, or a bucket of S3");
    if (is_lake(options)) {
        if (options.export_file_size.value_or(usual_file_bytes) < least_file_bytes)
            throw UsageError("--file-size must be at least 64K");
        return;
    }
    if (is_bucket(options)) throw UsageError("S3 takes only --format parquet");
    if (options.follow || options.export_file_size)
        throw UsageError("{} needs --to, with --format parquet", options.follow ? "--follow" : "--file-size");
    if (!options.export_to.empty()) return;
    if (options.export_tables.size() > 1) throw UsageError("stdout takes one table; give --to DIR for more");
    if (format_of(options) == Format::parquet && isatty(STDOUT_FILENO) != 0)
        throw UsageError("Parquet is not for a terminal; redirect stdout, or give --to");
}

void check_for_lake(const Subject& subject, const Options& options) {
    const std::string& position = subject.table.key.front();
    if (subject.has_positions() && !std::ranges::contains(subject.output.columns, position, &Column::name))
        throw UsageError("a lake's files are cut by {}, so --columns must have it", position);
    if (options.follow && std::ranges::contains(state_tables(subject.layer()).all(), subject.table.name, &Table::name))
        throw UsageError("{} is the store's own record and is never final, so --follow cannot take it", subject.name());
}

/// A range flag that would have no effect is refused, as the user would get more rows than was meant.
void check_ranges_apply(const std::vector<Subject>& subjects, const Options& options) {
    std::set<Layer> with_positions;
    for (const Subject& subject : subjects) {
        if (subject.has_positions()) with_positions.insert(subject.layer());
    }
    if (with_positions.empty() && (options.since || options.until))
        throw UsageError("{} has no slots or blocks, so --since and --until do not apply", subjects.front().name());
    for (const Layer layer : layers) {
        if ((options.bounds(layer).start || options.bounds(layer).end) && !with_positions.contains(layer))
            throw UsageError("--start-{0} and --end-{0} apply to none of these tables, as none has rows by {0}",
                             unit_of(layer));
    }
}

std::vector<Request> requests_of(const Options& options, const Stores& stores) {
    const std::vector<Subject> subjects =
        exporting::find_subjects({std::from_range, stores.existing()}, options.export_tables, options.export_columns);
    check_ranges_apply(subjects, options);
    std::vector<Request> requests;
    requests.reserve(subjects.size());
    for (const Subject& subject : subjects) {
        if (is_lake(options)) check_for_lake(subject, options);
        const Bounds bounds = options.bounds(subject.layer());
        requests.emplace_back(
            subject, exporting::with_positions({bounds.start, bounds.end, bounds.since, bounds.until}, subject));
    }
    return requests;
}

/// Nothing if the store's own job has the loader. Else it keeps those that the job has, as `sync` remembers the list.
std::string loader_flags(const Gap& gap, Store& store) {
    const Options job = RememberedJob({}, store).options();
    std::set<std::string_view> loaders;
    for (const Selected& one : select_loaders(job, gap.layer, {"rewards", "validators"}))
        loaders.insert(one.loader->name);
    // A store's contracts are indexed unless a list leaves them out.
    if (!loaders.insert(gap.loader).second || gap.loader == "events") return "";
    return fmt::format(" --loaders {}", fmt::join(loaders, ","));
}

std::string command_for(const Gap& gap, const Options& options, const Stores& stores) {
    const std::string_view unit = unit_of(gap.layer);
    const std::string store = store_flags_of(options);
    const std::string exact = fmt::format("--start-{0} {1} --end-{0} {2} --loaders {3}{4}", unit, gap.range.begin,
                                          gap.range.end, gap.loader, store);
    if (gap.why == Gap::Why::missing) return "chainkeep maintain fix " + exact;
    if (gap.why == Gap::Why::unavailable)
        return fmt::format("chainkeep maintain reset --status unavailable {0} && chainkeep maintain fix {0}", exact);
    const std::string start =
        gap.since ? " --since " + to_iso(*gap.since) : fmt::format(" --start-{} {}", unit, gap.range.begin);
    const std::string end =
        gap.until ? " --until " + to_iso(*gap.until) : fmt::format(" --end-{} {}", unit, gap.range.end);
    return fmt::format("chainkeep sync{}{}{}{}{}", start, gap.is_open ? "" : end,
                       loader_flags(gap, stores.of(gap.layer)), gap.is_raw ? " --raw" : "", store);
}

std::string explain(const Gap& gap, const Options& options, const Stores& stores) {
    const std::string command = command_for(gap, options, stores);
    return fmt::format("{}. With a node in {}{}, run:\n    {}", gap.describe(),
                       gap.layer == Layer::consensus ? "BEACON_NODE_URL or --beacon" : "ETH_RPC_URL or --rpc",
                       command.contains("$STORE") ? ", and your --store in STORE" : "", command);
}

int run(const Options& options, const Stores& stores, const std::stop_token& stop) {
    const std::vector<Request> requests = requests_of(options, stores);
    if (!is_lake(options)) {
        options.export_to.empty() ? exporting::export_to_stdout(requests.front(), format_of(options), stop)
                                  : exporting::export_to_folder(requests, format_of(options), options.export_to, stop);
        return 0;
    }
    const auto destination =
        is_bucket(options) ? exporting::open_bucket(options.export_to, {options.fetch_policy().retry_seconds, stop})
                           : exporting::open_folder(options.export_to);
    const exporting::Lake lake{*destination, options.export_file_size.value_or(usual_file_bytes)};
    if (!options.follow) {
        exporting::fill_lake(lake, requests, stop);
        return 0;
    }
    const auto tell = [&](const Gap& gap) { log::warning("the lake waits, as {}", explain(gap, options, stores)); };
    return until_stopped([&] { exporting::follow_into_lake(lake, requests, tell, stop); });
}

}  // namespace

int export_tables(const Options& options, const std::stop_token& stop) {
    check_export_flags(options);
    const Stores stores(options, stop);
    stores.require_upgraded(options);
    try {
        return run(options, stores, stop);
    } catch (const exporting::Incomplete& incomplete) {
        // These are not thrown on, as an error loses the paths of its URLs, and a command needs the store's.
        constexpr size_t most_told = 10;
        for (const Gap& gap : incomplete.gaps | std::views::take(most_told))
            log::write(log::Level::error, explain(gap, options, stores));
        if (incomplete.gaps.size() > most_told)
            log::write(log::Level::error, fmt::format("there are {} more gaps", incomplete.gaps.size() - most_told));
        return 1;
    }
}

}  // namespace chainkeep::cli
