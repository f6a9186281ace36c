#include <cstdlib>
#include <cstring>

#include <arrow/memory_pool.h>

#include "store/arrow.hpp"

namespace chainkeep {
namespace {

/// A page of a file may claim 2 GB and take a few kilobytes. Ours hold at most one long reply, in a buffer that
/// doubles.
constexpr int64_t most_buffer_bytes = 1 << 30;

/// Arrow's own pools copy a buffer to shrink it, and Parquet's writer shrinks every page.
class InPlacePool : public arrow::MemoryPool {
  public:
    arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
        *out = nullptr;
        return Reallocate(0, size, alignment, out);
    }

    arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment, uint8_t** buffer) override {
        if (*buffer != nullptr && new_size <= old_size) return arrow::Status::OK();
        if (new_size > most_buffer_bytes)
            return arrow::Status::CapacityError("a page or a value is over ", most_buffer_bytes >> 20, " MB");
        void* moved = std::aligned_alloc(alignment, (new_size / alignment + 1) * alignment);
        if (moved == nullptr) return arrow::Status::OutOfMemory("cannot allocate ", new_size, " bytes");
        if (*buffer != nullptr) std::memcpy(moved, *buffer, old_size);
        std::free(std::exchange(*buffer, static_cast<uint8_t*>(moved)));
        return arrow::Status::OK();
    }

    void Free(uint8_t* buffer, int64_t /*size*/, int64_t /*alignment*/) override { std::free(buffer); }

    int64_t bytes_allocated() const override { return -1; }
    int64_t total_bytes_allocated() const override { return -1; }
    int64_t num_allocations() const override { return -1; }
    std::string backend_name() const override { return "chainkeep"; }
};

}  // namespace

arrow::MemoryPool* memory_pool() {
    static auto* pool = new InPlacePool();
    return pool;
}

}  // namespace chainkeep
