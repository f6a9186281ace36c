#include "cli/output/income_output.hpp"

#include <fmt/ranges.h>

#include "codec/json_writer.hpp"
#include "consensus/books/calendar.hpp"
#include "table/csv.hpp"

namespace chainkeep::cli {
namespace {

using consensus::wei_a_gwei;
using staking::Income;
using staking::Wei;

/// What a network's two layers count in.
struct Units {
    explicit Units(const consensus::ChainSpec& spec) {
        const auto preset = spec.values().find("PRESET_BASE");
        if (preset != spec.values().end() && preset->second == "gnosis") {
            // Its beacon chain counts in mGNO, of which 32 make one GNO.
            staked = "GNO";
            paid = "xDAI";
            gwei_a_coin = 32 * wei_a_gwei;
        }
        constexpr double ms_a_year = 365.0 * consensus::day_seconds * 1000;
        epochs_a_year = ms_a_year / static_cast<double>(spec.slot_duration_ms() * spec.slots_per_epoch());
    }

    /// The year's income as a percentage of the stake. What is paid in another coin is left out.
    std::optional<std::string> apr_of(const Income& income) const {
        if (income.staked_gwei_epochs == 0 || (staked == paid && !income.execution_income)) return std::nullopt;
        const Wei wei = income.consensus_income * wei_a_gwei + (staked == paid ? *income.execution_income : 0);
        const double an_epoch = static_cast<double>(wei) / static_cast<double>(income.staked_gwei_epochs * wei_a_gwei);
        return fmt::format("{:.2f}", 100 * an_epoch * epochs_a_year);
    }

    std::string_view staked = "ETH";
    std::string_view paid = "ETH";
    Wei gwei_a_coin = wei_a_gwei;
    double epochs_a_year = 0;
};

struct Cell {
    /// An amount is a number in CSV, and a string in JSON, where it would else be rounded.
    enum class Kind : uint8_t { text, amount, number };

    std::string_view column;
    Kind kind{};
    std::optional<std::string> value;
};
using Line = std::vector<Cell>;
using enum Cell::Kind;

Line line_of(Line names, const Income& income, const Units& units) {
    const auto staked = [&](std::string_view column, int64_t gwei) {
        return Cell{column, amount, exact_decimal(gwei, units.gwei_a_coin)};
    };
    const auto count = [](std::string_view column, uint64_t value) {
        return Cell{column, number, std::to_string(value)};
    };
    const auto paid =
        income.execution_income.transform([](Wei wei) { return exact_decimal(wei, wei_a_gwei * wei_a_gwei); });
    names.insert(names.end(), {count("validators", income.validators),
                               staked("consensus_income", income.consensus_income),
                               {"execution_income", amount, paid},
                               {"apr_percent", number, units.apr_of(income)},
                               staked("opening_balance", income.opening_balance),
                               staked("deposits", income.deposits),
                               staked("consolidations", income.consolidations),
                               staked("withdrawals", income.withdrawals),
                               staked("unexplained", income.unexplained),
                               staked("closing_balance", income.closing_balance),
                               count("missed_attestations", income.missed_attestations),
                               count("missed_proposals", income.missed_proposals),
                               count("missed_sync_duties", income.missed_sync_duties)});
    return names;
}

/// The columns that name a row, with no values.
Line names_of(Options::Grouping by) {
    if (by == Options::Grouping::validator) return {{"validator_index", number}, {"label", text}};
    return {{by == Options::Grouping::day ? "day" : "label", text}};
}

std::vector<Line> lines_of(const staking::Statement& statement, Options::Grouping by, const Units& units) {
    std::vector<Line> lines;
    const auto add = [&](std::initializer_list<std::string> values, const Income& income) {
        Line names = names_of(by);
        for (auto [cell, value] : std::views::zip(names, values)) cell.value = value;
        lines.push_back(line_of(std::move(names), income, units));
    };
    if (by == Options::Grouping::day) {
        for (const auto& [midnight, income] : statement.by_day) add({to_date(midnight)}, income);
        return lines;
    }
    std::map<std::string, Income> by_label;
    for (const auto& [index, income] : statement.by_validator) {
        const std::string label = statement.labels.contains(index) ? statement.labels.at(index).label : "";
        by == Options::Grouping::label ? by_label[label].add(income) : add({std::to_string(index), label}, income);
    }
    for (const auto& [label, income] : by_label) add({label}, income);
    return lines;
}

JsonObject json_of(const Line& line) {
    JsonObject json;
    for (const auto& [column, kind, value] : line)
        kind == number&& value ? json.add(column, JsonText{*value}) : json.add(column, value);
    return json;
}

void print_csv(const std::vector<Line>& lines, const Line& total) {
    fmt::print("{}\r\n", fmt::join(total | std::views::transform(&Cell::column), ","));
    for (const Line& line : lines) {
        std::string out;
        for (const Cell& cell : line) {
            if (&cell != &line.front()) out += ',';
            cell.kind == text ? append_csv_text(cell.value.value_or(""), out) : void(out += cell.value.value_or(""));
        }
        fmt::print("{}\r\n", out);
    }
}

/// The digits after the point, and the point.
size_t fraction_size(std::string_view digits) {
    return digits.size() - std::min(digits.find('.'), digits.size());
}

/// Numbers are lined up at their points.
void print_table(const std::vector<Line>& lines) {
    std::vector<std::string> out(lines.size() + 1);
    for (const auto& [place, header] : std::views::enumerate(lines.front())) {
        std::vector<std::string> column;
        column.reserve(lines.size() + 1);
        for (const Line& line : lines) column.push_back(line[place].value.value_or("unknown"));
        const size_t fraction =
            header.kind == text ? 0 : std::ranges::max(column | std::views::transform(fraction_size));
        for (std::string& cell : column) {
            if (header.kind == text) {
                cell = excerpt(cell);
            } else {
                cell.append(fraction - fraction_size(cell), ' ');
            }
        }
        column.emplace(column.begin(), header.column);
        const size_t width = std::ranges::max(column | std::views::transform(&std::string::size));
        for (auto [row, cell] : std::views::zip(out, column))
            row += header.kind == text ? fmt::format("{:<{}}  ", cell, width) : fmt::format("{:>{}}  ", cell, width);
    }
    for (const std::string& row : out) fmt::print("{}\n", trim_end(row));
}

}  // namespace

std::string exact_decimal(Wei units, Wei divisor) {
    constexpr int base = 10;
    const Wei size = units < 0 ? -units : units;
    std::string digits = fmt::format("{}{}{}", units < 0 ? "-" : "", size / divisor, size % divisor != 0 ? "." : "");
    for (Wei rest = size % divisor; rest != 0; rest = rest * base % divisor)
        digits += static_cast<char>('0' + rest * base / divisor);
    return digits;
}

void print_income(const staking::Statement& statement, Period period, const consensus::ChainSpec& spec, bool is_whole,
                  const Options& options) {
    const Units units(spec);
    std::vector<Line> lines = lines_of(statement, options.by, units);
    Income sum;
    for (const Income& income : statement.by_validator | std::views::values) sum.add(income);
    Line total = line_of(names_of(options.by), sum, units);
    if (options.format == Options::Format::csv) return print_csv(lines, total);
    if (options.format == Options::Format::json) {
        const JsonObject json = JsonObject()
                                    .add("network", spec.network_name())
                                    .add("since", to_date(period.since))
                                    .add("until", to_date(period.until))
                                    .add("whole", is_whole)
                                    .add("consensus_unit", units.staked)
                                    .add("execution_unit", units.paid)
                                    .add("rows", lines | std::views::transform(json_of))
                                    .add("total", json_of(line_of({}, sum, units)));
        return fmt::print("{}\n", json.text());
    }
    if (lines.empty()) return;
    fmt::print("Income on {} from {} to {}, in {}{}\n\n", spec.network_name(), to_date(period.since),
               to_date({period.until.unix_seconds - consensus::day_seconds}), units.staked,
               units.staked == units.paid ? "" : fmt::format("; execution income is in {}", units.paid));
    for (Cell& name : total | std::views::take(names_of(options.by).size()))
        name.value = &name == &total.front() ? "total" : "";
    lines.push_back(std::move(total));
    print_table(lines);
}

}  // namespace chainkeep::cli
