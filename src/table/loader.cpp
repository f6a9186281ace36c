#include "table/loader.hpp"

#include "base/error.hpp"
#include "codec/hash.hpp"
#include "codec/hex.hpp"

namespace chainkeep {

std::string payload_hash(std::initializer_list<std::string_view> replies) {
    Sha256Stream hash;
    for (const std::string_view reply : replies) hash.add(as_bytes(reply));
    return to_hex(hash.finish()).substr(2, 16);
}

void check_payload_hash(const StoredRow& raw, std::string_view computed) {
    if (raw.text("payload_hash") != computed) throw BadData("it does not give its payload_hash");
}

}  // namespace chainkeep
