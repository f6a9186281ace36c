// libFuzzer's entry points. `--target=NAME` picks the check; libFuzzer leaves flags with two dashes alone.

#include <cstdlib>
#include <random>

#include "checks.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);  // NOLINT(*-identifier-naming)

namespace {

using namespace chainkeep;
using namespace chainkeep::fuzz;

const std::map<std::string_view, bool (*)(std::string_view)> targets{
    {"--target=abi", check_abi},
    {"--target=traces", check_traces},
    {"--target=beacon_ssz", check_beacon_ssz},
    {"--target=beacon_json", check_beacon_json},
    {"--target=datasets", check_datasets},
    {"--target=era", check_era},
    {"--target=execution", check_execution},
    {"--target=execution_rlp", check_execution_rlp},
    {"--target=rlp", check_rlp},
    {"--target=json", check_json},
    {"--target=rpc", check_rpc},
    {"--target=text", check_text},
};

bool (*check)(std::string_view) = nullptr;
uint64_t runs = 0;
uint64_t accepted = 0;

constexpr std::array edge_values{
    "null",
    "[]",
    "{}",
    "true",
    "0",
    R"("")",
    R"("0")",
    R"("1")",
    R"("-1")",
    R"("0x")",
    R"("0x0")",
    R"("0x7e")",
    R"("0x7f")",
    R"("0xffffffffffffffff")",
    R"("268435455")",
    R"("4294967296")",
    R"("9223372036854775807")",
    R"("-9223372036854775808")",
    R"("18446744073709551615")",
    R"("\u0000")",
};

/// The first value of a member from `from` on, whole with all that it nests.
std::string_view value_after(std::string_view json, size_t from) {
    const size_t colon = json.find("\":", from);
    if (colon == std::string_view::npos) return {};
    json.remove_prefix(colon + 2);
    size_t end = 0;
    for (int depth = 0; end < json.size(); ++end) {
        depth += (json[end] == '{' || json[end] == '[' ? 1 : 0) - (json[end] == '}' || json[end] == ']' ? 1 : 0);
        if (depth < 0 || (depth == 0 && json[end] == ',')) break;
    }
    return json.substr(0, end);
}

}  // namespace

// NOLINTBEGIN(*-identifier-naming, concurrency-mt-unsafe): libFuzzer's names, on its one thread
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    for (const std::string_view argument : std::span(*arguments, *count)) {
        if (targets.contains(argument)) check = targets.at(argument);
    }
    if (check == nullptr) {
        fmt::println(stderr, "name a target with --target=NAME");
        std::exit(2);
    }
    return std::atexit([] { fmt::println(stderr, "accepted {} of {} inputs", accepted, runs); });
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    ++runs;
    accepted += check(as_text({data, size})) ? 1 : 0;
    return 0;
}

/// Few changes of bytes leave JSON valid, so half of those to JSON replace a value, or repeat an array's items.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
    std::minstd_rand random(seed);
    const std::string_view text = as_text({data, size});
    const std::string_view old = value_after(text, random() % (size + 1));
    if (old.empty() || random() % 2 == 0) return LLVMFuzzerMutate(data, size, capacity);

    std::string value(random() % 2 == 0 ? edge_values.at(random() % edge_values.size())
                                        : value_after(text, random() % size));
    if (old.starts_with('[') && random() % 2 == 0)
        value = fmt::format("{},{}", old.substr(0, old.size() - 1), old.substr(1));
    const std::string changed = std::string(text).replace(old.data() - text.data(), old.size(), value);
    if (changed.size() > capacity) return LLVMFuzzerMutate(data, size, capacity);
    return std::ranges::copy(changed, data).out - data;
}
// NOLINTEND(*-identifier-naming, concurrency-mt-unsafe)
