// What Clang makes of the directives: the interface of LLVM's libomp. Nearly every call begins with its place
// in the source and a number for the thread, which the program only passes back.
#include "shmcheck/sim/api/atomics.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/openmp/locks.hpp"
#include "shmcheck/sim/models/openmp/parts.hpp"
#include "shmcheck/sim/models/openmp/tasks.hpp"
#include "shmcheck/sim/models/openmp/worksharing.hpp"

namespace shmcheck::sim::openmp {
namespace {

struct Place {
  static constexpr std::uint32_t can_reduce_atomically = 0x10;
  static constexpr std::uint32_t has_sections = 0x400;

  bool has(std::uint32_t flag) const { return (read_object(&flags, "OpenMP") & flag) != 0; }

  std::uint32_t reserved;
  std::uint32_t flags;
};

/// See toolchain/library/openmp_fork.cc.
void fork_team(const void* function, std::uint64_t data, bool has_room_for_variables) {
  if (!has_room_for_variables) unsupported("an OpenMP region that shares more than 128 variables");
  run_region(function, data, std::exchange(current_task().next_team_size, 0));
}

// ---- Loops. Clang counts their iterations from 0, and their last bounds are inclusive.

Loop loop_of(std::uint32_t code, std::uint64_t count, std::int64_t chunk_size) {
  enum : std::uint8_t { StaticChunked = 33, Static, Dynamic, Guided, Runtime, Automatic, StaticForSimd = 45 };
  constexpr std::uint32_t ordered_offset = 32;
  code &= 0xff;
  Loop loop{.is_ordered = code >= StaticChunked + ordered_offset,
            .count = count,
            .chunk_size = static_cast<std::uint64_t>(std::max<std::int64_t>(chunk_size, 1))};
  switch (code - (loop.is_ordered ? ordered_offset : 0)) {
    case Static: loop.chunk_size = 0; [[fallthrough]];
    case StaticChunked:
    case StaticForSimd: loop.schedule = Schedule::Static; break;
    case Guided: loop.schedule = Schedule::Guided; break;
    case Runtime:
    case Automatic: loop.chunk_size = 1; break;
    case Dynamic: break;
    default: unsupported(text("the OpenMP schedule {}", code));
  }
  return loop;
}

template <class Index>
struct ClangLoopCalls {
  using Stride = std::make_signed_t<Index>;

  static std::uint64_t count_up_to(Index last) { return std::max<Index>(last + 1, 0); }

  static void give(Chunk chunk, bool has_last, int* is_last, Index* lower, Index* upper) {
    write_object<int>(is_last, has_last ? 1 : 0, "omp for");
    write_object(lower, static_cast<Index>(chunk.begin), "omp for");
    write_object(upper, static_cast<Index>(chunk.end - 1), "omp for");
  }

  static void start_static(const Place* place, int /*thread*/, std::uint32_t code, int* is_last, Index* lower,
                           Index* upper, Stride* stride, Stride /*step*/, Stride chunk_size) {
    const Loop loop = loop_of(code, count_up_to(read_object(upper, "omp for")), chunk_size);
    const Member& member = *current_task().member;
    const Chunk nothing{loop.count, loop.count};
    const Chunk chunk = place->has(Place::has_sections) ? take_sections(loop.count)
                                                        : static_chunk(loop, member, 0).value_or(nothing);
    const std::uint64_t members = member.team->size();
    const bool has_last = loop.chunk_size == 0
                              ? chunk.begin < chunk.end && chunk.end == loop.count
                              : (loop.count - 1) / loop.chunk_size % members == member.number;
    // The program cuts a chunk at the loop's end itself, and adds the stride to both bounds.
    give(loop.chunk_size == 0 ? chunk : Chunk{chunk.begin, chunk.begin + loop.chunk_size}, has_last, is_last,
         lower, upper);
    write_object(stride, static_cast<Stride>(loop.chunk_size == 0 ? loop.count : loop.chunk_size * members),
                 "omp for");
  }

  static void start(const Place* /*place*/, int /*thread*/, std::uint32_t code, Index /*lower*/, Index upper,
                    Stride /*step*/, Stride chunk_size) {
    begin_loop(loop_of(code, count_up_to(upper), chunk_size));
  }

  static int next(const Place* /*place*/, int /*thread*/, int* is_last, Index* lower, Index* upper,
                  Stride* stride) {
    const std::optional<Chunk> chunk = next_chunk("omp for");
    if (!chunk) return 0;
    give(*chunk, chunk->end == current_task().member->loop.count, is_last, lower, upper);
    write_object<Stride>(stride, 1, "omp for");
    return 1;
  }
};

#define ADD_LOOPS(suffix, Index)                                                        \
  imports.model("__kmpc_for_static_init_" suffix, ClangLoopCalls<Index>::start_static); \
  imports.model("__kmpc_dispatch_init_" suffix, ClangLoopCalls<Index>::start);          \
  imports.model("__kmpc_dispatch_next_" suffix, ClangLoopCalls<Index>::next);           \
  imports.model("__kmpc_dispatch_fini_" suffix, [] {})

void add_clang_loop_calls(Imports& imports) {
  ADD_LOOPS("4", std::int32_t);
  ADD_LOOPS("4u", std::uint32_t);
  ADD_LOOPS("8", std::int64_t);
  ADD_LOOPS("8u", std::uint64_t);
}

#undef ADD_LOOPS

/// Tells the program to combine its share by atomics (2), or under the lock (1).
int begin_reduction(const Place* place, int /*thread*/, int /*count*/, std::size_t /*size*/, void* /*data*/,
                    void* /*combine*/, Lock* lock) {
  if (place->has(Place::can_reduce_atomically)) return 2;
  set_lock(lock, "omp reduction");
  return 1;
}

void end_reduction(const Place* place, int /*thread*/, Lock* lock) {
  if (!place->has(Place::can_reduce_atomically)) unset_lock(lock, "end of omp reduction");
}

void copy_private(const Place* /*place*/, int /*thread*/, std::size_t /*size*/, std::uint64_t data,
                  const void* copier, int has_run_single) {
  has_run_single != 0 ? broadcast(data) : void(call_program(copier, data, await_broadcast()));
  barrier();
}

// ---- Tasks

/// The program's private variables follow it in its block, and then the pointers to the shared ones.
struct TaskBlock {
  void* shared;
  const void* entry;
  std::int32_t part;
  const void* destructor;
};

/// It lies before the `TaskBlock`, where the program does not look.
struct alignas(64) TaskHeader {
  static constexpr std::uint32_t final_flag = 2;
  static constexpr std::uint32_t destructor_flag = 8;
  static constexpr std::uint32_t detach_flag = 0x40;

  std::uint32_t flags;
  bool has_started;
};

TaskHeader& header_of(TaskBlock* block) { return reinterpret_cast<TaskHeader*>(block)[-1]; }
bool is_final(TaskBlock* block) { return (header_of(block).flags & TaskHeader::final_flag) != 0; }

TaskBlock* allocate_task(const Place* /*place*/, int /*thread*/, std::uint32_t flags, std::size_t own_bytes,
                         std::size_t shared_bytes, const void* entry) {
  if ((flags & TaskHeader::detach_flag) != 0) unsupported("a task with a detach clause");
  const std::size_t shared_at = sizeof(TaskHeader) + layout::round_up(own_bytes, sizeof(void*));
  auto* const header = static_cast<TaskHeader*>(heap_allocate(shared_at + shared_bytes, alignof(TaskHeader)));
  note_allocation(header, shared_at + shared_bytes, "omp task");
  header->flags = flags;
  auto* const block = reinterpret_cast<TaskBlock*>(header + 1);
  block->shared = reinterpret_cast<std::byte*>(header) + shared_at;
  block->entry = entry;
  return block;
}

void free_task(TaskBlock* block) {
  if ((header_of(block).flags & TaskHeader::destructor_flag) != 0)
    call_program(block->destructor, 0, layout::address(block));
  heap_free(&header_of(block), "end of omp task");
}

void run_task_block(const Body& body) {
  auto* const block = layout::pointer<TaskBlock>(body.argument);
  header_of(block).has_started = true;
  call_program(block->entry, 0, body.argument);
  free_task(block);
}

struct ClangDependence {
  std::uint64_t address;
  std::size_t size;
  std::uint8_t kind;
};

std::span<const Dependence> read_clang_dependences(int count, const ClangDependence* list) {
  enum : std::uint8_t { In = 1, InOut = 3 };
  auto& dependences = make<std::pmr::vector<Dependence>>(arena());
  for (const ClangDependence& item : std::span(list, count)) {
    const std::uint8_t kind = read_object(&item.kind, "omp depend");
    if (kind > InOut) unsupported("a dependence of the kind mutexinoutset or inoutset");
    dependences.push_back({read_object(&item.address, "omp depend"), kind != In});
  }
  return dependences;
}

int submit_task(const Place* /*place*/, int /*thread*/, TaskBlock* block, int count,
                const ClangDependence* list) {
  // An untied task submits the rest of itself at each scheduling point. It stays on its thread.
  if (header_of(block).has_started) {
    call_program(block->entry, 0, layout::address(block));
  } else {
    create_task({run_task_block, nullptr, layout::address(block)}, read_clang_dependences(count, list),
                is_final(block));
  }
  return 0;
}

void add_clang_task_calls(Imports& imports) {
  imports.model("__kmpc_omp_task_alloc", allocate_task);
  imports.model("__kmpc_omp_task_with_deps", submit_task);
  imports.model("__kmpc_omp_task", [](const Place* place, int thread, TaskBlock* block) {
    return submit_task(place, thread, block, 0, nullptr);
  });
  imports.model("__kmpc_omp_task_begin_if0", [](const Place*, int, TaskBlock* block) {
    header_of(block).has_started = true;
    begin_undeferred_task(is_final(block));
  });
  imports.model("__kmpc_omp_task_complete_if0", [](const Place*, int, TaskBlock* block) {
    free_task(block);
    end_undeferred_task();
  });
  imports.model({"__kmpc_omp_wait_deps", "__kmpc_omp_taskwait_deps_51"},
                [](const Place*, int, int count, const ClangDependence* list) {
                  await_dependences(read_clang_dependences(count, list));
                });
  imports.model("__kmpc_omp_taskwait", [] { return await_children(), 0; });
  imports.model("__kmpc_omp_taskyield", [] { return yield_to_tasks(), 0; });
  imports.model("__kmpc_taskgroup", begin_task_group);
  imports.model("__kmpc_end_taskgroup", end_task_group);
}

}  // namespace

void add_clang_calls(Imports& imports) {
  imports.model("__kmpc_global_thread_num", [] { return 0; });
  imports.model({"__kmpc_push_proc_bind", "__kmpc_for_static_fini", "__kmpc_dispatch_deinit",
                 "__kmpc_end_single", "__kmpc_end_master", "__kmpc_end_masked"},
                [] {});
  imports.model("__shmcheck_omp_fork", fork_team);
  imports.model("__kmpc_push_num_threads",
                [](const Place*, int, std::uint32_t threads) { current_task().next_team_size = threads; });
  imports.model("__kmpc_serialized_parallel", [] {
    current_task().next_team_size = 0;
    begin_region(1, {});
  });
  imports.model("__kmpc_end_serialized_parallel", end_region);
  imports.model("__kmpc_barrier", barrier);
  imports.model("__kmpc_flush", [] { atomic_fence(Order::SeqCst); });

  add_clang_loop_calls(imports);
  imports.model("__kmpc_ordered", begin_ordered);
  imports.model("__kmpc_end_ordered", end_ordered);
  imports.model("__kmpc_single", []() -> int { return begin_single(); });
  imports.model("__kmpc_copyprivate", copy_private);
  imports.model("__kmpc_master", []() -> int { return reveal_member().number == 0; });
  imports.model("__kmpc_masked", [](const Place*, int, std::uint32_t number) -> int {
    return reveal_member().number == number;
  });

  imports.model({"__kmpc_critical", "__kmpc_critical_with_hint"},
                [](const Place*, int, Lock* name) { set_lock(name, "omp critical"); });
  imports.model("__kmpc_end_critical",
                [](const Place*, int, Lock* name) { unset_lock(name, "end of omp critical"); });
  imports.model({"__kmpc_reduce", "__kmpc_reduce_nowait"}, begin_reduction);
  // The compiler adds the barrier that follows.
  imports.model({"__kmpc_end_reduce", "__kmpc_end_reduce_nowait"}, end_reduction);
  add_clang_task_calls(imports);
}

}  // namespace shmcheck::sim::openmp
