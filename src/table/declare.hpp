#pragma once

#include <functional>
#include <initializer_list>
#include <utility>

#include "table/cell.hpp"

namespace chainkeep {

/// A column, with the way to get its value from a `Row`. The getter's return type sets the column's:
///
///     {"amount", "Gwei deposited.", [](Row row) { return row.item.amount; }}
///
/// A Uint256 is an amount, and brings a second column, `<name>_float`, for arithmetic.
template <class Row>
struct Field {
    using Add = void (*)(Cells&, const Row&);

    template <class Get, class Value = std::invoke_result_t<Get, const Row&>>
    Field(std::string_view name, std::string_view meaning, Get /*get*/)
        : name(name), meaning(meaning), type(Cell<Value>::type), nullable(requires {
              Cell<Value>::nullable;
          }), add([](Cells& cells, const Row& row) { Cell<Value>::add(cells, Get{}(row)); }) {
        if constexpr (std::is_same_v<Value, Uint256>) {
            add_float = [](Cells& cells, const Row& row) { Cell<double>::add(cells, Get{}(row).to_double()); };
        } else if constexpr (std::is_same_v<Value, std::optional<Uint256>>) {
            add_float = [](Cells& cells, const Row& row) {
                Cell<std::optional<double>>::add(cells, Get{}(row).transform(&Uint256::to_double));
            };
        }
    }

    std::string_view name;
    std::string_view meaning;
    Type type;
    bool nullable;
    Add add;
    Add add_float = nullptr;
};

template <class Row>
using Fields = std::initializer_list<Field<Row>>;

/// A table whose rows are made from values of type `Row`.
template <class Row>
class TableOf : public Table {
  public:
    using RowType = Row;

    TableOf(std::string_view table_name, std::string_view table_meaning, std::vector<std::string> table_key,
            Fields<Row> fields)
        : Table{std::string(table_name), std::string(table_meaning), std::move(table_key)} {
        add_fields(fields);
    }

    void add_fields(Fields<Row> fields, std::string_view name_prefix = "") {
        for (const Field<Row>& field : fields) {
            const std::string column = std::string(name_prefix).append(field.name);
            add_column({column, field.type, field.nullable, std::string(field.meaning)}, field.add);
            if (field.add_float == nullptr) continue;
            add_column({column + "_float", Type::float64, field.nullable, "The same, rounded."}, field.add_float);
        }
    }

    void append(Rows& rows, const Row& row) const {
        for (size_t i = 0; i < adders_.size(); ++i) adders_[i](rows.columns[i], row);
        ++rows.count;
    }

    Rows rows_of(const auto& values) const {
        Rows rows(*this);
        for (const Row& row : values) append(rows, row);
        return rows;
    }

  private:
    void add_column(Column column, Field<Row>::Add add) {
        columns.push_back(std::move(column));
        adders_.push_back(add);
    }

    std::vector<typename Field<Row>::Add> adders_;
};

}  // namespace chainkeep
