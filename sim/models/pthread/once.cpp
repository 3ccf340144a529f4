// One-time initialisation: `pthread_once` and the guards of C++ function statics.
#include <array>

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

enum Progress : std::uint8_t { NotBegun, Running, Finished };

/// Whether the caller must initialise. If not, the initialisation happens before the return.
template <class Object, class Word>
bool claim(Object* object, Word* word, std::string_view operation) {
  // glibc lets a forked child redo what a thread of its parent had begun. A guard has no room to say whose it
  // is.
  const auto running =
      static_cast<Word>(Running | (interruptions().pauses_threads ? this_process() << 8 : 0));
  const auto is_free = [&](Value value) {
    return value != Finished && value != running && (value == NotBegun || !in_shared_memory(object));
  };
  // A private object needs no events, which keeps the start-up of a C++ program out of the graph.
  if (is_private(object) && read_object(word, operation) != running) {
    if (*word == Finished) return false;
    write_object<Word>(word, running, operation);
    return true;
  }
  begin_call_on(object, operation);
  const Target progress(word, sizeof *word);
  Value found = NotBegun;
  acquire(object, false, [&] {
    found = update(progress, Order::Acquire, [&](Value value) {
      return is_free(value) ? std::optional<Value>(running) : std::nullopt;
    });
    return found == Finished || is_free(found);
  });
  // An update that writes nothing acquires nothing.
  if (found == Finished) load(progress, Order::Acquire);
  describe("({})", found != Finished ? "begins to initialise" : "finds it initialised");
  return found != Finished;
}

/// Ends a `claim`. Sets `*initialised` first, unless that is null.
template <class Object, class Word>
void finish_claim(Object* object, Word* word, Progress outcome, std::string_view operation,
                  std::uint8_t* initialised = nullptr) {
  if (is_private(object)) {
    if (initialised != nullptr) write_object<std::uint8_t>(initialised, 1, operation);
    return write_object<Word>(word, outcome, operation);
  }
  begin_call_on(object, operation);
  if (initialised != nullptr) store({initialised, 1}, 1, Order::Release);
  store({word, sizeof *word}, outcome, Order::Release);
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

int guard_acquire(Guard* guard) { return claim(guard, &guard->progress, "__cxa_guard_acquire") ? 1 : 0; }

void guard_release(Guard* guard) {
  finish_claim(guard, &guard->progress, Finished, "__cxa_guard_release", &guard->initialised);
}

void guard_abort(Guard* guard) { finish_claim(guard, &guard->progress, NotBegun, "__cxa_guard_abort"); }

}  // namespace

void run_once(std::uint32_t* flag, const void* routine, std::string_view operation) {
  if (!claim(flag, flag, operation)) return;
  call_program(routine);
  finish_claim(flag, flag, Finished, operation);
}

void add_once_imports(Imports& imports) {
  imports.model("pthread_once", once);
  imports.model("__cxa_guard_acquire", guard_acquire);
  imports.model("__cxa_guard_release", guard_release);
  imports.model("__cxa_guard_abort", guard_abort);
}

}  // namespace shmcheck::sim
