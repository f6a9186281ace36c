#include "consensus/reply_reader.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "codec/text.hpp"

namespace chainkeep::consensus {
namespace {

constexpr size_t part_bytes = 1 << 20;
/// A hundred times mainnet's registry.
constexpr uint64_t most_validators = 1 << 28;

}  // namespace

ReplyReader::ReplyReader(const Dataset& dataset, const Subject& subject, const Scope& scope, Batch& batch)
    : dataset_(dataset), subject_(subject), keep_raw_(scope.raw), batch_(batch) {
    if (dataset.streamed.read != nullptr)
        stream_.emplace(dataset.streamed.array, [this](std::span<const Json> items) { read_items(items); });
    if (!dataset.streamed.repetitive.empty())
        stream_->add_array(dataset.streamed.repetitive, [this](std::span<const Json> items) { keep_distinct(items); });
    if (dataset.streamed.check != nullptr) check_ = dataset.streamed.check(subject);
}

void ReplyReader::feed(std::string_view bytes) {
    hash_.add(bytes);
    if (!stream_) held_ += bytes;
    // A compressed reply can come hundreds of megabytes at a time.
    for (size_t at = 0; stream_ && at < bytes.size(); at += part_bytes) {
        stream_->feed(bytes.substr(at, part_bytes));
        if (keep_raw_) held_ += bytes.substr(at, part_bytes);
        // Each part must be valid text by itself.
        while (held_.size() > part_bytes) keep_part(whole_characters(held_, part_bytes));
    }
}

void ReplyReader::keep_part(size_t size) {
    batch_.add(static_cast<const RawPartsTable&>(*dataset_.info.raw_parts),
               {subject_, std::string_view(held_).substr(0, size), parts_++});
    held_.erase(0, size);
}

/// The API allows any order, and nodes use that of the indexes. Sorting each batch covers the short, filtered replies.
void ReplyReader::read_items(std::span<const Json> items) {
    std::vector<std::pair<uint64_t, Json>> indexed;
    indexed.reserve(items.size());
    for (const Json& item : items) indexed.emplace_back(item.read(dataset_.streamed.index_key, parse_uint64), item);
    std::ranges::sort(indexed, {}, &std::pair<uint64_t, Json>::first);
    for (const auto& [index, item] : indexed) {
        if (index >= most_validators) throw BadData("there is no validator {}", index);
        if (seen_.contains(index)) throw BadData("validator {} is there twice", index);
        seen_.add({index, index + 1});
        within(index, [&] {
            if (check_) check_->add(item);
            if (subject_.validators.keeps(index)) dataset_.streamed.read(subject_, index, item, batch_);
        });
    }
}

void ReplyReader::keep_distinct(std::span<const Json> items) {
    constexpr size_t most_bytes = 16 << 20;
    for (const Json& item : items) {
        if (distinct_.emplace(item.source()).second) distinct_bytes_ += item.source().size();
        if (distinct_bytes_ > most_bytes)
            throw BadData("{} has over {} MB of distinct items", dataset_.streamed.repetitive, most_bytes >> 20);
    }
}

void ReplyReader::check_streamed(Json data) const {
    // The stream takes an array by its key alone, wherever that stands.
    const std::string_view key = dataset_.streamed.array;
    const Json rest = key == "data" ? data : data[key];
    if (!rest.is_array() || !rest.items().empty()) throw BadData("the array \"{}\" is not in its place", key);

    if (dataset_.streamed.may_be_empty) return;
    const uint64_t called_for = std::max<uint64_t>(seen_.hull().end, 1);
    if (!subject_.validators.indexes && (seen_.empty() || dataset_.streamed.is_dense) && seen_.size() != called_for)
        throw BadData("the reply has {} validators, where its indexes call for {}", seen_.size(), called_for);
}

std::string ReplyReader::finish() {
    const JsonDocument document(stream_ ? stream_->finish() : held_);
    if (document.root().find("execution_optimistic").transform(&Json::boolean) == true)
        throw BadData("the reply is optimistic");
    if (stream_) check_streamed(document.root()["data"]);
    std::optional<JsonDocument> distinct;
    if (const std::string_view key = dataset_.streamed.repetitive; !key.empty())
        distinct.emplace(fmt::format(R"({{"{}":[{}]}})", key, fmt::join(distinct_, ",")));
    const Json data = distinct ? distinct->root() : document.root()["data"];
    if (check_) check_->finish(data);
    if (dataset_.read != nullptr) within("data", [&] { dataset_.read(subject_, data, batch_); });

    std::string hash = hash_.text();
    if (!keep_raw_) return hash;
    if (parts_ > 0) keep_part(held_.size());
    const RawReply raw{parts_ > 0 ? std::nullopt : std::optional<std::string_view>(held_), hash};
    batch_.add(static_cast<const RawTable&>(*dataset_.info.raw), {subject_, raw, 0});
    return hash;
}

}  // namespace chainkeep::consensus
