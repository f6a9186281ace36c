#include "execution/abi/decoder.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "execution/abi/columns.hpp"
#include "execution/abi/values.hpp"

namespace chainkeep::execution::abi {

Decoder::Decoder(Event event, const std::vector<std::string>& taken) : event_(std::move(event)) {
    check_event(event_);
    ColumnList list(taken);
    for (const Parameter& parameter : event_.parameters) {
        Argument argument{.layout = layout_of(parameter), .first_column = list.columns().size()};
        if (parameter.indexed) {
            argument.topic = topic_count_++;
        } else {
            argument.place = least_data_;
            least_data_ += argument.layout.head_size;
        }
        if (parameter.indexed && !argument.layout.is_word()) {
            argument.layout = {.kind = Kind::fixed_bytes, .size = sizeof(Hash)};
            list.add_hash(parameter, arguments_.size());
        } else {
            list.add(parameter, arguments_.size());
        }
        arguments_.push_back(std::move(argument));
    }
    columns_ = list.columns();
}

std::vector<std::string> Decoder::indexed_columns() const {
    std::vector<std::string> names;
    for (const Argument& argument : arguments_) {
        if (argument.topic > 0) names.push_back(columns_[argument.first_column].name);
    }
    return names;
}

std::optional<std::string> Decoder::misfit(Encoded log) const {
    if (log.topics.size() != topic_count_)
        return fmt::format("the log has {} topic{}, and the event has {}", log.topics.size(),
                           log.topics.size() == 1 ? "" : "s", topic_count_);
    if (log.data.size() < least_data_)
        return fmt::format("the log has {} bytes of data, and the event needs {}", log.data.size(), least_data_);
    ValueChecker checker(log.data.size());
    for (size_t i = 0; i < arguments_.size(); ++i) {
        const Argument& argument = arguments_[i];
        const std::string_view fault =
            argument.topic > 0 ? ValueChecker::check_word(argument.layout, log.topics[argument.topic].data())
                               : checker.check(argument.layout, log.data, argument.place);
        if (!fault.empty()) return fmt::format("argument {}: {}", label_of(event_.parameters[i], i), fault);
    }
    return std::nullopt;
}

void Decoder::append(Encoded log, std::span<Cells> cells) const {
    for (const Argument& argument : arguments_)
        append_value(argument.layout, argument.frame(log), argument.place, &cells[argument.first_column]);
}

Address Decoder::address_at(Encoded log, size_t parameter) const {
    const Argument& argument = arguments_.at(parameter);
    Address address;
    std::ranges::copy(argument.frame(log).subspan(argument.place, word_size).last(address.size()), address.begin());
    return address;
}

}  // namespace chainkeep::execution::abi
