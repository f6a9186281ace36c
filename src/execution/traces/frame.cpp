#include "execution/traces/frame.hpp"

#include <algorithm>

#include "codec/text.hpp"

namespace chainkeep::execution {

uint64_t digest_of(ByteView bytes) {
    return std::hash<std::string_view>()(as_text(bytes));
}

uint64_t digest_of_log(const Address& address, std::span<const Hash> topics, ByteView data) {
    constexpr uint64_t odd = 0x9e37'79b9'7f4a'7c15;
    uint64_t digest = digest_of(address) * odd + digest_of(data);
    for (const Hash& topic : topics) digest = digest * odd + digest_of(topic);
    return digest;
}

bool says_no_state(std::string_view words) {
    static constexpr std::array phrases{
        "missing trie node",   "historical state", "state histor", "state unavailable",      "state is not available",
        "state not available", "no state",         "pruned",       "old data not available", "archive"};
    const std::string lower = to_lower(words);
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return lower.contains(phrase); });
}

}  // namespace chainkeep::execution
