// The hooks that run just before a plain or volatile access. Volatile ones count as relaxed atomics.
#include "shmcheck/sim/api/atomics.hpp"
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/hooks/hooks.hpp"

namespace shmcheck::sim {
namespace {

void read_range(const void* address, std::size_t size) { check_read(address, size, own_read); }
void write_range(void* address, std::size_t size) { check_write(address, size, own_write); }

template <std::uint8_t Size>
void plain_read(const void* address) {
  read_range(address, Size);
}

template <std::uint8_t Size>
void plain_write(void* address) {
  write_range(address, Size);
}

bool acts_as_atomic(const void* address, std::uint8_t size) {
  return layout::address(address) % size == 0 && !is_private(address);
}

template <std::uint8_t Size>
void volatile_read(void* address) {
  acts_as_atomic(address, Size) ? announce_volatile_load({address, Size}) : read_range(address, Size);
}

template <std::uint8_t Size>
void volatile_write(void* address) {
  acts_as_atomic(address, Size) ? announce_volatile_store({address, Size}) : write_range(address, Size);
}

void vptr_read(void* const* slot) { read_range(slot, sizeof *slot); }

// A destructor stores the pointer that is already there; only a change can harm a concurrent call.
void vptr_update(void** slot, void* table) {
  readable_bytes(slot, sizeof *slot, "write");
  if (*slot != table) write_range(slot, sizeof *slot);
}

void ignore() {}

}  // namespace

#define SHMCHECK_ADD_ACCESSES(SIZE)                                                 \
  imports.access_hook("__tsan_read" #SIZE, plain_read<SIZE>);                       \
  imports.access_hook("__tsan_write" #SIZE, plain_write<SIZE>);                     \
  imports.access_hook("__tsan_read_write" #SIZE, plain_write<SIZE>);                \
  imports.access_hook("__tsan_volatile_read" #SIZE, volatile_read<SIZE>);           \
  imports.access_hook("__tsan_volatile_write" #SIZE, volatile_write<SIZE>);         \
  imports.access_hook("__tsan_unaligned_read" #SIZE, plain_read<SIZE>);             \
  imports.access_hook("__tsan_unaligned_write" #SIZE, plain_write<SIZE>);           \
  imports.access_hook("__tsan_unaligned_read_write" #SIZE, plain_write<SIZE>);      \
  imports.access_hook("__tsan_unaligned_volatile_read" #SIZE, volatile_read<SIZE>); \
  imports.access_hook("__tsan_unaligned_volatile_write" #SIZE, volatile_write<SIZE>)

void add_access_hooks(Imports& imports) {
  SHMCHECK_ADD_ACCESSES(1);
  SHMCHECK_ADD_ACCESSES(2);
  SHMCHECK_ADD_ACCESSES(4);
  SHMCHECK_ADD_ACCESSES(8);
  SHMCHECK_ADD_ACCESSES(16);
  imports.access_hook("__tsan_read_range", read_range);
  imports.access_hook("__tsan_write_range", write_range);
  imports.model("__shmcheck_suspect", note_suspect_load);
  imports.model("__tsan_vptr_read", vptr_read);
  imports.model("__tsan_vptr_update", vptr_update);
  for (const char* name :
       {"__tsan_init", "__tsan_func_entry", "__tsan_func_exit", "__tsan_atomic_signal_fence"}) {
    imports.host(name, ignore);
  }
}

}  // namespace shmcheck::sim
