#pragma once

#include <deque>

#include "execution/events/definitions.hpp"
#include "execution/events/tables.hpp"

namespace chainkeep::execution {

/// Holds logs against definitions, and makes their rows. Any number of threads may use it.
class Matcher {
  public:
    /// `definitions` must outlive it.
    explicit Matcher(const Definitions& definitions);
    Matcher(const Matcher&) = delete;
    Matcher& operator=(const Matcher&) = delete;

    const std::deque<EventTable>& tables() const { return tables_; }

    bool wants(Position block, const EventLog& log) const;
    /// Visits the children that a log announces.
    void visit_children(const BlockLogs& block, const EventLog& log,
                        const std::function<void(const Child&)>& visit) const;
    /// Adds a row to each table that the log fits. For a contract none of whose events it fits, it is undecoded.
    void add_rows(const BlockLogs& block, const EventLog& log, Batch& batch) const;

  private:
    /// One event of one contract, and the watches that want it.
    struct Target {
        std::string_view contract;
        abi::Decoder decoder;
        /// Null for a factory's event.
        const EventTable* table = nullptr;
        size_t child_parameter = 0;
        std::vector<std::pair<const Watch*, const TopicFilter*>> watches;

        bool wants(Position block, const EventLog& log) const;
    };
    /// Those with the log's first topic, in the order of their contracts' names.
    std::span<const Target> targets_of(const EventLog& log) const;
    static void add_rows_of_contract(std::span<const Target> targets, const BlockLogs& block, const EventLog& log,
                                     Batch& batch);

    std::deque<EventTable> tables_;
    std::map<Hash, std::vector<Target>> targets_;
};

}  // namespace chainkeep::execution
