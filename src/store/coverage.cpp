#include "store/coverage.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include <unistd.h>

namespace chainkeep {

std::string_view name_of(Stage stage) {
    return stage == Stage::load ? "load" : "transform";
}

std::string_view name_of(Status status) {
    return std::array{"completed", "failed", "unavailable"}.at(std::to_underlying(status));
}

std::string_view name_of(ChangeKind kind) {
    return std::array{"appended", "replaced", "rolled_back"}.at(std::to_underlying(kind));
}

const std::string& worker_id() {
    static const std::string id = [] {
        std::array<char, 256> host{};
        gethostname(host.data(), host.size() - 1);
        return fmt::format("{}:{}", host.data(), getpid());
    }();
    return id;
}

std::optional<Checkpoint> checkpoint_of(std::string_view loader, std::vector<Checkpoint> checkpoints) {
    const auto found = std::ranges::find(checkpoints, loader, &Checkpoint::loader);
    return found == checkpoints.end() ? std::nullopt : std::optional(std::move(*found));
}

Tables Commit::tables() const {
    if (replaces == Replaces::nothing) return {};
    return replaces == Replaces::all_rows ? loader->tables() : loader->derived;
}

Range Commit::written() const {
    Range hull = spans.empty() ? Range{} : spans.front().range;
    for (const Span& span : spans) hull = hull.hull(span.range);
    return hull;
}

std::vector<Span> completed_within(std::vector<Span> spans, Range range) {
    std::erase_if(spans,
                  [&](const Span& span) { return span.status != Status::completed || !span.range.overlaps(range); });
    std::ranges::sort(spans, {}, [](const Span& span) { return std::tuple(span.stage, span.range); });
    return spans;
}

std::vector<Span> loaded_within(const std::vector<Span>& spans, Range range) {
    std::vector<Span> loaded = completed_within(spans, range);
    std::erase_if(loaded, [](const Span& span) { return span.stage != Stage::load; });
    return loaded;
}

}  // namespace chainkeep
