#include "execution/events/loader.hpp"

#include <algorithm>

#include "codec/number.hpp"

namespace chainkeep::execution {
namespace {

constexpr std::string_view strict_suffix = " strict";

/// The option reads `contracts_3`, or `contracts_3 strict`.
size_t number_in(const LoaderOptions& options) {
    const std::string value = option_of(options, contracts_option);
    if (value.empty()) return 0;
    const size_t start = contracts_option.size() + 1;
    return parse_uint64(value.substr(std::min(start, value.size()), value.find(' ') - start));
}

std::vector<Definitions> after_none(std::vector<Definitions> history) {
    history.emplace(history.begin());
    return history;
}

}  // namespace

const LoaderInfo& events_info() {
    static const LoaderInfo info{
        .name = "events",
        .layer = Layer::execution,
        .version = 1,
        .raw = &raw_events_table(),
        .derived = {&event_blocks_table(), &undecoded_logs_table(), &contract_children_table()},
        .hash_column = "block_hash",
        .is_sparse = true};
    return info;
}

std::string definitions_name(size_t number) {
    return fmt::format("{}_{}", contracts_option, number);
}

bool is_strict(const LoaderOptions& options) {
    return options.contains(strict_option) || option_of(options, contracts_option).ends_with(strict_suffix);
}

EventsLoader::EventsLoader(std::vector<Definitions> history)
    : history_(after_none(std::move(history))), matcher_(history_.back()), info_(events_info()) {
    for (const EventTable& table : matcher_.tables()) info_.derived.push_back(&table);
}

const Definitions& EventsLoader::definitions_of(const LoaderOptions& options) const {
    const size_t number = number_in(options);
    if (number > definitions_number()) throw ContractsChanged();
    return history_[number];
}

LoaderOptions EventsLoader::options_at(Stage /*stage*/, const LoaderOptions& wanted) const {
    return {{std::string(contracts_option),
             definitions_name(definitions_number()).append(is_strict(wanted) ? strict_suffix : "")}};
}

bool EventsLoader::covers(const LoaderOptions& stored, const LoaderOptions& wanted) const {
    return is_strict(stored) || !is_strict(wanted);
}

/// Each job that replaces rows comes here, and must know every table that has any.
LoaderOptions EventsLoader::unite(LoaderOptions one, const LoaderOptions& other) const {
    definitions_of(other);
    return options_at(Stage::load, is_strict(other) ? other : one);
}

RangeSet EventsLoader::outgrown_for(const Run& run, const std::string& table) const {
    const size_t number = number_in(run.scope.options);
    if (number >= definitions_number()) return {};
    const std::scoped_lock lock(mutex_);
    const auto [known, is_new] = outgrown_.try_emplace({number, run.stage, table});
    if (is_new) {
        known->second = run.stage == Stage::load ? definitions().unfetched_by(history_[number], table)
                                                 : definitions().decoded_otherwise_by(history_[number], table);
    }
    return known->second.clip(run.range);
}

RangeSet EventsLoader::derived(const Table& table, const Coverage& coverage) const {
    RangeSet watched;
    for (const Watch& watch : definitions().watches) {
        if (std::ranges::contains(watch.events, table.name, &WatchedEvent::table)) watched.add(watch.blocks);
    }
    const bool is_built_in = std::ranges::contains(events_info().tables(), table.name, &Table::name);
    RangeSet whole = coverage.completed(name(), Stage::transform);
    for (const Run& run : coverage.runs(name())) {
        if (run.status == Status::completed) whole.remove(outgrown_for(run, is_built_in ? "" : table.name));
    }
    return is_built_in ? whole : whole.clip(watched);
}

std::optional<std::string> EventsLoader::describe_gap(Range gap, const LoaderOptions& /*options*/) const {
    const auto is_watched = [&](const Watch& watch) { return watch.blocks.overlaps(gap); };
    if (std::ranges::none_of(definitions().watches, is_watched)) return std::nullopt;
    return "the logs of these blocks have not been loaded for every contract";
}

std::unique_ptr<Record> EventsLoader::restore(const StoredRow& raw) const {
    BlockLogs block{raw.number("block_number"), raw.hash("block_hash"), raw.time("block_timestamp")};
    check_payload_hash(raw, digest_of({block, raw.text("payload")}));
    block.logs = from_payload(raw.text("payload"));
    return std::make_unique<EventsRecord>(*this, std::move(block));
}

void EventsRecord::add_rows(Batch& batch, const Scope& scope) {
    if (scope.raw) batch.add(raw_events_table(), {block, to_payload(block.logs)});
    if (!scope.derived) return;
    batch.add(event_blocks_table(), {block});
    for (const EventLog& log : block.logs) loader_.matcher().add_rows(block, log, batch);
}

}  // namespace chainkeep::execution
