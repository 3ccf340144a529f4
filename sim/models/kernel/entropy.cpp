#include "shmcheck/sim/models/kernel/entropy.hpp"

#include <sys/random.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/system_calls.hpp"

namespace shmcheck::sim {
namespace {

ThreadLocal<std::uint64_t> entropy_drawn;

std::uint64_t mix(std::uint64_t value) { return scramble(value + golden_gamma); }

ssize_t get_random(void* buffer, size_t size, unsigned flags) {
  constexpr unsigned contradiction = GRND_RANDOM | GRND_INSECURE;
  if ((flags & ~(GRND_NONBLOCK | contradiction)) != 0 || (flags & contradiction) == contradiction)
    return fail_with(EINVAL);
  fill_with_entropy(buffer, size, "getrandom");
  return static_cast<ssize_t>(size);
}

}  // namespace

std::uint64_t draw_entropy() {
  assume("Random numbers are fixed by the seed; other values are not explored.");
  note_private_change();
  return mix(mix(mix(job().seed) + this_thread()) + entropy_drawn.get()++);
}

void fill_with_entropy(void* buffer, size_t size, std::string_view operation) {
  check_write(buffer, size, operation);
  for (size_t done = 0; done < size; done += sizeof(std::uint64_t)) {
    const std::uint64_t word = draw_entropy();
    std::memcpy(static_cast<char*>(buffer) + done, &word, std::min(sizeof word, size - done));
  }
}

void add_entropy_imports(Imports& imports) {
  add_system_call<get_random>(imports, SYS_getrandom, {"getrandom"});
}

}  // namespace shmcheck::sim
