#include "cli/output/logging.hpp"

#include <fmt/ranges.h>

#include "codec/json_writer.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

constexpr std::array needless_variables{"PARQUET_COMPRESSION",
                                        "PARQUET_ROWS_PER_FILE",
                                        "ELECTRA_START_SLOT",
                                        "FULU_START_SLOT",
                                        "TRANSFORM_CHUNKS_PER_BATCH",
                                        "TRANSFORM_CHUNKS_PER_FETCH",
                                        "TRANSFORM_MAX_CONCURRENT_WRITES"};

/// With the members that beacon-indexer's lines have.
std::string json_line(std::string_view level, std::string_view line) {
    return JsonObject()
        .add("timestamp", to_iso(Timestamp::now()))
        .add("level", level)
        .add("event", readable_text(as_bytes(line)))
        .text();
}

}  // namespace

void start_logging(const Options& options) {
    log::set_level(options.log_level);
    if (options.json_logs) log::set_format(json_line);
    std::vector<std::string_view> ignored;
    for (const char* name : needless_variables) {
        const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread so far
        if (value != nullptr && *value != '\0') ignored.emplace_back(name);
    }
    if (options.batch_size) ignored.emplace_back("--batch-size");
    if (!ignored.empty()) log::info("ignoring {}, which chainkeep has no use for", fmt::join(ignored, ", "));
}

}  // namespace chainkeep::cli
