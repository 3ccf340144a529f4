// Random numbers. Each thread has its own streams, so that drawing a number is no event.
#include <array>
#include <cstdint>
#include <cstdlib>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/kernel/entropy.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;

/// The state of `rand` and `drand48`. It is in the program's heap, so that `fork` copies it.
struct Generators {
  random_data additive;
  std::array<std::int32_t, 32> table;
  drand48_data congruential;
};

ThreadLocal<Generators*> thread_generators;

/// A process's first thread starts as glibc does. Other threads must not repeat its numbers.
Generators& generators() {
  Generators*& state = thread_generators.get();
  if (state == nullptr) {
    state = static_cast<Generators*>(heap_allocate(sizeof(Generators)));
    const bool is_first = this_thread() == this_process();
    const unsigned seed = is_first ? 1 : static_cast<unsigned>(draw_entropy());
    initstate_r(seed, reinterpret_cast<char*>(state->table.data()), sizeof state->table, &state->additive);
    if (!is_first) srand48_r(seed, &state->congruential);
  }
  if (process_is_threaded()) assume("Each thread has its own sequence of rand, random and drand48.");
  note_private_change();
  return *state;
}

long draw_additive() {
  std::int32_t value = 0;
  random_r(&generators().additive, &value);
  return value;
}

template <class Result, int (*Draw)(drand48_data*, Result*)>
Result draw_congruential() {
  Result value{};
  Draw(&generators().congruential, &value);
  return value;
}

template <class Result, int (*Draw)(unsigned short*, drand48_data*, Result*)>
Result draw_from_state(unsigned short* state) {
  check_write(state, 3 * sizeof *state, "erand48");
  drand48_data parameters{};
  Result value{};
  Draw(state, &parameters, &value);
  return value;
}

int get_entropy(void* buffer, size_t size) {
  constexpr size_t most_bytes = 256;
  if (size > most_bytes) return fail_with(EIO);
  fill_with_entropy(buffer, size, "getentropy");
  return 0;
}

std::uint32_t draw_word() { return static_cast<std::uint32_t>(draw_entropy()); }

/// `std::random_device` is linked into the program, where it would use the processor's generator.
void add_random_device(Imports& imports) {
  imports.model("_ZNSt13random_device7_M_initERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", [] {});
  imports.model("_ZNSt13random_device7_M_initERKSs", [] {});
  imports.model("_ZNSt13random_device7_M_finiEv", [] {});
  imports.model("_ZNSt13random_device9_M_getvalEv", draw_word);
  imports.model("_ZNKSt13random_device13_M_getentropyEv", [] { return 32.0; });
}

}  // namespace

void add_random_imports(Imports& imports) {
  imports.model({"rand", "random"}, draw_additive);
  imports.model({"srand", "srandom"}, [](unsigned seed) { srandom_r(seed, &generators().additive); });
  imports.model("rand_r", [](unsigned* state) {
    check_write(state, sizeof *state, "rand_r");
    return rand_r(state);
  });
  imports.model("srand48", [](long seed) { srand48_r(seed, &generators().congruential); });
  imports.model("drand48", draw_congruential<double, drand48_r>);
  imports.model("lrand48", draw_congruential<long, lrand48_r>);
  imports.model("mrand48", draw_congruential<long, mrand48_r>);
  imports.model("erand48", draw_from_state<double, erand48_r>);
  imports.model("nrand48", draw_from_state<long, nrand48_r>);
  imports.model("jrand48", draw_from_state<long, jrand48_r>);
  imports.model("getentropy", get_entropy);
  imports.model("arc4random", draw_word);
  imports.model("arc4random_buf",
                [](void* buffer, size_t size) { fill_with_entropy(buffer, size, "arc4random_buf"); });
  imports.model("arc4random_uniform",
                [](std::uint32_t bound) { return bound == 0 ? 0 : draw_entropy() % bound; });
  add_random_device(imports);
}

}  // namespace shmcheck::sim::libc
