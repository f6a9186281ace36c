#include "era/snappy_frames.hpp"

#include <bit>
#include <cstring>

#include <crc32c/crc32c.h>
#include <snappy.h>

#include "base/error.hpp"

namespace chainkeep::era {
namespace {

constexpr std::string_view stream_identifier{"\xff\x06\0\0sNaPpY", 10};
constexpr uint32_t compressed_frame = 0;
constexpr uint32_t plain_frame = 1;
constexpr uint32_t first_skippable_frame = 0x80;

std::string_view take(std::string_view& bytes, size_t size) {
    if (size > bytes.size()) throw BadData("a Snappy frame ends early");
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

uint32_t take_uint32(std::string_view& bytes) {
    uint32_t number = 0;
    std::memcpy(&number, take(bytes, sizeof number).data(), sizeof number);
    return number;
}

void append_uncompressed(std::string& out, std::string_view data) {
    size_t size = 0;
    if (!snappy::GetUncompressedLength(data.data(), data.size(), &size) || size > most_frame_bytes)
        throw BadData("a Snappy frame has a wrong size");
    out.resize(out.size() + size);
    if (!snappy::RawUncompress(data.data(), data.size(), out.data() + out.size() - size))
        throw BadData("a Snappy frame does not decompress");
}

uint32_t masked_crc(std::string_view bytes) {
    return std::rotr(crc32c::Crc32c(bytes.data(), bytes.size()), 15) + 0xa282ead8U;
}

}  // namespace

std::string inflate_frames(std::string_view frames, size_t enough) {
    if (!frames.starts_with(stream_identifier)) throw BadData("an entry does not begin as Snappy's frames do");
    std::string out;
    while (!frames.empty() && out.size() < enough) {
        const uint32_t header = take_uint32(frames);
        const uint32_t type = header & 0xff;
        std::string_view data = take(frames, header >> 8);
        if (type >= first_skippable_frame) continue;
        if (type != compressed_frame && type != plain_frame) throw BadData("a Snappy frame has the type {:#x}", type);
        const uint32_t crc = take_uint32(data);
        const size_t start = out.size();
        type == plain_frame ? void(out += data) : append_uncompressed(out, data);
        if (masked_crc(std::string_view(out).substr(start)) != crc) throw BadData("a Snappy frame fails its checksum");
    }
    return out;
}

}  // namespace chainkeep::era
