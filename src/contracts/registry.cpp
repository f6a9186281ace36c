#include "contracts/registry.hpp"

namespace chainkeep {
namespace {

using execution::Definitions;

/// Oldest first.
std::vector<std::string> stored_texts(StoreReader& store) {
    auto settings = store.settings() | std::views::as_rvalue | std::ranges::to<std::map<std::string, std::string>>();
    std::vector<std::string> texts;
    while (auto next = settings.extract(execution::definitions_name(texts.size() + 1)))
        texts.push_back(std::move(next.mapped()));
    return texts;
}

Definitions read_definitions(std::string_view text) {
    return within("the contracts in store_info", [&] { return Definitions::from_json(text); });
}

}  // namespace

size_t definitions_number(StoreReader& store) {
    return stored_texts(store).size();
}

std::shared_ptr<const execution::EventsLoader> stored_events_loader(StoreReader& store) {
    return std::make_shared<const execution::EventsLoader>(
        stored_texts(store) | std::views::transform(read_definitions) | std::ranges::to<std::vector>());
}

bool copy_definitions(StoreReader& from, Store& to) {
    const std::vector<std::string> theirs = stored_texts(from);
    const std::vector<std::string> ours = stored_texts(to);
    if (!std::ranges::equal(ours, theirs | std::views::take(ours.size()))) return false;
    // Settings are there for good, so none is added that cannot be read.
    stored_events_loader(from);
    for (size_t i = ours.size(); i < theirs.size(); ++i)
        to.add_settings({{execution::definitions_name(i + 1), theirs[i]}});
    to.create(stored_events_loader(to)->info().tables(), {});
    return stored_texts(to) == theirs;
}

void amend_definitions(Store& store, const std::function<void(Definitions&)>& amend) {
    for (std::vector<std::string> texts = stored_texts(store);;) {
        const Definitions newest = texts.empty() ? Definitions() : read_definitions(texts.back());
        Definitions amended = newest;
        amend(amended);
        if (amended == newest) break;
        const size_t place = texts.size();
        store.add_settings({{execution::definitions_name(place + 1), amended.to_json()}});
        texts = stored_texts(store);
        if (texts.at(place) == amended.to_json()) break;
    }
    // Only now is it settled which columns a table of that name has.
    store.create(stored_events_loader(store)->info().tables(), {});
}

}  // namespace chainkeep
