// ABIs as users give them, and logs as any contract may emit them.

#include <set>

#include "checks.hpp"
#include "codec/json.hpp"
#include "codec/text.hpp"
#include "execution/abi/abi.hpp"
#include "execution/abi/decoder.hpp"
#include "execution/abi/values.hpp"

namespace chainkeep::fuzz {
namespace {

namespace abi = execution::abi;

void check_columns(const abi::Decoder& decoder) {
    std::set<std::string> names{"verified"};
    for (const Column& column : decoder.columns()) {
        require(names.insert(column.name).second && column.name.size() <= 63);
        require(column.name.at(0) >= 'a' &&
                column.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos);
    }
    require(decoder.columns().size() <= abi::limit::columns);
}

void check_cell(const Column& column, const Cells& cells) {
    require(cells.present.size() == (column.nullable ? 1 : 0));
    if (!is_text(column.type)) return require(cells.values.size() == (column.type == Type::boolean ? 1 : 8));
    require(cells.text_offsets.size() == 2 && cells.text(0) == cells.values);
    require(readable_text(as_bytes(cells.values)) == cells.values);
    if (column.meaning.ends_with("as JSON.")) require(JsonDocument(cells.text(0)).root().is_array());
}

/// `bytes` has as many topics as the event needs, and then the data.
bool check_log(const abi::Decoder& decoder, std::string_view bytes) {
    std::vector<Hash> topics{decoder.event().topic()};
    const size_t size = bytes.size();
    for (size_t left = decoder.indexed_columns().size(); left > 0 && bytes.size() >= sizeof(Hash); --left) {
        std::ranges::copy(bytes.substr(0, sizeof(Hash)), topics.emplace_back().begin());
        bytes.remove_prefix(sizeof(Hash));
    }
    const abi::Encoded log{topics, as_bytes(bytes)};
    if (decoder.misfit(log)) return false;

    std::vector<Cells> row(decoder.columns().size());
    decoder.append(log, row);
    size_t written = 0;
    for (size_t i = 0; i < row.size(); ++i) {
        check_cell(decoder.columns()[i], row[i]);
        written += row[i].values.size();
    }
    require(written <= abi::most_growth * size);
    return true;
}

}  // namespace

bool check_abi(std::string_view input) {
    const auto [text, log] = parts_of<2>(input);
    const auto read = attempt<UsageError>([&] { return abi::read_abi(text); });
    if (!read) return false;
    bool decoded = false;
    for (const abi::Event& event : read->events) {
        require(abi::parse_event(event.text()) == event);
        const abi::Decoder decoder(event, {"verified"});
        check_columns(decoder);
        decoded |= check_log(decoder, log);
    }
    return decoded;
}

}  // namespace chainkeep::fuzz
