#pragma once

#include <span>

#include "execution/abi/event.hpp"
#include "table/rows.hpp"

namespace chainkeep::execution::abi {

/// What an event's arguments are encoded in. The first topic is the event's own.
struct Encoded {
    std::span<const Hash> topics;
    ByteView data;
};

/// Turns the logs of one event into cells. Any number of threads may use it.
class Decoder {
  public:
    /// No column gets a name that is `taken`.
    Decoder(Event event, const std::vector<std::string>& taken);

    const Event& event() const { return event_; }
    const std::vector<Column>& columns() const { return columns_; }
    /// The columns of the indexed arguments.
    std::vector<std::string> indexed_columns() const;

    /// Why the log does not have the event's layout. Nothing if it has.
    std::optional<std::string> misfit(Encoded log) const;
    /// Adds a cell to each column, for a log that fits.
    void append(Encoded log, std::span<Cells> cells) const;
    /// The value of a parameter of type `address`, in a log that fits.
    Address address_at(Encoded log, size_t parameter) const;

  private:
    Event event_;
    std::vector<Column> columns_;
};

/// As in `sqrt_price_x96` for `sqrtPriceX96`: only lowercase letters, digits and underscores.
std::string snake_case(std::string_view name);

}  // namespace chainkeep::execution::abi
