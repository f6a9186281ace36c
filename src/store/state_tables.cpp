#include "store/state_tables.hpp"

#include <algorithm>
#include <array>

#include "codec/text.hpp"

namespace chainkeep {
namespace {

constexpr std::string_view raw_prefix = "raw_";

template <class Enum>
Enum named(std::string_view name, std::initializer_list<Enum> values) {
    for (const Enum value : values) {
        if (name_of(value) == name) return value;
    }
    throw Error("a state table holds '{}', which chainkeep does not write", excerpt(name));
}

std::optional<Hash> unless_zero(const Hash& hash) {
    return hash == Hash{} ? std::nullopt : std::optional(hash);
}

Hash hash_or_zero(const StoredRow& row, std::string_view column) {
    return row.is_null(column) ? Hash{} : row.hash(column);
}

std::optional<std::string_view> unless_empty(std::string_view text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

std::string text_or_empty(const StoredRow& row, std::string_view column) {
    return std::string(row.is_null(column) ? "" : row.text(column));
}

/// Each option of a loader has a column of its name.
std::optional<std::string_view> option_in(const Run& run, std::string_view column) {
    const auto found = run.scope.options.find(column);
    return found == run.scope.options.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

/// Contracts share the column of the validator filters, which the execution layer has no other use for.
std::optional<std::string_view> filter_of(const Run& run) {
    return option_in(run, "validator_filter").or_else([&] { return option_in(run, contracts_option); });
}

/// Reads the columns that `coverage` shares with the table of the run's stage.
void read_run_state(Run& run, const StoredRow& row) {
    using enum Status;
    if (run.stage >= Stage::plan) {
        run.status = named(row.text("status"), {pending, left_out, expired, raw_expired, unlinked});
        return;
    }
    run.status = named(row.text("status"), {completed, failed, unavailable});
    run.error = text_or_empty(row, "error_message");
    set_option(run.scope.options, "snapshots", text_or_empty(row, "snapshots"));
    const std::string filter = text_or_empty(row, "validator_filter");
    set_option(run.scope.options, filter.starts_with(contracts_option) ? contracts_option : "validator_filter", filter);
    if (run.stage == Stage::load) {
        run.scope.raw = row.number("raw_kept") != 0;
    } else {
        run.scope.derived = run.status == Status::completed;
        set_option(run.scope.options, "senders", row.number("senders") != 0 ? "true" : "");
        run.loader_version = static_cast<uint32_t>(row.number("loader_version"));
    }
}

void add_shared_fields(TableOf<Span>& table) {
    using Row = const Span&;
    table.add_fields({
        {"error_message", "Why it is not completed.", [](Row r) { return unless_empty(r.error); }},
        {"parent_hash", "Of `blocks` and `events`: the hash of the last block before the range.",
         [](Row r) { return unless_zero(r.edges.parent); }},
        {"last_hash", "The hash of the last block up to its end.", [](Row r) { return unless_zero(r.edges.last); }},
        {"parent_payload_hash", "From Gloas: the execution chain's head before the range.",
         [](Row r) { return unless_zero(r.edges.carried_in); }},
        {"last_payload_hash", "The same after it.", [](Row r) { return unless_zero(r.edges.carried_out); }},
        {"snapshots", "Of `validators`: the modes whose slots it has.",
         [](Row r) { return option_in(r, "snapshots"); }},
        {"validator_filter",
         "NULL for all validators; else `store_info` has the indexes, under `validator_filter_` and this. Of `events`: "
         "the entry of `store_info` with its contracts, and `strict` if it was.",
         [](Row r) { return filter_of(r); }},
        {"worker_id", "The host and process that wrote it.", [](Row r) { return r.worker; }},
    });
}

TableOf<Span> declare_load_state(const std::string& start, const std::string& end) {
    using Row = const Span&;
    TableOf<Span> table(
        "load_state_chunks",
        "What is loaded: a row for each chunk, or for each part of one. A range with no row is pending.",
        {"loader_name", start},
        {
            {"chunk_id", "Such as `blocks_100_199`.",
             [](Row r) { return fmt::format("{}_{}_{}", r.loader, r.range.begin, r.range.end - 1); }},
            {start, "The first of the range.", [](Row r) { return r.range.begin; }},
            {end, "The last of the range, inclusive.", [](Row r) { return r.range.end - 1; }},
            {"loader_name", "The loader.", [](Row r) { return r.loader; }},
            {"status", "`completed`, `failed`, or `unavailable` if the node has pruned it.",
             [](Row r) { return name_of(r.status); }},
            {"raw_kept", "Whether the replies are in the raw table.", [](Row r) { return r.scope.raw; }},
            {"created_at", "When its first part was written.", [](Row r) { return r.created_at; }},
            {"updated_at", "When its last part was written.", [](Row r) { return r.updated_at; }},
        });
    add_shared_fields(table);
    return table;
}

TableOf<Span> declare_transformer_progress(const std::string& start, const std::string& end) {
    using Row = const Span&;
    TableOf<Span> table(
        "transformer_progress", "What is derived: a row for each chunk, or for each part of one.",
        {"raw_table_name", start},
        {
            {"raw_table_name", "`raw_` and the loader's name.",
             [](Row r) { return span_owner(r.loader, Stage::transform); }},
            {start, "The first of the range.", [](Row r) { return r.range.begin; }},
            {end, "The last of the range, inclusive.", [](Row r) { return r.range.end - 1; }},
            {"status", "`completed` or `failed`.", [](Row r) { return name_of(r.status); }},
            {"processed_count", "The range's size, if completed.",
             [](Row r) { return r.status == Status::completed ? r.range.size() : 0; }},
            {"failed_count", "The range's size, if failed.",
             [](Row r) { return r.status == Status::failed ? r.range.size() : 0; }},
            {"senders", "Whether transactions have their sender.",
             [](Row r) { return option_in(r, "senders").has_value(); }},
            {"input_digest",
             "NULL, but in rows of `validator_changes` from version 0.1.0, which noted what it had compared.",
             [](Row) { return std::optional<std::string_view>(); }},
            {"loader_version", "The version of the loader that derived it.", [](Row r) { return r.loader_version; }},
            {"processed_at", "When it was written.", [](Row r) { return r.updated_at; }},
        });
    add_shared_fields(table);
    return table;
}

TableOf<Run> declare_coverage(const std::string& start, const std::string& end) {
    using Row = const Run&;
    return {
        "coverage",
        "What `load_state_chunks` and `transformer_progress` add up to: a row for each longest run of chunks that say "
        "the same. Rows of the stage `plan` say why a range is not there, and those of `link` which imported "
        "blocks are not yet known to be on a node's chain.",
        {"loader_name", "stage", start},
        {
            {"loader_name", "The loader.", [](Row r) { return r.loader; }},
            {"stage", "`load`, `transform`, `plan` or `link`.", [](Row r) { return name_of(r.stage); }},
            {start, "The first of the range.", [](Row r) { return r.range.begin; }},
            {end, "The last of the range, inclusive.", [](Row r) { return r.range.end - 1; }},
            {"status",
             "`completed`, `failed` or `unavailable`. Of `plan`: `pending`, `left_out`, `expired` or `raw_expired`. "
             "Of `link`: `unlinked`.",
             [](Row r) { return name_of(r.status); }},
            {"raw_kept", "Of `load`: whether the replies are in the raw table.", [](Row r) { return r.scope.raw; }},
            {"senders", "Of `transform`: whether transactions have their sender.",
             [](Row r) { return option_in(r, "senders").has_value(); }},
            {"snapshots", "As in `load_state_chunks`.", [](Row r) { return option_in(r, "snapshots"); }},
            {"validator_filter", "As in `load_state_chunks`.", [](Row r) { return filter_of(r); }},
            {"loader_version", "Of `transform`: the version of the loader that derived it.",
             [](Row r) { return r.loader_version; }},
            {"error_message", "Why it is not completed.", [](Row r) { return unless_empty(r.error); }},
        }};
}

std::string column_name(std::string_view prefix, Layer layer) {
    return fmt::format("{}_{}", prefix, unit_of(layer));
}

}  // namespace

StateTables::StateTables(Layer layer)
    : start_column(column_name("start", layer)),
      end_column(column_name("end", layer)),
      next_column(column_name("next", layer)),
      next_to_load_column(column_name("next_raw", layer)),
      finalized_column(column_name("finalized", layer)),
      load_state(declare_load_state(start_column, end_column)),
      transformer_progress(declare_transformer_progress(start_column, end_column)),
      coverage(declare_coverage(start_column, end_column)),
      checkpoints("checkpoints", "How far each loader is complete without a gap.", {"loader_name"},
                  {
                      {"loader_name", "The loader.", [](const Checkpoint& r) { return r.loader; }},
                      {start_column, "Where the store began.", [](const Checkpoint& r) { return r.start; }},
                      {next_column, "The first from there on that the derived tables lack.",
                       [](const Checkpoint& r) { return r.next; }},
                      {next_to_load_column, "The first from there on that is not loaded.",
                       [](const Checkpoint& r) { return r.next_to_load; }},
                      {finalized_column,
                       "The newest finalized block that a node reported. For a loader of rewards, duties or states, "
                       "how far its "
                       "rows are final.",
                       [](const Checkpoint& r) { return r.finalized; }},
                  }),
      changes("changes", "A log of the ranges that commits changed, for dbt and other consumers.", {"change_id"},
              {
                  {"change_id", "Counts from 1, in the order of the commits.", [](const Change& r) { return r.id; }},
                  {"loader_name", "The loader.", [](const Change& r) { return r.loader; }},
                  {"stage", "`transform` if derived tables changed, else `load`.",
                   [](const Change& r) { return name_of(r.stage); }},
                  {"kind", "`appended`, `replaced`, `rolled_back`, or `expired` for rows that were pruned.",
                   [](const Change& r) { return name_of(r.kind); }},
                  {start_column, "The first of the range.", [](const Change& r) { return r.range.begin; }},
                  {end_column, "The last of the range, inclusive.", [](const Change& r) { return r.range.end - 1; }},
                  {"changed_at", "When it was committed.", [](const Change& r) { return r.changed_at; }},
              }),
      reorgs("reorgs",
             "A log of the stored blocks that left the chain. The commit that logs one has replaced their rows.",
             {"reorg_id"},
             {
                 {"reorg_id", "Counts from 1.", [](const Reorg& r) { return r.id; }},
                 {"loader_name", "The loader.", [](const Reorg& r) { return r.loader; }},
                 {start_column, "The first that was wrong.", [](const Reorg& r) { return r.range.begin; }},
                 {end_column, "The last that was stored, inclusive.", [](const Reorg& r) { return r.range.end - 1; }},
                 {"depth", "The size of that range.", [](const Reorg& r) { return r.range.size(); }},
                 {"ancestor_hash", "The last block that both chains share; NULL if it is before the store.",
                  [](const Reorg& r) { return r.ancestor; }},
                 {"old_head_hash", "The last block that was stored.", [](const Reorg& r) { return r.old_head; }},
                 {"new_head_hash", "The node's head.", [](const Reorg& r) { return r.new_head; }},
                 {"detected_at", "When it was found.", [](const Reorg& r) { return r.detected_at; }},
             }),
      store_info("store_info", "What the store was created with.", {"name"},
                 {
                     {"name",
                      "`chunk_size`, `format_version`, `network_id`, `network_name`, a validator filter, contracts, or "
                      "a job that "
                      "was given.",
                      [](const Setting& r) { return r.first; }},
                     {"value", "Its value.", [](const Setting& r) { return r.second; }},
                 }) {
    changes.is_log = reorgs.is_log = true;
}

Span StateTables::read_span(Stage stage, const StoredRow& row) const {
    const bool is_load = stage == Stage::load;
    Span span{{std::string(is_load ? row.text("loader_name") : loader_of_owner(row.text("raw_table_name"))),
               stage,
               {row.number(start_column), row.number(end_column) + 1}},
              {hash_or_zero(row, "parent_hash"), hash_or_zero(row, "last_hash"),
               hash_or_zero(row, "parent_payload_hash"), hash_or_zero(row, "last_payload_hash")},
              std::string(row.text("worker_id")),
              row.time(is_load ? "created_at" : "processed_at"),
              row.time(is_load ? "updated_at" : "processed_at")};
    read_run_state(span, row);
    return span;
}

Run StateTables::read_run(const StoredRow& row) const {
    Run run{std::string(row.text("loader_name")),
            named(row.text("stage"), {Stage::load, Stage::transform, Stage::plan, Stage::link}),
            {row.number(start_column), row.number(end_column) + 1}};
    read_run_state(run, row);
    return run;
}

Checkpoint StateTables::read_checkpoint(const StoredRow& row) const {
    return {std::string(row.text("loader_name")), row.number(start_column), row.number(next_to_load_column),
            row.number(next_column),
            row.is_null(finalized_column) ? std::nullopt : std::optional(row.number(finalized_column))};
}

Change StateTables::read_change(const StoredRow& row) const {
    return {row.number("change_id"),
            std::string(row.text("loader_name")),
            named(row.text("stage"), {Stage::load, Stage::transform}),
            named(row.text("kind"),
                  {ChangeKind::appended, ChangeKind::replaced, ChangeKind::rolled_back, ChangeKind::expired}),
            {row.number(start_column), row.number(end_column) + 1},
            row.time("changed_at")};
}

Reorg StateTables::read_reorg(const StoredRow& row) const {
    return {row.number("reorg_id"),
            std::string(row.text("loader_name")),
            {row.number(start_column), row.number(end_column) + 1},
            row.is_null("ancestor_hash") ? std::nullopt : std::optional(row.hash("ancestor_hash")),
            row.hash("old_head_hash"),
            row.hash("new_head_hash"),
            row.time("detected_at")};
}

const StateTables& state_tables(Layer layer) {
    static const std::array tables{StateTables(Layer::consensus), StateTables(Layer::execution)};
    return tables.at(std::to_underlying(layer));
}

std::string span_owner(std::string_view loader, Stage stage) {
    return std::string(stage == Stage::transform ? raw_prefix : "").append(loader);
}

std::string_view loader_of_owner(std::string_view raw_table_name) {
    return raw_table_name.substr(raw_table_name.starts_with(raw_prefix) ? raw_prefix.size() : 0);
}

Setting read_setting(const StoredRow& row) {
    return Setting(row.text("name"), row.text("value"));
}

std::vector<Setting> missing_settings(const std::vector<Setting>& present, std::vector<Setting> wanted) {
    std::erase_if(
        wanted, [&](const Setting& setting) { return std::ranges::contains(present, setting.first, &Setting::first); });
    return wanted;
}

}  // namespace chainkeep
