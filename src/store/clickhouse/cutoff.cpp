#include "store/clickhouse/cutoff.hpp"

#include <utility>

#include <fmt/format.h>

#include "codec/hash.hpp"

namespace chainkeep::clickhouse {
namespace {

std::string subject_in_sql(std::string_view name) {
    return fmt::format("reinterpretAsUInt64(SHA256({}))", name);
}

}  // namespace

uint64_t subject_of(std::string_view name) {
    const Hash hash = sha256(as_bytes(name));
    uint64_t subject = 0;
    for (size_t i = 0; i < sizeof subject; ++i) subject |= uint64_t{hash.at(i)} << (8 * i);
    return subject;
}

std::string Cutoff::hides_chunk(std::string_view loader, std::string_view start) const {
    return fmt::format("({0} = {1} AND {2} >= {3} AND {2} < {4} AND sequence < {5})", subject_in_sql(loader), subject,
                       start, range.begin, range.end, sequence);
}

std::string with_cutoffs(std::string_view ledger) {
    return fmt::format(
        "WITH assumeNotNull((SELECT argMax(arrayFilter(mark -> mark[8] > {}, superseded), sequence) FROM {} WHERE "
        "entry = 'head')) AS _cutoffs ",
        std::to_underlying(Cutoff::Kind::rows), ledger);
}

std::string is_cut_off(Cutoff::Kind kind, std::string_view loader) {
    return fmt::format(
        "if(empty(_cutoffs), 0, arrayExists(mark -> mark[8] = {} AND mark[7] = {} AND number_key >= mark[2] AND "
        "number_key < mark[3] AND sequence < mark[5], _cutoffs))",
        std::to_underlying(kind), subject_in_sql(loader));
}

}  // namespace chainkeep::clickhouse
