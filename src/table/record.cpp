#include "table/record.hpp"

#include "base/error.hpp"
#include "codec/checksum.hpp"

namespace chainkeep {

std::string payload_hash(std::initializer_list<std::string_view> replies) {
    Checksum hash;
    for (const std::string_view reply : replies) hash.add(reply);
    return hash.text();
}

void check_payload_hash(const StoredRow& raw, std::string_view computed) {
    if (raw.text("payload_hash") != computed) throw BadData("it does not give its payload_hash");
}

}  // namespace chainkeep
