#include "store/parquet/merge_plan.hpp"

#include <ranges>

namespace chainkeep {
namespace {

constexpr uint64_t readable_file_bytes = 1 << 20;

/// What becomes of files of one generation that are too few to fill a final one. Nothing if they wait for more.
std::optional<Generation> generation_of_rest(Generation inputs, Packing why) {
    if (why.rows == Packing::Rows::all) return Generation::final;
    if (inputs != Generation::fresh) return std::nullopt;
    if (why.rows == Packing::Rows::head) return Generation::gathered;
    return why.when == Packing::When::now ? std::optional(Generation::final) : std::nullopt;
}

}  // namespace

std::vector<Merge> plan_merges(const std::vector<ListedFile>& files, const std::function<uint64_t(Range)>& size_of,
                               Packing why) {
    const bool takes_all = why.rows == Packing::Rows::all;
    const auto are_alike = [&](const ListedFile& one, const ListedFile& next) {
        return takes_all || one.generation == next.generation;
    };
    std::vector<Merge> merges;
    Merge open;
    const auto close = [&](std::optional<Generation> generation) {
        open.generation = generation.value_or(Generation{});
        if (generation && !open.inputs.empty()) merges.push_back(open);
        open = {};
    };
    for (const auto& alike : files | std::views::chunk_by(are_alike)) {
        const Generation generation = alike.front().generation;
        if (generation == Generation::final && !takes_all) continue;
        const auto of_rest = generation_of_rest(generation, why);
        for (const ListedFile& file : alike) {
            const uint64_t bytes = size_of(file.range);
            const bool is_large = bytes >= final_file_bytes / 2;
            if (is_large) close(Generation::final);
            open.inputs.push_back(file.range);
            open.bytes += bytes;
            // An hour at the head may be more files than that, and is still far too few rows.
            const bool has_enough = open.inputs.size() >= most_files_merged && of_rest != Generation::gathered;
            if (is_large || has_enough || open.bytes >= final_file_bytes) close(Generation::final);
        }
        // The last few files of a backfill are not worth copying if they are large enough to be read well.
        if (why.rows == Packing::Rows::history && of_rest && open.bytes >= open.inputs.size() * readable_file_bytes) {
            for (const Range input : std::exchange(open, {}).inputs) merges.push_back({{input}, 0, Generation::final});
        }
        close(of_rest);
    }
    return merges;
}

}  // namespace chainkeep
