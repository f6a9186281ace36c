#pragma once

#include <mutex>

#include "execution/events/matcher.hpp"
#include "table/loader.hpp"

namespace chainkeep::execution {

/// Its built-in tables, which every store has.
const LoaderInfo& events_info();

/// The entry of `store_info` that has the definitions with this number. They count from 1.
std::string definitions_name(size_t number);

/// Another process has given the store newer definitions, whose tables this one does not know.
struct ContractsChanged : Error {
    ContractsChanged() : Error("another command has changed the store's contracts; run this one again") {}
};

/// Asks for every block to come from checked receipts.
inline constexpr std::string_view strict_option = "strict";
bool is_strict(const LoaderOptions& options);

/// Loads the logs that a store's contracts want, and decodes them by the newest definitions.
class EventsLoader : public ChainLoader {
  public:
    /// All the definitions that the store has had, oldest first.
    explicit EventsLoader(std::vector<Definitions> history);

    size_t definitions_number() const { return history_.size() - 1; }
    const Definitions& definitions() const { return history_.back(); }
    /// Those that a range with these options was stored with. Throws ContractsChanged.
    const Definitions& definitions_of(const LoaderOptions& options) const;
    const Matcher& matcher() const { return matcher_; }

    const LoaderInfo& info() const override { return info_; }
    uint64_t piece_size(const LoaderOptions& /*options*/, uint64_t chunk_size) const override {
        return 10 * chunk_size;
    }
    Position sequential_from() const override { return definitions().first_factory_block(); }

    LoaderOptions options_at(Stage stage, const LoaderOptions& wanted) const override;
    bool covers(const LoaderOptions& stored, const LoaderOptions& wanted) const override;
    LoaderOptions unite(LoaderOptions one, const LoaderOptions& other) const override;
    RangeSet outgrown(const Run& run) const override { return outgrown_for(run, {}); }
    RangeSet derived(const Table& table, const Coverage& coverage) const override;
    std::optional<std::string> describe_gap(Range gap, const LoaderOptions& options) const override;

    std::unique_ptr<Record> restore(const StoredRow& raw) const override;

  private:
    RangeSet outgrown_for(const Run& run, const std::string& table) const;

    /// The first has no contracts.
    std::vector<Definitions> history_;
    Matcher matcher_;
    LoaderInfo info_;
    mutable std::mutex mutex_;
    mutable std::map<std::tuple<size_t, Stage, std::string>, RangeSet> outgrown_;
};

/// The wanted logs of one block, which has its time.
class EventsRecord : public Record {
  public:
    EventsRecord(const EventsLoader& loader, BlockLogs logs) : block(std::move(logs)), loader_(loader) {}

    Link link() const override { return {block.number, block.hash}; }
    void add_rows(Batch& batch, const Scope& scope) override;

    BlockLogs block;

  private:
    const EventsLoader& loader_;
};

}  // namespace chainkeep::execution
