// Thread-specific data: `pthread_key_t` and `tss_t`.
#include <array>
#include <climits>
#include <utility>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

constexpr unsigned max_keys = 64;

struct Key {
  /// Written before anybody else can know the key.
  const void* destructor;
  Word<std::uint32_t> exists;
};

// In the process's memory and not in cells, so that `fork` copies the keys.
struct Keys {
  Word<std::uint32_t> created;
  std::array<Key, max_keys> keys;
};

ProcessLocal<Keys> process_keys;
using Values = std::array<void*, max_keys>;
/// In the program's heap, once the thread has set a value.
ThreadLocal<Values*> values;

}  // namespace

int create_key(unsigned* key, const void* destructor) {
  begin_call("pthread_key_create", Visibility::Observes);
  unsigned index = 0;
  process_keys.get().created.update(Order::Relaxed, [&](std::uint32_t& created) { index = created++; });
  if (index >= max_keys) unsupported(text("more than {} thread-specific keys in a process", max_keys));
  Key& entry = process_keys.get().keys[index];
  entry.destructor = destructor;
  entry.exists.store(1, Order::Relaxed);
  write_object(key, index, "pthread_key_create");
  describe("() gives key {}", index);
  return 0;
}

int delete_key(unsigned key) {
  if (key >= max_keys) return EINVAL;
  begin_call("pthread_key_delete", Visibility::Observes, {key});
  if (process_is_threaded())
    assume("A deleted key is never given out again, and other threads keep their values of it.");
  bool existed = false;
  process_keys.get().keys[key].exists.update(
      Order::Relaxed, [&](std::uint32_t& exists) { existed = std::exchange(exists, 0) != 0; });
  if (values.get() != nullptr) (*values.get())[key] = nullptr;
  return conclude(existed ? 0 : EINVAL);
}

void* get_specific(unsigned key) {
  return key < max_keys && values.get() != nullptr ? (*values.get())[key] : nullptr;
}

int set_specific(unsigned key, void* value) {
  if (key >= max_keys) return EINVAL;
  if (values.get() == nullptr) values.get() = new (heap_allocate(sizeof(Values))) Values();
  if (std::exchange((*values.get())[key], value) != value) note_private_change();
  return 0;
}

void run_key_destructors() {
  if (values.get() == nullptr) return;
  Values& own = *values.get();
  bool ran_one = true;
  for (int round = 0; ran_one && round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    ran_one = false;
    for (unsigned index = 0; index < max_keys; ++index) {
      void* value = std::exchange(own[index], nullptr);
      if (value == nullptr) continue;
      const Key& key = process_keys.get().keys[index];
      begin_call("key destructor", Visibility::Observes, {index});
      describe("(key {})", index);
      if (key.exists.load() == 0 || key.destructor == nullptr) continue;
      call_program(key.destructor, reinterpret_cast<std::uintptr_t>(value));
      ran_one = true;
    }
  }
}

void add_key_imports(Imports& imports) {
  imports.model("pthread_key_create", create_key);
  imports.model("__pthread_key_create", create_key);
  imports.model("pthread_key_delete", delete_key);
  imports.model("pthread_getspecific", get_specific);
  imports.model("pthread_setspecific", set_specific);
}

}  // namespace shmcheck::sim
