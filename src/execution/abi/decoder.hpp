#pragma once

#include <span>

#include "execution/abi/layout.hpp"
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
    /// The columns of the indexed arguments: one for each, in order.
    std::vector<std::string> indexed_columns() const;
    /// A parameter's first column.
    const Column& column_of(size_t parameter) const { return columns_[arguments_.at(parameter).first_column]; }

    /// Why the log does not have the event's layout. Nothing if it has.
    std::optional<std::string> misfit(Encoded log) const;
    /// Adds a cell to each column, for a log that fits.
    void append(Encoded log, std::span<Cells> cells) const;
    /// The value of a parameter of type `address`, in a log that fits.
    Address address_at(Encoded log, size_t parameter) const;

  private:
    /// Where one parameter's value is in a log, and in a row.
    struct Argument {
        Layout layout;
        /// 0 if it is in the data, at `place`.
        size_t topic = 0;
        size_t place = 0;
        size_t first_column = 0;

        ByteView frame(Encoded log) const { return topic > 0 ? ByteView(log.topics[topic]) : log.data; }
    };

    Event event_;
    std::vector<Column> columns_;
    std::vector<Argument> arguments_;
    size_t topic_count_ = 1;
    size_t least_data_ = 0;
};

/// As in `sqrt_price_x96` for `sqrtPriceX96`: only lowercase letters, digits and underscores.
std::string snake_case(std::string_view name);

}  // namespace chainkeep::execution::abi
