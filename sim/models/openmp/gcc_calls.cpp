// What GCC makes of the directives: the interface of libgomp. It computes static loops and `master` in line.
#include <algorithm>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/openmp/locks.hpp"
#include "shmcheck/sim/models/openmp/parts.hpp"
#include "shmcheck/sim/models/openmp/tasks.hpp"
#include "shmcheck/sim/models/openmp/worksharing.hpp"

namespace shmcheck::sim::openmp {
namespace {

using std::uint64_t;

ProcessLocal<Lock> unnamed_critical;
/// For atomic constructs and reductions that no instruction can do.
ProcessLocal<Lock> atomic_lock;

// ---- Loops. `schedule(runtime)` is dynamic with chunks of 1, which has the division of every schedule.

template <Schedule Kind, bool IsOrdered>
Loop unsigned_loop(bool goes_up, uint64_t first, uint64_t end, uint64_t step, uint64_t chunk_size) {
  const uint64_t count = goes_up ? iterations_in(end - std::min(first, end), step)
                                 : iterations_in(first - std::min(first, end), -step);
  return {Kind, IsOrdered, count, chunk_size, first, step};
}

template <Schedule Kind, bool IsOrdered>
Loop signed_loop(long first, long end, long step, long chunk_size) {
  constexpr uint64_t sign = uint64_t{1} << 63;
  Loop loop = unsigned_loop<Kind, IsOrdered>(step > 0, first ^ sign, end ^ sign, step, chunk_size);
  loop.first = first;
  return loop;
}

bool continue_loop(uint64_t* first, uint64_t* end) {
  const std::optional<Chunk> chunk = next_chunk("omp for");
  if (!chunk) return false;
  const Loop& loop = current_task().member->loop;
  write_object(first, loop.first + chunk->begin * loop.step, "omp for");
  write_object(end, loop.first + chunk->end * loop.step, "omp for");
  return true;
}

template <Schedule Kind, bool IsOrdered>
struct LoopCalls {
  static bool start(long first, long end, long step, long chunk_size, uint64_t* from, uint64_t* to) {
    begin_loop(signed_loop<Kind, IsOrdered>(first, end, step, chunk_size));
    return continue_loop(from, to);
  }
  static bool start_unsigned(bool goes_up, uint64_t first, uint64_t end, uint64_t step, uint64_t chunk_size,
                             uint64_t* from, uint64_t* to) {
    begin_loop(unsigned_loop<Kind, IsOrdered>(goes_up, first, end, step, chunk_size));
    return continue_loop(from, to);
  }
  static void start_team(const void* function, uint64_t data, unsigned threads, long first, long end,
                         long step, long chunk_size) {
    run_region(function, data, threads, signed_loop<Kind, IsOrdered>(first, end, step, chunk_size));
  }
};

template <bool IsOrdered>
struct RuntimeLoopCalls {
  using Dynamic = LoopCalls<Schedule::Dynamic, IsOrdered>;

  static bool start(long first, long end, long step, uint64_t* from, uint64_t* to) {
    return Dynamic::start(first, end, step, 1, from, to);
  }
  static bool start_unsigned(bool goes_up, uint64_t first, uint64_t end, uint64_t step, uint64_t* from,
                             uint64_t* to) {
    return Dynamic::start_unsigned(goes_up, first, end, step, 1, from, to);
  }
  static void start_team(const void* function, uint64_t data, unsigned threads, long first, long end,
                         long step) {
    Dynamic::start_team(function, data, threads, first, end, step, 1);
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and a type.
#define ADD_LOOP(name, ...)                                                                 \
  imports.model("GOMP_loop_" name "_start", __VA_ARGS__::start);                            \
  imports.model("GOMP_loop_ull_" name "_start", __VA_ARGS__::start_unsigned);               \
  imports.model({"GOMP_loop_" name "_next", "GOMP_loop_ull_" name "_next"}, continue_loop); \
  imports.model("GOMP_parallel_loop_" name, __VA_ARGS__::start_team)
// NOLINTEND(bugprone-macro-parentheses)

void add_loop_calls(Imports& imports) {
  using enum Schedule;
  ADD_LOOP("static", LoopCalls<Static, false>);
  ADD_LOOP("dynamic", LoopCalls<Dynamic, false>);
  ADD_LOOP("nonmonotonic_dynamic", LoopCalls<Dynamic, false>);
  ADD_LOOP("guided", LoopCalls<Guided, false>);
  ADD_LOOP("nonmonotonic_guided", LoopCalls<Guided, false>);
  ADD_LOOP("runtime", RuntimeLoopCalls<false>);
  ADD_LOOP("nonmonotonic_runtime", RuntimeLoopCalls<false>);
  ADD_LOOP("maybe_nonmonotonic_runtime", RuntimeLoopCalls<false>);
  ADD_LOOP("ordered_static", LoopCalls<Static, true>);
  ADD_LOOP("ordered_dynamic", LoopCalls<Dynamic, true>);
  ADD_LOOP("ordered_guided", LoopCalls<Guided, true>);
  ADD_LOOP("ordered_runtime", RuntimeLoopCalls<true>);
}

#undef ADD_LOOP

/// Sections count from 1.
unsigned next_section() {
  const std::optional<Chunk> chunk = next_chunk("omp sections");
  return chunk ? static_cast<unsigned>(chunk->end) : 0;
}

// ---- Tasks

/// The list has its length, the number of writers, and the addresses with the writers first. If it begins
/// with 0, the length and the numbers of `out`, `mutexinoutset` and `in` items follow.
std::span<const Dependence> read_gcc_dependences(const uint64_t* list) {
  const auto at = [&](uint64_t index) { return read_object(list + index, "omp depend"); };
  const bool is_long = at(0) == 0;
  const uint64_t count = at(is_long ? 1 : 0);
  if (count == 0) return {};
  const uint64_t writers = at(is_long ? 2 : 1);
  if (is_long && writers + at(4) != count) unsupported("a dependence of the kind mutexinoutset or depobj");
  auto& dependences = make<std::pmr::vector<Dependence>>(arena());
  for (uint64_t index = 0; index < count; ++index)
    dependences.push_back({at(index + (is_long ? 5 : 2)), index < writers});
  return dependences;
}

void call_and_free(const Body& body) {
  call_outlined(body);
  heap_free(layout::pointer(body.argument), "end of omp task");
}

void start_task(const void* function, const void* data, const void* copier, long size, long alignment,
                bool may_defer, unsigned flags, const uint64_t* depend) {
  constexpr unsigned final_flag = 2;
  constexpr unsigned depend_flag = 8;
  constexpr unsigned detach_flag = 1 << 13;
  if ((flags & detach_flag) != 0) unsupported("a task with a detach clause");
  void* const copy = heap_allocate(size, std::max<std::size_t>(alignment, alignof(std::max_align_t)));
  note_allocation(copy, size, "omp task");
  if (copier != nullptr) {
    call_program(copier, layout::address(copy), layout::address(data));
  } else {
    check_read(data, size, "omp task");
    copy_bytes(copy, data, size, "omp task");
  }
  const Body body{call_and_free, function, layout::address(copy)};
  const auto dependences =
      (flags & depend_flag) != 0 ? read_gcc_dependences(depend) : std::span<Dependence>();
  may_defer ? create_task(body, dependences, (flags & final_flag) != 0)
            : run_undeferred_task(body, dependences, (flags & final_flag) != 0);
}

}  // namespace

void add_gcc_calls(Imports& imports) {
  imports.model("GOMP_parallel", [](const void* function, uint64_t data, unsigned threads) {
    run_region(function, data, threads);
  });
  imports.model({"GOMP_barrier", "GOMP_loop_end", "GOMP_sections_end"}, barrier);
  imports.model({"GOMP_loop_end_nowait", "GOMP_sections_end_nowait"}, [] {});
  add_loop_calls(imports);
  imports.model("GOMP_ordered_start", begin_ordered);
  imports.model("GOMP_ordered_end", end_ordered);

  imports.model("GOMP_parallel_sections",
                [](const void* function, uint64_t data, unsigned threads, unsigned count) {
                  run_region(function, data, threads, Loop{.count = count});
                });
  imports.model("GOMP_sections_start", [](unsigned count) {
    begin_loop({.count = count});
    return next_section();
  });
  imports.model("GOMP_sections_next", next_section);
  imports.model("GOMP_single_start", begin_single);
  imports.model("GOMP_single_copy_start", [] { return begin_single() ? 0 : await_broadcast(); });
  imports.model("GOMP_single_copy_end", broadcast);

  imports.model("GOMP_critical_start", [] { set_lock(&unnamed_critical.get(), "omp critical"); });
  imports.model("GOMP_critical_end", [] { unset_lock(&unnamed_critical.get(), "end of omp critical"); });
  imports.model("GOMP_critical_name_start", [](Lock* name) { set_lock(name, "omp critical"); });
  imports.model("GOMP_critical_name_end", [](Lock* name) { unset_lock(name, "end of omp critical"); });
  imports.model("GOMP_atomic_start", [] {
    assume("An OpenMP atomic that GCC makes of a lock orders memory as the lock does.");
    set_lock(&atomic_lock.get(), "omp atomic");
  });
  imports.model("GOMP_atomic_end", [] { unset_lock(&atomic_lock.get(), "end of omp atomic"); });

  imports.model("GOMP_task", start_task);
  imports.model("GOMP_taskwait", await_children);
  imports.model("GOMP_taskwait_depend",
                [](const uint64_t* list) { await_dependences(read_gcc_dependences(list)); });
  imports.model("GOMP_taskyield", yield_to_tasks);
  imports.model("GOMP_taskgroup_start", begin_task_group);
  imports.model("GOMP_taskgroup_end", end_task_group);
}

}  // namespace shmcheck::sim::openmp
