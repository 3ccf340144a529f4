// Starts ranks, threads and forked children.
#include <algorithm>
#include <cstring>
#include <filesystem>
#include <numeric>

#include "shmcheck/sim/base/program_mark.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/known_ends.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/memory/private_memory.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

std::size_t command_index(std::uint32_t rank) {
  std::size_t index = 0;
  for (; rank >= job().commands[index].ranks; ++index) rank -= job().commands[index].ranks;
  return index;
}

Thread& new_thread(ThreadId id, void (*body)(void*), void* argument) {
  Engine& state = engine();
  while (state.threads.size() <= id) {
    const auto number = static_cast<ThreadId>(state.threads.size());
    if (state.host_memory.has_reserved({layout::slot_address(number), layout::slot_address(number + 1)}))
      unsupported(text("{} threads beside a mapping at a chosen address", number));
    state.threads.push_back(std::make_unique<Thread>(number));
    state.threads.back()->shares_stack = state.lessons.shared_stacks.contains(number);
  }
  state.thread_bound = std::max(state.thread_bound, id + 1);
  Thread& thread = state.thread(id);
  state.checkpoints.before_change(thread);
  // A long run cannot start over when a peer reaches deeper into a stack, so it checks all of each.
  if (state.is_long) {
    thread.shares_stack = true;
    thread.shared_depth = layout::stack.bytes;
  }
  thread.status = Status::Ready;
  thread.body = body;
  thread.argument = argument;
  thread.was_spawned = state.current != nullptr;
  state.fibers.restart(id);
  return thread;
}

Thread& announced(Thread& thread) {
  if (Recorder* recorder = engine().lane_recorder()) recorder->add_lane(thread);
  return thread;
}

void give_stack_and_locals(Thread& thread) {
  thread.stack_top = layout::stack_top(thread.id);
  thread.gate.registers.rsp = thread.gate.lowest_rsp = thread.stack_top;

  const Elf64_Phdr& locals = thread.process->image->program().thread_locals;
  thread.model_locals = layout::address_of(thread.id, layout::thread_locals) + layout::colour(thread.id);
  thread.program_locals = layout::round_up(thread.model_locals + local_bytes(Scope::Thread),
                                           std::max<std::uint64_t>(locals.p_align, 16));
  thread.slot.use_thread_locals_up_to(thread.program_locals + locals.p_memsz);
}

void initialise_locals(const Thread& thread) {
  const Image& image = *thread.process->image;
  const Elf64_Phdr& locals = image.program().thread_locals;
  zero_private(thread.model_locals, thread.program_locals + locals.p_memsz - thread.model_locals);
  std::memcpy(layout::pointer(thread.program_locals), layout::pointer(image.bias() + locals.p_vaddr),
              locals.p_filesz);
}

Process& new_process(Thread& thread, const ProcessState& state) {
  Process& process = thread.own_process;
  static_cast<ProcessState&>(process) = state;
  process.id = thread.id;
  process.saved_for = engine().checkpoints.latest();
  process.slots.push_back(thread.id);
  const AddressRange globals = state.image->program().writable;
  process.globals = {state.image->bias() + globals.begin, state.image->bias() + globals.end};
  engine().private_bytes += globals.end - globals.begin;
  thread.process = &process;
  return process;
}

/// `kin` says how the process is related to others.
Thread& new_program(Thread& thread, const Program& program, ProcessState kin) {
  Engine& state = engine();
  const ThreadId id = thread.id;
  if (!thread.loaded || &thread.loaded->program() != &program) {
    thread.loaded.reset();
    thread.loaded = std::make_unique<Image>(program, id, state.gates);
  }
  Image& image = *thread.loaded;
  image.reset();
  kin.image = &image;
  kin.home = id;
  new_process(thread, kin);
  zero_private(layout::address_of(id, layout::process_locals), local_bytes(Scope::Process));
  // The constructors of the C++ library have no hooks, so their work is not counted as they go.
  const AddressRange constructors = image.program().constructors;
  state.start_up_cost += 48 * layout::kib * (constructors.end - constructors.begin) / sizeof(void*);
  give_stack_and_locals(thread);
  thread.gate.unchecked_begin = layout::address_of(id, layout::stack);
  thread.gate.unchecked_bytes = state.has_signals ? 0 : thread.stack_top - thread.gate.unchecked_begin;
  return announced(thread);
}

Thread& new_rank(ThreadId id, std::uint32_t rank) {
  const Engine& state = engine();
  return new_program(new_thread(id, state.models.start_rank, nullptr), *state.programs[command_index(rank)],
                     {.rank = rank});
}

/// Returns why the file cannot be run, if it is ours and cannot.
std::string_view add_executed_program(const std::string& path) {
  Engine& state = engine();
  std::error_code error;
  const auto is_same = [&](const auto& known) {
    return std::filesystem::equivalent(known->path, path, error);
  };
  const auto same = std::ranges::find_if(state.programs, is_same);
  try {
    state.executed_programs[path] = same != state.programs.end() ? *same
                                    : has_program_mark(path)     ? std::make_shared<Program>(path)
                                                                 : nullptr;
  } catch (const std::runtime_error& refusal) {
    return keep_text(refusal.what());
  }
  return {};
}

}  // namespace

const model::Job& job() { return engine().job; }
ThreadId this_thread() {
  if (running().reductions.member != nullptr) note_own_identity();
  return running().id;
}
ThreadId thread_key() { return running().id; }
ProcessId this_process() { return running().process->id; }
std::uint32_t this_rank() { return running().process->rank; }
std::uint32_t node_of_rank(std::uint32_t rank) { return rank * job().nodes / rank_count(job()); }
bool process_is_threaded() { return running().process->is_threaded; }
const model::Command& command_of_rank(std::uint32_t rank) { return job().commands[command_index(rank)]; }

Fate& fate_of(ProcessId process) { return engine().thread(process).own_process.fate; }
void begin_dying() { running().is_dying = true; }
ProcessId parent_of(ProcessId process) { return engine().thread(process).own_process.parent; }
ThreadId thread_bound() { return engine().thread_bound; }
std::uint32_t rank_of(ProcessId process) { return engine().thread(process).own_process.rank; }
std::span<const ThreadId> threads_spawned_by(ThreadId thread) { return engine().thread(thread).spawned; }
bool can_observe_reaping() { return engine().observes_reaping; }

bool can_kill_processes() {
  return fault_enabled(model::Fault::Crash) ||
         std::ranges::any_of(engine().programs,
                             [](const auto& program) { return program->can_kill && program->can_fork; });
}

bool is_ending(ThreadId thread) {
  if (thread >= engine().thread_bound) return true;
  const Thread& other = engine().thread(thread);
  return !is_live(other) || other.is_dying || other.process->fate.is_doomed;
}

ProcessId process_of(ThreadId thread) {
  if (thread >= engine().thread_bound) return none;
  const Process* process = engine().thread(thread).process;
  return process == nullptr ? none : process->id;
}

void create_rank(std::uint32_t rank) { new_rank(rank, rank); }

ProcessId spawn_rank_again() {
  return run_spawn([&](ThreadId id) -> Thread& { return new_rank(id, this_rank()); });
}

ThreadId spawn_thread(void (*body)(void*), void* argument) {
  return spawn_thread_with(Order::Release, body, argument);
}

ThreadId spawn_thread_with(Order order, void (*body)(void*), void* argument) {
  if (!arch::has_default_float_modes()) unsupported("starting a thread after `_mm_setcsr`");
  const auto create = [&](ThreadId id) -> Thread& {
    Thread& self = running();
    Thread& thread = new_thread(id, body, argument);
    thread.process = self.process;
    thread.process->is_threaded = true;
    self.gate.unchecked_bytes = 0;
    thread.process->slots.push_back(id);
    thread.known_sizes.append(self.known_sizes);
    self.spawned.push_back(id);
    thread.reductions.inputs = combine(self.reductions.inputs, id);
    give_stack_and_locals(thread);
    return announced(thread);
  };
  return run_spawn(create, order);
}

ProcessId spawn_fork(void (*body)(void*)) {
  return run_spawn([&](ThreadId id) -> Thread& {
    const Thread& self = running();
    Process& parent = *self.process;
    Thread& thread = new_thread(id, body, nullptr);
    Process& child = new_process(thread, {.fate = {.is_killable = parent.image->program().can_kill},
                                          .rank = parent.rank,
                                          .parent = parent.id,
                                          .image = parent.image,
                                          .home = parent.home,
                                          .has_chosen_addresses = parent.has_chosen_addresses});
    child.slots.append(parent.slots);
    child.mappings.append(parent.mappings);
    if (parent.is_threaded && interruptions().pauses_threads) child.forked_by = self.id;
    thread.gate = self.gate;
    thread.stack_top = self.stack_top;
    thread.model_locals = self.model_locals;
    thread.program_locals = self.program_locals;
    thread.known_sizes.append(self.known_sizes);
    thread.reading_places = self.reading_places;
    thread.saved_errno = errno;
    thread.has_begun = true;
    // Take no more checkpoints: they do not cover the memory that overlay.cpp puts aside.
    engine().last_checkpoint = 0;
    share_addresses(parent, child);
    return announced(thread);
  });
}

const Program* load_program(std::string_view path) {
  const auto& known = engine().executed_programs;
  if (!known.contains(path)) {
    const std::string_view problem = add_executed_program(std::string(path));
    if (!problem.empty()) unsupported(text("executing this program ({})", problem));
  }
  return known.find(path)->second.get();
}

ProcessId spawn_program(const Program& program, bool is_child, void (*body)(void*), void* argument) {
  return run_spawn([&](ThreadId id) -> Thread& {
    const Process& own = *running().process;
    return new_program(new_thread(id, body, argument), program,
                       {.fate = {.is_killable = is_child && own.image->program().can_kill},
                        .rank = own.rank,
                        .parent = is_child ? own.id : own.parent,
                        .kind = is_child ? ProcessKind::Started : ProcessKind::AfterExec});
  });
}

ThreadId spawn_kernel_thread(void (*body)(void*), void* argument) {
  return run_spawn([&](ThreadId id) -> Thread& {
    const Thread& self = running();
    const Process& own = *self.process;
    Thread& thread = new_thread(id, body, argument);
    new_process(thread, {.rank = own.rank,
                         .parent = own.id,
                         .image = own.image,
                         .home = own.home,
                         .kind = ProcessKind::OfKernel})
        .globals = {};
    give_stack_and_locals(thread);
    // Its steps have the line of the call that made it.
    thread.gate.registers.rip = self.gate.registers.rip;
    thread.is_dying = true;
    return announced(thread);
  });
}

void end_thread() {
  finish_pending_access();
  running().loops.stop_skipping();
  running().loops.leave();
  check_frames_at_end();
  retire(Status::Ended);
}

bool is_last_thread() { return running().id == running().process->id && count_known_ends(); }

std::uint64_t causal_depth() {
  const std::span<const std::uint32_t> clock = engine().graph->clock(running().last_event);
  return std::accumulate(clock.begin(), clock.end(), std::uint64_t{0});
}

void thread_entry() {
  running().loops.reset();
  if (!std::exchange(running().has_begun, true)) {
    initialise_locals(running());
    running().loops.note_errno_set();
  }
  run_start();
  running().body(running().argument);
}

}  // namespace shmcheck::sim
