// Decoding makes many small allocations, at which mimalloc is several times as fast as glibc. Large ones stay with
// glibc, as mimalloc keeps megabytes for each size and thread. The sanitizers need their own allocator.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

#include <cstdlib>
#include <new>

#include <mimalloc.h>

void* operator new(size_t size) {
    constexpr size_t largest_small = 8 << 10;
    void* block = size <= largest_small ? mi_malloc(size) : std::malloc(size);
    if (block == nullptr) throw std::bad_alloc();
    return block;
}

void operator delete(void* block) noexcept {
    mi_is_in_heap_region(block) ? mi_free(block) : std::free(block);
}

void operator delete(void* block, size_t /*size*/) noexcept {
    operator delete(block);
}

#endif
