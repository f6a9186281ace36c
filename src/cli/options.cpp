#include "cli/options.hpp"

#include <thread>

#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {

uint32_t Options::worker_count() const {
    // One more than the cores keeps them all busy while a worker waits for the disk.
    return workers.value_or(std::thread::hardware_concurrency() + 1);
}

FetchPolicy Options::fetch_policy() const {
    FetchPolicy policy = fetch;
    if (retry_seconds) policy.retry_seconds = policy.first_contact_seconds = *retry_seconds;
    policy.workers = worker_count();
    return policy;
}

std::vector<NodeUrl> Options::beacon_nodes() const {
    std::vector<NodeUrl> urls;
    for (const std::string& text : beacon_urls) {
        NodeUrl& url = urls.emplace_back(text, "--beacon");
        if (!beacon_api_key.empty()) url.add_query(beacon_api_key_param, beacon_api_key);
    }
    return urls;
}

uint64_t parse_count(std::string_view text) {
    std::string digits = to_lower(trim(text));
    std::erase(digits, '_');
    size_t zeros = digits.ends_with('k') ? 3 : digits.ends_with('m') ? 6 : 0;
    if (zeros > 0) digits.pop_back();
    if (const size_t point = digits.find('.'); point != std::string::npos && digits.size() - point - 1 <= zeros) {
        zeros -= digits.size() - point - 1;
        digits.erase(point, 1);
    }
    // No chain will come near 10^15, and below it no sum of positions can overflow.
    constexpr size_t most_digits = 15;
    if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos ||
        digits.size() + zeros > most_digits) {
        throw UsageError("'{}' is not a whole number such as 20000000, 20_000_000 or 20M", excerpt(text));
    }
    return parse_uint64(digits.append(zeros, '0'));
}

}  // namespace chainkeep::cli
