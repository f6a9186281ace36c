#pragma once

#include "execution/events/log.hpp"
#include "table/declare.hpp"

namespace chainkeep::execution {

/// A log, with its block, and the user's name for its contract.
struct PlacedEvent {
    const BlockLogs& block;
    const EventLog& log;
    std::string_view contract;
};

struct KeptBlock {
    const BlockLogs& block;
    std::string_view payload;
};

struct UndecodedLog : PlacedEvent {
    const abi::Event& event;
    std::string_view reason;
};

struct Child : PlacedEvent {
    Address address;
};

const TableOf<KeptBlock>& raw_events_table();
const TableOf<KeptBlock>& event_blocks_table();
const TableOf<UndecodedLog>& undecoded_logs_table();
const TableOf<Child>& contract_children_table();

/// What `raw_events` has to tell damage by.
std::string digest_of(const KeptBlock& kept);

abi::Decoder decoder_of(const abi::Event& event);

/// The table of one event of one contract.
class EventTable : public Table {
  public:
    using RowType = PlacedEvent;

    EventTable(std::string_view table_name, std::string_view contract, const abi::Event& event);

    /// The log must fit the event.
    void append(Rows& rows, const PlacedEvent& row) const;

  private:
    /// The columns before the arguments.
    TableOf<PlacedEvent> leading_;
    abi::Decoder decoder_;
};

}  // namespace chainkeep::execution
