// Lets the first caller initialise, and holds up the others until it has.
#include "shmcheck/sim/sync/once.hpp"

#include <array>

#include "shmcheck/sim/sync/objects.hpp"

namespace shmcheck::sim {
namespace {

enum Progress : std::uint8_t { NotBegun, Running, Finished };

/// Whether it falls to the caller to initialise. If not, the initialisation happens before the return.
bool claim(const void* object, Target progress) {
  Value found = NotBegun;
  acquire(object, false, [&] {
    found = update(progress, Order::Acquire, [](Value value) {
      return value == NotBegun ? std::optional<Value>(Running) : std::nullopt;
    });
    return found != Running;
  });
  // An update that writes nothing acquires nothing.
  if (found == Finished) load(progress, Order::Acquire);
  describe("({})", found == NotBegun ? "begins to initialise" : "finds it initialised");
  return found == NotBegun;
}

void settle(const void* object, Target progress, Progress outcome) {
  store(progress, outcome, Order::Release);
  announce_release(object, false);
  describe("({})", outcome == Finished ? "has initialised" : "gives up");
}

int once(std::uint32_t* flag, const void* routine) {
  run_once(flag, routine, "pthread_once");
  return 0;
}

/// By the Itanium C++ ABI, compiled code tests the first byte itself, and the rest is the library's.
struct Guard {
  std::uint8_t initialised;
  std::uint8_t progress;
  std::array<std::uint8_t, 6> unused;
};

int guard_acquire(Guard* guard) {
  begin_call_on(guard, "__cxa_guard_acquire");
  return claim(guard, {&guard->progress, 1}) ? 1 : 0;
}

void guard_release(Guard* guard) {
  begin_call_on(guard, "__cxa_guard_release");
  store({&guard->initialised, 1}, 1, Order::Release);
  settle(guard, {&guard->progress, 1}, Finished);
}

void guard_abort(Guard* guard) {
  begin_call_on(guard, "__cxa_guard_abort");
  settle(guard, {&guard->progress, 1}, NotBegun);
}

}  // namespace

void run_once(std::uint32_t* flag, const void* routine, std::string_view operation) {
  const Target progress(flag, sizeof *flag);
  begin_call_on(flag, operation);
  if (!claim(flag, progress)) return;
  call_program(routine);
  begin_call_on(flag, operation);
  settle(flag, progress, Finished);
}

void add_once_imports(Imports& imports) {
  imports.model("pthread_once", once);
  imports.model("__cxa_guard_acquire", guard_acquire);
  imports.model("__cxa_guard_release", guard_release);
  imports.model("__cxa_guard_abort", guard_abort);
}

}  // namespace shmcheck::sim
