#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"

/// The history files of eth-clients/e2store-format-specs.
namespace chainkeep::era {

/// An entry's two type bytes, read as a little-endian number.
enum class Kind : uint16_t {
    empty = 0x00,
    beacon_block = 0x01,
    beacon_state = 0x02,
    header = 0x03,
    body = 0x04,
    receipts = 0x05,
    total_difficulty = 0x06,
    accumulator = 0x07,
    slim_receipts = 0x0a,
    proof = 0x0b,
    version = 0x3265,
    block_index = 0x3266,
    component_index = 0x3267,
    slot_index = 0x3269,
};

/// Where an entry is in its file.
struct Entry {
    static constexpr uint64_t header_bytes = 8;

    Kind kind{};
    /// That of its header.
    uint64_t offset = 0;
    /// That of its data.
    uint64_t size = 0;

    uint64_t end() const { return offset + header_bytes + size; }
};

/// Reads a file's entries. Every size and offset is held against the file's own size before use. Throws BadData.
class E2Store {
  public:
    /// The most that an entry may hold, compressed or not. Mainnet's blocks stay under a tenth of it.
    static constexpr uint64_t most_entry_bytes = 128 << 20;

    explicit E2Store(std::istream& file);

    /// The entries from the first, which is the version, as far as they are whole.
    std::vector<Entry> scan();
    /// The entry with which the file ends, if it is of this kind and size.
    std::optional<Entry> last_entry(Kind kind, uint64_t size);
    /// The number that ends this many numbers before the end of the file; 0 if the file is too short.
    uint64_t number_from_end(uint64_t numbers);

    /// Its data, which must be 32 bytes.
    Hash word(const Entry& entry);
    /// Its data as little-endian numbers, of which there must be `count`.
    std::vector<uint64_t> numbers(const Entry& entry, uint64_t count);
    /// Its data, out of its Snappy frames.
    std::string inflate(const Entry& entry);
    /// Only the first `size` bytes of that, however large the rest is.
    std::string inflate_front(const Entry& entry, size_t size);

    uint64_t size() const { return size_; }

  private:
    std::optional<Entry> entry_at(uint64_t offset);
    std::string read(uint64_t offset, uint64_t size);

    std::istream& file_;
    uint64_t size_;
};

/// Where an offset in `index` points to in the file.
uint64_t target_of(const Entry& index, uint64_t offset);

}  // namespace chainkeep::era
