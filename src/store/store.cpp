#include "store/store.hpp"

#include "store/parquet/parquet_store.hpp"

namespace chainkeep {

std::vector<Span> Store::spans(std::string_view loader, Range range) {
    std::vector<Span> found;
    visit_spans(range, [&](const Span& span) {
        if (span.loader == loader) found.push_back(span);
    });
    return found;
}

std::optional<Checkpoint> Store::checkpoint(std::string_view loader) {
    for (Checkpoint& candidate : checkpoints()) {
        if (candidate.loader == loader) return std::move(candidate);
    }
    return std::nullopt;
}

std::unique_ptr<Store> open_store(const std::string& location, Layer layer) {
    if (location.empty()) throw UsageError("--store is empty; give a folder");
    if (location.contains("://")) throw UsageError("--store takes a folder: this version stores only Parquet");
    return open_parquet_store(location, layer);
}

}  // namespace chainkeep
