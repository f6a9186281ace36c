#include "cli/settings/validator_file.hpp"

#include <ranges>

#include "cli/settings/sheet.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

enum class Field : uint8_t { index, pubkey, address, label, fee_recipient };

/// In lower case, and with letters alone.
const std::map<std::string, Field, std::less<>> column_names{
    {"index", Field::index},
    {"validatorindex", Field::index},
    {"pubkey", Field::pubkey},
    {"publickey", Field::pubkey},
    {"validatorpubkey", Field::pubkey},
    {"validatorpublickey", Field::pubkey},
    {"withdrawaladdress", Field::address},
    {"label", Field::label},
    {"feerecipient", Field::fee_recipient},
};

constexpr size_t most_title_rows = 20;
constexpr size_t longest_label = 200;

/// The columns of a row, if it is taken as the header.
using Columns = std::multimap<Field, size_t>;

Columns columns_of(const SheetRow& row) {
    Columns columns;
    // That is a comment of a plain list. A column may be headed `#` alone.
    if (row.cells.front().starts_with('#') && row.cells.front() != "#") return columns;
    for (const auto& [place, cell] : std::views::enumerate(row.cells)) {
        std::string name = to_lower(cell);
        std::erase_if(name, [](char letter) { return letter < 'a' || letter > 'z'; });
        if (const auto known = column_names.find(name); known != column_names.end())
            columns.emplace(known->second, place);
    }
    return columns.contains(Field::index) || columns.contains(Field::pubkey) || columns.contains(Field::address)
               ? columns
               : Columns();
}

struct Sheet {
    Columns columns;
    /// From the header on.
    std::vector<SheetRow> rows;
};

/// The header is the row that names the most columns, with whichever separator.
Sheet find_header(std::string_view text) {
    Sheet best;
    for (const char separator : {',', ';', '\t', '|'}) {
        const std::vector<SheetRow> rows = read_sheet(text, separator);
        for (auto row = rows.begin(); row != rows.end() && std::cmp_less(row - rows.begin(), most_title_rows); ++row) {
            if (Columns columns = columns_of(*row); columns.size() > best.columns.size())
                best = {std::move(columns), {row, rows.end()}};
        }
    }
    return best;
}

template <size_t Size>
FixedBytes<Size> parse_bytes(std::string_view cell) {
    const std::string digits = to_lower(cell);
    return from_hex<Size>(digits.starts_with("0x") ? digits : "0x" + digits);
}

uint64_t parse_index(std::string_view cell) {
    // A column with an empty cell is saved as decimals by some programs.
    if (cell.ends_with(".0")) cell.remove_suffix(2);
    const uint64_t index = parse_uint64(cell);
    if (index >= no_end) throw BadData("too large");
    return index;
}

std::string parse_label(std::string_view cell) {
    if (cell.size() > longest_label || readable_text(as_bytes(cell)) != cell) throw BadData("no label");
    std::string label(cell);
    std::ranges::replace_if(label, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
    return label;
}

ValidatorEntry entry_of(const SheetRow& row, const Columns& columns, std::string place) {
    const auto read = [&](Field field, auto parse, std::string_view expected) -> std::optional<decltype(parse(""))> {
        const auto column = columns.find(field);
        if (column == columns.end() || column->second >= row.cells.size() || row.cells[column->second].empty())
            return std::nullopt;
        try {
            return parse(row.cells[column->second]);
        } catch (const BadData&) {
            throw UsageError("'{}' on {} is not {}", excerpt(row.cells[column->second]), place, expected);
        }
    };
    ValidatorEntry entry{
        .index = read(Field::index, parse_index, "an index; it must be digits alone, with no thousands separator"),
        .pubkey =
            read(Field::pubkey, parse_bytes<48>, "a key of 96 hex digits; in a spreadsheet, keep that column as text"),
        .label = read(Field::label, parse_label, "a label of at most 200 bytes of UTF-8; save the file as CSV UTF-8")
                     .value_or(""),
        .fee_recipient = read(Field::fee_recipient, parse_bytes<20>, "an address of 40 hex digits")};
    // Beside an index or a key, the address only describes that one validator.
    if (!entry.index && !entry.pubkey)
        entry.address = read(Field::address, parse_bytes<20>, "an address of 40 hex digits");
    if (!entry.index && !entry.pubkey && !entry.address) throw UsageError("{} has no index and no key", place);
    entry.place = std::move(place);
    return entry;
}

void add_sheet(const Sheet& sheet, std::string_view path, ValidatorList& list) {
    const SheetRow& header = sheet.rows.front();
    for (const auto& [field, place] : sheet.columns) {
        if (const size_t first = sheet.columns.find(field)->second; first != place) {
            throw UsageError("{} has the columns '{}' and '{}', which mean the same; keep one", path,
                             excerpt(header.cells[first]), excerpt(header.cells[place]));
        }
    }
    for (const SheetRow& row : sheet.rows | std::views::drop(1)) {
        const std::string place = fmt::format("line {} of {}", row.line, path);
        if (row.is_cut) throw UsageError("a quote on {} is never closed", place);
        if (row.cells.front().starts_with("# ")) continue;
        if (!std::ranges::all_of(row.cells | std::views::drop(header.cells.size()), &std::string::empty))
            throw UsageError("{} has more cells than the header; put a cell that has the separator in quotes", place);
        const ValidatorEntry& entry = list.entries.emplace_back(entry_of(row, sheet.columns, place));
        if (entry.pubkey) {
            list.pubkeys.push_back(*entry.pubkey);
        } else if (entry.index) {
            list.indexes.add({*entry.index, *entry.index + 1});
        } else {
            list.addresses.push_back(*entry.address);
        }
    }
}

void add_deposit_data(std::string_view text, std::string_view path, ValidatorList& list) {
    try {
        const JsonDocument document(text);
        const Json root = document.root();
        for (const auto& [place, item] : std::views::enumerate(root.is_array() ? root.items() : just(root)))
            within(static_cast<size_t>(place), [&] { list.pubkeys.push_back(item.read("pubkey", parse_bytes<48>)); });
    } catch (const BadData& fault) {
        throw UsageError("{} is not deposit data, which is a JSON array of objects with a pubkey: {}", path,
                         fault.what());
    }
}

}  // namespace

void add_validator_file(std::string_view text, std::string_view path, ValidatorList& list) {
    if (const size_t first = text.find_first_not_of(" \t\r\n["); first != std::string_view::npos && text[first] == '{')
        return add_deposit_data(text, path, list);
    const Sheet sheet = find_header(text);
    sheet.rows.empty() ? list.add(text, path) : add_sheet(sheet, path, list);
}

}  // namespace chainkeep::cli
