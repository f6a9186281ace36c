#include "export/subject.hpp"

#include <fmt/ranges.h>

#include "catalogue/loaders.hpp"

namespace chainkeep::exporting {
namespace {

struct StoredLayer {
    StoreReader* store;
    std::shared_ptr<api::CurrentCatalogue> catalogue;
};

std::optional<Subject> find_in(const StoredLayer& layer, std::string_view name) {
    const auto catalogue = layer.catalogue->get();
    if (!catalogue) return std::nullopt;
    for (const Loader* loader : catalogue->loaders()) {
        for (const Table* table : loader->info().tables()) {
            if (table->name == name) return Subject{*layer.store, layer.catalogue, std::string(loader->name()), *table};
        }
    }
    for (const Table* table : documented_tables(layer.store->layer())) {
        if (table->name == name) return Subject{*layer.store, layer.catalogue, "", *table};
    }
    return std::nullopt;
}

std::string event_table_hint(const std::vector<StoredLayer>& stored) {
    std::vector<std::string> names;
    for (const StoredLayer& layer : stored) {
        const StoredTables tables(*layer.store);
        names.append_range(tables.all | std::views::drop(tables_of(layer.store->layer()).size()) |
                           std::views::transform(&Table::name));
    }
    return names.empty() ? "" : fmt::format(", and its contracts have {}", fmt::join(names, ", "));
}

Subject find_subject(const std::vector<StoredLayer>& stored, const std::string& given) {
    const std::string name = to_lower(given);
    std::vector<Subject> found;
    for (const Layer layer : layers) {
        const std::string prefix = fmt::format("{}.", name_of(layer));
        const bool is_named = name.starts_with(prefix);
        const auto known = std::ranges::find(stored, layer, [](const StoredLayer& of) { return of.store->layer(); });
        if (known == stored.end()) {
            if (is_named) throw Error("the store has no {} layer; chainkeep sync makes one", name_of(layer));
        } else if (auto subject = find_in(*known, std::string_view(name).substr(is_named ? prefix.size() : 0))) {
            found.push_back(std::move(*subject));
        }
    }
    if (found.empty())
        throw UsageError("the store has no table '{}'; chainkeep schema lists the built-in ones{}", excerpt(given),
                         event_table_hint(stored));
    if (found.size() > 1)
        throw UsageError("both layers have a table {}; write {} or {}", name, found[0].name(), found[1].name());
    return std::move(found.front());
}

Table with_columns(const Subject& subject, const std::vector<std::string>& names) {
    Table output = subject.table;
    if (!names.empty()) output.columns.clear();
    for (const std::string& name : names) {
        const auto column = std::ranges::find(subject.table.columns, to_lower(name), &Column::name);
        if (column == subject.table.columns.end())
            throw UsageError("{} has no column '{}'; it has {}", subject.name(), excerpt(name),
                             fmt::join(subject.table.columns | std::views::transform(&Column::name), ", "));
        if (std::ranges::contains(output.columns, column->name, &Column::name))
            throw UsageError("--columns names {} twice", column->name);
        output.columns.push_back(*column);
    }
    // Parquet's writer would hold a Bloom filter for each row group until the file ends.
    output.lookups.clear();
    output.local_lookups.clear();
    return output;
}

}  // namespace

Table Subject::input() const {
    Table read = table;
    std::erase_if(read.columns, [&](const Column& column) {
        return !std::ranges::contains(table.key, column.name) &&
               !std::ranges::contains(output.columns, column.name, &Column::name);
    });
    return read;
}

std::vector<Subject> find_subjects(const std::vector<StoreReader*>& stores, const std::vector<std::string>& names,
                                   const std::vector<std::string>& columns) {
    std::vector<StoredLayer> stored;
    stored.reserve(stores.size());
    for (StoreReader* store : stores) stored.emplace_back(store, std::make_shared<api::CurrentCatalogue>(*store));
    std::vector<Subject> subjects;
    for (const std::string& name : names) {
        Subject subject = find_subject(stored, name);
        if (std::ranges::contains(subjects, subject.name(), &Subject::name))
            throw UsageError("{} is named twice", subject.name());
        subject.output = with_columns(subject, columns);
        subjects.push_back(std::move(subject));
    }
    return subjects;
}

}  // namespace chainkeep::exporting
