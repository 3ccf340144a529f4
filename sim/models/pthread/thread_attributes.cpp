// Thread attributes. Names and processors are checked and dropped: every schedule is explored anyway.
#include "shmcheck/sim/models/pthread/thread_attributes.hpp"

#include <algorithm>

#include "shmcheck/sim/models/pthread/lifecycle.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"

namespace shmcheck::sim {
namespace {

int set_stack_size(ThreadAttributes* attributes, std::size_t bytes) {
  constexpr std::size_t min_stack_bytes = 16384;
  if (bytes < min_stack_bytes) return EINVAL;
  assume("Threads have the simulator's stack size, not the one that the program asks for.");
  write_object(&attributes->stack_bytes, bytes, "pthread_attr_setstacksize");
  return 0;
}

int set_guard_size(ThreadAttributes* attributes, std::size_t bytes) {
  write_object(&attributes->guard_bytes, bytes, "pthread_attr_setguardsize");
  return 0;
}

template <std::size_t ThreadAttributes::*Field>
int get_size(const ThreadAttributes* attributes, std::size_t* bytes) {
  write_object(bytes, read_object(&(attributes->*Field), "read of attributes"), "read of attributes");
  return 0;
}

int set_scope(ThreadAttributes*, int scope) {
  if (scope == PTHREAD_SCOPE_SYSTEM) return 0;
  return scope == PTHREAD_SCOPE_PROCESS ? ENOTSUP : EINVAL;
}

int set_name(ThreadHandle, const char* name) {
  constexpr std::size_t max_length = 15;
  return read_string(name, "pthread_setname_np").size() > max_length ? ERANGE : 0;
}

void note_dropped_affinity() {
  assume(
      "An affinity that is set through the thread library does not show in sched_getaffinity or "
      "sched_getcpu.");
}

int set_affinity(ThreadHandle, std::size_t bytes, const std::uint8_t* set) {
  check_read(set, bytes, "pthread_setaffinity_np");
  note_dropped_affinity();
  for (std::size_t cpu = 0; cpu < std::min<std::size_t>(job().cpus, bytes * 8); ++cpu) {
    if ((set[cpu / 8] >> cpu % 8 & 1) != 0) return 0;
  }
  return EINVAL;
}

int set_initial_affinity(ThreadAttributes*, std::size_t bytes, const void* set) {
  check_read(set, bytes, "pthread_attr_setaffinity_np");
  note_dropped_affinity();
  return 0;
}

}  // namespace

void add_thread_attribute_imports(Imports& imports) {
  using A = ThreadAttributes;
  imports.model("pthread_attr_init", reset_attributes<A>);
  imports.model("pthread_attr_destroy", destroy_attributes);
  imports.model("pthread_attr_setdetachstate", set_attribute<A, &A::detached, PTHREAD_CREATE_DETACHED>);
  imports.model("pthread_attr_getdetachstate", get_attribute<A, &A::detached>);
  imports.model("pthread_attr_setstacksize", set_stack_size);
  imports.model("pthread_attr_getstacksize", get_size<&A::stack_bytes>);
  imports.model("pthread_attr_setguardsize", set_guard_size);
  imports.model("pthread_attr_getguardsize", get_size<&A::guard_bytes>);
  imports.model("pthread_attr_setscope", set_scope);
  imports.model("pthread_attr_setaffinity_np", set_initial_affinity);
  imports.model("pthread_setname_np", set_name);
  imports.model("pthread_setaffinity_np", set_affinity);
}

}  // namespace shmcheck::sim
