// ThreadSanitizer's annotations. A library states with them an order that the sanitizer could not see, as
// that of its fences or its assembly, and then often leaves those out. So such an order counts, and the
// verdict says so.
#include <map>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/hooks/hooks.hpp"

namespace shmcheck::sim {
namespace {

struct AnnotatedOrders {
  std::pmr::map<std::uint64_t, Cell> by_identity{arena()};
};

ExecutionLocal<AnnotatedOrders> annotated_orders;

Cell& begin_annotation(std::string_view operation, const void* address) {
  assume("The orders that the program states with ThreadSanitizer's annotations are taken on trust.");
  begin_call(operation, Visibility::Observes, {layout::address(address)});
  describe("({})", address);
  return annotated_orders.get().by_identity[byte_identity(address)];
}

// It keeps the value, so that a loop which only annotates still waits.
void release_annotated(const void* address) {
  update(begin_annotation("annotated release", address), Order::Release,
         [](Value old) { return std::optional(old); });
}

void acquire_annotated(const void* address) {
  load(begin_annotation("annotated acquire", address), Order::Acquire);
}

int do_nothing() { return 0; }

}  // namespace

void add_sanitizer_annotations(Imports& imports) {
  imports.model("__tsan_release", release_annotated);
  imports.model("__tsan_acquire", acquire_annotated);
  imports.model({"AnnotateHappensBefore", "WTFAnnotateHappensBefore"},
                [](const char*, int, const void* address) { release_annotated(address); });
  imports.model({"AnnotateHappensAfter", "WTFAnnotateHappensAfter"},
                [](const char*, int, const void* address) { acquire_annotated(address); });
  // A lock is judged by what its code does, and a race is let through only by a suppression, which the
  // verdict lists.
  for (const char* name : {"__tsan_ignore_thread_begin",
                           "__tsan_ignore_thread_end",
                           "__tsan_mutex_create",
                           "__tsan_mutex_destroy",
                           "__tsan_mutex_pre_lock",
                           "__tsan_mutex_post_lock",
                           "__tsan_mutex_pre_unlock",
                           "__tsan_mutex_post_unlock",
                           "__tsan_mutex_pre_signal",
                           "__tsan_mutex_post_signal",
                           "__tsan_mutex_pre_divert",
                           "__tsan_mutex_post_divert",
                           "AnnotateBenignRace",
                           "AnnotateBenignRaceSized",
                           "AnnotateIgnoreReadsBegin",
                           "AnnotateIgnoreReadsEnd",
                           "AnnotateIgnoreWritesBegin",
                           "AnnotateIgnoreWritesEnd",
                           "AnnotateIgnoreSyncBegin",
                           "AnnotateIgnoreSyncEnd",
                           "AnnotateRWLockCreate",
                           "AnnotateRWLockCreateStatic",
                           "AnnotateRWLockDestroy",
                           "AnnotateRWLockAcquired",
                           "AnnotateRWLockReleased",
                           "AnnotateThreadName",
                           "AnnotateNewMemory",
                           "AnnotateMemoryIsInitialized",
                           "AnnotateMemoryIsUninitialized",
                           "RunningOnValgrind"}) {
    imports.host(name, do_nothing);
  }
}

}  // namespace shmcheck::sim
