// malloc and its family, over the simulated heap.
#include <algorithm>
#include <bit>
#include <cstdint>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/mappings.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;

ProcessLocal<bool> faults_enabled;

bool inject_shortage(std::string_view operation) {
  if (!faults_enabled.get() || !fault_enabled(model::Fault::Errors)) return false;
  return inject(model::Fault::Errors, recording() ? text("{} fails with ENOMEM", operation) : operation);
}

/// Like glibc's `memalign`, it rounds the alignment up to a power of two.
void* allocate_aligned(size_t alignment, size_t size, std::string_view operation,
                       void* (*take)(size_t, size_t) = heap_allocate_unset) {
  if (alignment > SIZE_MAX / 2 + 1) {
    errno = EINVAL;
    return nullptr;
  }
  alignment = std::bit_ceil(std::max(alignment, alignof(std::max_align_t)));
  void* block = size > PTRDIFF_MAX || inject_shortage(operation) ? nullptr : take(size, alignment);
  if (block == nullptr) errno = ENOMEM;
  note_allocation(block, size, operation);
  return block;
}

/// A product that overflows becomes a size that no allocation can have.
size_t array_bytes(size_t count, size_t size) {
  size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/// For the program's own calls. Blocks that other models allocate always have fresh addresses.
void* allocate_or_reuse(size_t alignment, size_t size, std::string_view operation) {
  void* fresh = allocate_aligned(alignment, size, operation);
  return fresh == nullptr ? nullptr : maybe_reuse(fresh, operation, std::bit_ceil(alignment));
}

/// The new block is moved back if it is of the old one's size class.
void* reallocate_or_reuse(void* block, size_t size, std::string_view operation) {
  void* moved = reallocate(block, size, operation);
  if (moved != nullptr || size == 0) offer_for_reuse(block);
  return maybe_reuse(moved, operation);
}

void* allocate_standard_aligned(size_t alignment, size_t size) {
  if (!std::has_single_bit(alignment))
    end_with_finding(model::BugKind::BadUsage,
                     text("aligned_alloc with an alignment of {}, which is no power of two", alignment));
  return allocate_or_reuse(alignment, size, "aligned_alloc");
}

int allocate_into(void** result, size_t alignment, size_t size) {
  if (alignment < sizeof(void*) || !std::has_single_bit(alignment)) return EINVAL;
  void* block = allocate_or_reuse(alignment, size, "posix_memalign");
  if (block == nullptr) return ENOMEM;
  write_object(result, block, "posix_memalign");
  return 0;
}

// The C++ library has a pool for when allocating an exception fails, so no fault is injected there.

/// The size of `__cxa_refcounted_exception`, which precedes the object. A dependent exception's is smaller.
constexpr size_t exception_header_bytes = 128;

void* allocate_exception(size_t size) {
  auto* header = static_cast<char*>(heap_allocate_unset(exception_header_bytes + size));
  return std::fill_n(header, exception_header_bytes, '\0');
}

void* allocate_dependent_exception() { return heap_allocate(exception_header_bytes); }

}  // namespace

void* allocate(size_t size, std::string_view operation) {
  return allocate_aligned(1, size, operation, heap_allocate);
}

void* reallocate(void* block, size_t size, std::string_view operation) {
  if (block == nullptr) return allocate_aligned(1, size, operation);
  void* moved = nullptr;
  if (size != 0) {
    const size_t kept = std::min(size, heap_block_size(block, operation));
    moved = allocate_aligned(1, size, operation);
    if (moved == nullptr) return nullptr;
    check_read(block, kept, operation);
    put_bytes(moved, block, kept, operation);
  }
  heap_free(block, operation);
  return moved;
}

char* duplicate(std::string_view string, std::string_view operation) {
  auto* copy = static_cast<char*>(allocate(string.size() + 1, operation));
  if (copy != nullptr) put_string(copy, string, operation);
  return copy;
}

void add_allocation_imports(Imports& imports) {
  imports.model("malloc", [](size_t size) { return allocate_or_reuse(1, size, "malloc"); });
  imports.model("calloc", [](size_t count, size_t size) {
    return maybe_reuse(allocate(array_bytes(count, size), "calloc"), "calloc");
  });
  imports.model("realloc",
                [](void* block, size_t size) { return reallocate_or_reuse(block, size, "realloc"); });
  imports.model("reallocarray", [](void* block, size_t count, size_t size) {
    return reallocate_or_reuse(block, array_bytes(count, size), "reallocarray");
  });
  imports.model("free", [](void* block) {
    heap_free(block, "free");
    offer_for_reuse(block);
  });
  imports.model("posix_memalign", allocate_into);
  imports.model("aligned_alloc", allocate_standard_aligned);
  imports.model("memalign",
                [](size_t alignment, size_t size) { return allocate_or_reuse(alignment, size, "memalign"); });
  imports.model("valloc", [](size_t size) { return allocate_or_reuse(page_bytes, size, "valloc"); });
  imports.model("malloc_usable_size", [](void* block) {
    return block == nullptr ? 0 : heap_block_size(block, "malloc_usable_size");
  });
  imports.model("strdup", [](const char* string) {
    return maybe_reuse(duplicate(read_string(string, "strdup"), "strdup"), "strdup");
  });
  imports.model("strndup", [](const char* string, size_t limit) {
    return maybe_reuse(duplicate(read_string(string, "strndup", limit), "strndup"), "strndup");
  });
  imports.model("__cxa_allocate_exception", allocate_exception);
  imports.model("__cxa_allocate_dependent_exception", allocate_dependent_exception);
}

}  // namespace shmcheck::sim::libc

void shmcheck::sim::enable_allocation_faults() { libc::faults_enabled.get() = true; }
