#include "execution/events/children.hpp"

#include <algorithm>

namespace chainkeep::execution {

bool Children::add(std::string_view contract, const Address& address, Position block) {
    Position& first = made_[std::string(contract)].try_emplace(address, no_end).first->second;
    return std::exchange(first, std::min(first, block)) > block;
}

void Children::forget_from(Position block) {
    for (auto& made : made_ | std::views::values)
        std::erase_if(made, [&](const auto& child) { return child.second >= block; });
}

void Children::learn_from(BlockLogs& block, const Matcher& matcher) {
    for (bool has_news = true; std::exchange(has_news, false);) {
        mark(block);
        for (const EventLog& log : block.logs) {
            matcher.visit_children(block, log, [&](const Child& child) {
                has_news = add(child.contract, child.address, block.number) || has_news;
            });
        }
    }
}

void Children::mark(BlockLogs& block) const {
    for (EventLog& log : block.logs) {
        log.child_of.clear();
        for (const auto& [contract, made] : made_) {
            const auto child = made.find(log.address);
            if (child != made.end() && child->second <= block.number) log.child_of.push_back(contract);
        }
    }
}

size_t Children::count(std::string_view contract) const {
    const auto made = made_.find(contract);
    return made == made_.end() ? 0 : made->second.size();
}

std::vector<Address> Children::addresses(std::string_view contract) const {
    const auto made = made_.find(contract);
    if (made == made_.end()) return {};
    auto found = made->second | std::views::keys | std::ranges::to<std::vector>();
    std::ranges::sort(found);
    return found;
}

bool Children::has_more_than(const Children& others, Range range) const {
    return std::ranges::any_of(made_, [&](const auto& of_contract) {
        const auto had = others.made_.find(of_contract.first);
        return std::ranges::any_of(of_contract.second, [&](const auto& child) {
            return range.contains(child.second) && (had == others.made_.end() || !had->second.contains(child.first));
        });
    });
}

}  // namespace chainkeep::execution
