#include "era/e2store.hpp"

#include <cstring>

#include "era/snappy_frames.hpp"

namespace chainkeep::era {
namespace {

constexpr uint64_t number_bytes = sizeof(uint64_t);

uint64_t number_in(std::string_view little_endian) {
    uint64_t number = 0;
    std::memcpy(&number, little_endian.data(), number_bytes);
    return number;
}

}  // namespace

E2Store::E2Store(std::istream& file)
    : file_(file), size_(std::max<std::streamoff>(file.seekg(0, std::ios::end).tellg(), 0)) {}

std::string E2Store::read(uint64_t offset, uint64_t size) {
    if (size > most_entry_bytes) throw BadData("an entry has over {} MiB", most_entry_bytes >> 20);
    std::string bytes(size, '\0');
    file_.clear();
    if (!file_.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(size)))
        throw BadData("cannot read {} bytes at offset {}", size, offset);
    return bytes;
}

std::optional<Entry> E2Store::entry_at(uint64_t offset) {
    if (offset > size_ || size_ - offset < Entry::header_bytes) return std::nullopt;
    const uint64_t header = number_in(read(offset, Entry::header_bytes));
    const Entry entry{static_cast<Kind>(header & 0xffff), offset, header >> 16};
    return entry.end() <= size_ ? std::optional(entry) : std::nullopt;
}

std::vector<Entry> E2Store::scan() {
    constexpr size_t most_entries = 1 << 20;
    if (size_ == 0) throw BadData("it is empty");
    const auto version = entry_at(0);
    if (!version || version->kind != Kind::version || version->size != 0)
        throw BadData("it does not begin as an era file does");
    std::vector entries{*version};
    while (const auto next = entry_at(entries.back().end())) {
        if (entries.size() == most_entries) throw BadData("it has over {} entries", most_entries);
        entries.push_back(*next);
    }
    return entries;
}

std::optional<Entry> E2Store::last_entry(Kind kind, uint64_t size) {
    if (size > size_ || size_ - size < Entry::header_bytes) return std::nullopt;
    const auto entry = entry_at(size_ - size - Entry::header_bytes);
    return entry && entry->kind == kind && entry->size == size ? entry : std::nullopt;
}

uint64_t E2Store::number_from_end(uint64_t numbers) {
    const uint64_t distance = (numbers + 1) * number_bytes;
    return distance > size_ ? 0 : number_in(read(size_ - distance, number_bytes));
}

Hash E2Store::word(const Entry& entry) {
    Hash word;
    if (entry.size != word.size()) throw BadData("expected {} bytes, got {}", word.size(), entry.size);
    std::ranges::copy(as_bytes(read(entry.offset + Entry::header_bytes, entry.size)), word.begin());
    return word;
}

std::vector<uint64_t> E2Store::numbers(const Entry& entry, uint64_t count) {
    if (entry.size != count * number_bytes)
        throw BadData("expected {} bytes, got {}", count * number_bytes, entry.size);
    const std::string bytes = read(entry.offset + Entry::header_bytes, entry.size);
    std::vector<uint64_t> numbers(count);
    std::memcpy(numbers.data(), bytes.data(), bytes.size());
    return numbers;
}

std::string E2Store::inflate(const Entry& entry) {
    std::string bytes = inflate_frames(read(entry.offset + Entry::header_bytes, entry.size), most_entry_bytes + 1);
    if (bytes.size() > most_entry_bytes) throw BadData("an entry has over {} MiB", most_entry_bytes >> 20);
    return bytes;
}

std::string E2Store::inflate_front(const Entry& entry, size_t size) {
    // Snappy adds a sixth at worst, and the last frame that is needed must be whole.
    const uint64_t enough = 2 * (size + most_frame_bytes);
    std::string bytes = inflate_frames(read(entry.offset + Entry::header_bytes, std::min(entry.size, enough)), size);
    if (bytes.size() < size) throw BadData("an entry has only {} bytes", bytes.size());
    bytes.resize(size);
    return bytes;
}

/// Lodestar writes only the six low bytes of an offset, so the others are not looked at.
uint64_t target_of(const Entry& index, uint64_t offset) {
    constexpr uint64_t six_bytes = (uint64_t{1} << 48) - 1;
    return (index.offset + offset) & six_bytes;
}

}  // namespace chainkeep::era
