// Creates, joins and ends threads. A thread's end is one write, which its joiner awaits.
#include "shmcheck/sim/models/pthread/lifecycle.hpp"

#include <map>
#include <memory_resource>
#include <optional>

#include "shmcheck/sim/api/descriptor_numbers.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/models/kernel/futexes/wait_queue.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/pthread/cancellation.hpp"
#include "shmcheck/sim/models/pthread/mutex.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"
#include "shmcheck/sim/models/pthread/thread_attributes.hpp"

namespace shmcheck::sim {
namespace {

struct ThreadRecord {
  ThreadHandle handle = nullptr;
  const void* routine = nullptr;
  std::uint64_t argument = 0;
  /// Unless it is null, it runs in place of `routine`.
  void (*library_body)(void*) = nullptr;
  // What the thread inherits from its creator.
  Heritage heritage;
  const unsigned char* affinity = nullptr;
  /// Written before the release store to `ended`, so a joiner may read it.
  std::uint64_t result = 0;
  /// See `end_of`.
  Cell* ended = nullptr;
  /// `model::none` for a process's first thread.
  ThreadId id = model::none;
  bool knows_its_handle = false;
};

struct ThreadRecords {
  std::pmr::map<std::pair<ProcessId, ThreadHandle>, ThreadRecord> by_handle{arena()};
  bool has_any_ended = false;
};

/// The handles of the threads that a thread has joined, and that may come back.
struct SpentHandles {
  struct Link {
    ThreadHandle handle;
    const Link* earlier;
  };

  const Link* latest;
  std::optional<bool> are_reused;
};

ExecutionLocal<ThreadRecords> threads;
ProcessLocal<Claim> first_thread_claim;
/// Null in a process's first thread.
ThreadLocal<ThreadRecord*> own_record;
ThreadLocal<SpentHandles> spent_handles;

ThreadRecord& thread_of(ThreadHandle handle) { return threads.get().by_handle[{this_process(), handle}]; }

/// The same for a handle that the program has passed.
ThreadRecord& thread_named(ThreadHandle handle, std::string_view operation) {
  auto& known = threads.get().by_handle;
  if (const auto found = known.find({this_process(), handle}); found != known.end()) return found->second;
  if (handle != &first_thread_claim.get())
    end_with_misuse(operation, "of something that is no thread of this process");
  return thread_of(handle);
}

/// A process's first thread lingers until the others have ended, so its join needs a cell of its own.
Cell& end_of(ThreadRecord& thread) {
  if (thread.ended == nullptr) thread.ended = &make<Cell>();
  return *thread.ended;
}

/// Opens a call that joins or detaches.
ThreadRecord& begin_claim(ThreadHandle handle, std::string_view operation) {
  begin_call(operation, Visibility::Observes, {reinterpret_cast<std::uintptr_t>(handle)});
  ThreadRecord& thread = thread_named(handle, operation);
  // Two claims are wrong in either order, so this comes before the check for races.
  if (*handle != Claim::Joinable) {
    end_with_misuse(operation, *handle == Claim::Detached ? "of a thread that is detached"
                               : *handle == Claim::Joined ? "of a thread that has already been joined"
                                                          : "of a thread that another thread is joining");
  }
  check_read(handle, sizeof *handle, operation);
  return thread;
}

/// glibc gives a new thread the stack, and so the `pthread_t`, of the one that was joined last. That is a
/// choice, made once by each creator, and only among threads that have asked who they are.
ThreadHandle new_handle() {
  if (threads.get().has_any_ended) {
    assume(
        "A new thread's stack and thread-locals are at new addresses. It can have the pthread_t of an "
        "earlier "
        "one only if that called pthread_self, and the same thread joined it.");
  }
  SpentHandles& spent = spent_handles.get();
  if (spent.latest != nullptr && !spent.are_reused) spent.are_reused = choose(2) == 1;
  if (spent.latest == nullptr || !*spent.are_reused)
    return static_cast<ThreadHandle>(heap_allocate(sizeof(Claim)));
  return std::exchange(spent.latest, spent.latest->earlier)->handle;
}

[[noreturn]] void finish(std::uint64_t result) {
  end_cancellation();
  run_thread_destructors();
  run_key_destructors();
  begin_call("thread exit", Visibility::Observes);
  on_thread_exit();
  WaitQueue::abandon();
  abandon_robust_mutexes();
  ThreadRecord& self = own_record.get() != nullptr ? *own_record.get() : thread_of(own_handle());
  self.result = result;
  threads.get().has_any_ended = true;
  if (thread_key() == this_process()) store(end_of(self), 1, Order::Release);
  exit_thread();
  exit_process(0);
}

void run_thread(void* record) {
  const ThreadRecord& self = *(own_record.get() = static_cast<ThreadRecord*>(record));
  inherit(self.heritage);
  set_affinity_mask(self.affinity);
  if (self.library_body == nullptr) finish(call_program(self.routine, self.argument));
  self.library_body(layout::pointer(self.argument));
  finish(0);
}

ThreadRecord& new_record(Claim claim, std::uint64_t argument) {
  const ThreadHandle created = new_handle();
  *created = claim;
  ThreadRecord& thread = thread_of(created);
  thread.heritage = heritage();
  thread.affinity = affinity_mask();
  thread.handle = created;
  thread.argument = argument;
  return thread;
}

ThreadStart start_of(const ThreadRecord& thread) {
  std::uint64_t routine = layout::address(thread.routine);
  for (const std::uint64_t inherited : {thread.heritage.signal_mask, layout::address(thread.heritage.armings),
                                        layout::address(thread.affinity)})
    routine = combine(routine, inherited);
  const Image& image = this_image();
  if (!image.program().cxx_library().code().contains(layout::address(thread.routine) - image.bias()))
    return {routine, thread.argument};
  // std::thread hands over a block that holds its function and arguments, and begins with their type.
  const auto* block = layout::pointer<const std::uint64_t>(thread.argument);
  return {combine(routine, *block), thread.argument, heap_block_size(block, "pthread_create")};
}

int thread_create(ThreadHandle* handle, const ThreadAttributes* attributes, const void* routine,
                  std::uint64_t argument) {
  const bool detached = read_attributes(attributes, "pthread_create").detached != 0;
  return create_thread(handle, detached ? Claim::Detached : Claim::Joinable, routine, argument,
                       "pthread_create");
}

int thread_join(ThreadHandle handle, std::uint64_t* result) {
  return join_thread(handle, result, "pthread_join");
}

int thread_tryjoin(ThreadHandle handle, std::uint64_t* result) {
  const int error = join_thread(handle, result, "pthread_tryjoin_np", no_patience);
  return error == ETIMEDOUT ? conclude(EBUSY) : error;
}

int join_until(ThreadHandle handle, std::uint64_t* result, clockid_t clock, const timespec* time,
               std::string_view operation) {
  const std::optional<Patience> patience =
      time == nullptr ? Patience{} : patience_until(clock, time, operation);
  return patience ? join_thread(handle, result, operation, *patience) : EINVAL;
}

int thread_timedjoin(ThreadHandle handle, std::uint64_t* result, const timespec* time) {
  return join_until(handle, result, CLOCK_REALTIME, time, "pthread_timedjoin_np");
}

int thread_clockjoin(ThreadHandle handle, std::uint64_t* result, clockid_t clock, const timespec* time) {
  return join_until(handle, result, clock, time, "pthread_clockjoin_np");
}

int thread_detach(ThreadHandle handle) { return detach_thread(handle, "pthread_detach"); }

ThreadId thread_to_tell(ThreadHandle handle, std::string_view operation) {
  const ThreadRecord& thread = thread_named(handle, operation);
  check_read(handle, sizeof *handle, operation);
  if (*handle == Claim::Joined) end_with_misuse(operation, "of a thread that has already been joined");
  const ThreadId id = handle == own_handle() ? thread_key() : thread.id;
  tell_apart(id);
  return id == model::none ? this_process() : id;
}

int thread_kill(ThreadHandle handle, int signal) {
  return signal_thread(thread_to_tell(handle, "pthread_kill"), signal, "pthread_kill");
}

int thread_cancel(ThreadHandle handle) {
  begin_call("pthread_cancel", Visibility::Observes, {reinterpret_cast<std::uintptr_t>(handle)});
  request_cancellation(thread_to_tell(handle, "pthread_cancel"));
  return conclude(0);
}

int thread_equal(ThreadHandle first, ThreadHandle second) { return first == second ? 1 : 0; }

}  // namespace

ThreadHandle own_handle() {
  return own_record.get() != nullptr ? own_record.get()->handle : &first_thread_claim.get();
}

ThreadHandle tell_own_handle() {
  if (own_record.get() != nullptr) own_record.get()->knows_its_handle = true;
  tell_apart(thread_key());
  return own_handle();
}

int create_thread(ThreadHandle* handle, Claim claim, const void* routine, std::uint64_t argument,
                  std::string_view operation) {
  begin_call(operation, Visibility::Observes, {reinterpret_cast<std::uintptr_t>(handle)});
  if (const int error = inject_error({EAGAIN})) return conclude(error);
  ThreadRecord& thread = new_record(claim, argument);
  thread.routine = routine;
  // Store the handle before the thread starts, as glibc does: std::thread promises that.
  write_object(handle, thread.handle, operation);
  thread.id = spawn_alike_thread(run_thread, &thread, start_of(thread));
  thread.ended = &end_of_thread(thread.id);
  return conclude(0);
}

void start_library_thread(void (*body)(void*), void* argument) {
  ThreadRecord& thread = new_record(Claim::Detached, layout::address(argument));
  thread.library_body = body;
  thread.id = spawn_thread(run_thread, &thread);
  thread.ended = &end_of_thread(thread.id);
}

template <class Result>
int join_thread(ThreadHandle handle, Result* result, std::string_view operation, const Patience& patience) {
  ThreadRecord& thread = begin_claim(handle, operation);
  if (handle == own_handle()) return conclude(EDEADLK);
  bool has_ended = false;
  if (has_run_out(patience)) {
    tell_apart(thread.id);
    has_ended = load(end_of(thread), Order::Acquire) != 0;
  } else {
    *handle = Claim::BeingJoined;
    const Join join = begin_join(thread.id, patience);
    Value unused = 0;
    has_ended = await_once(end_of(thread), unused, patience, join.order) == WaitEnd::Done;
    if (has_ended) finish_join(join, end_of(thread), thread.result);
    *handle = Claim::Joinable;
  }
  if (!has_ended) return conclude(ETIMEDOUT);
  write_object(handle, Claim::Joined, operation);
  if (thread.knows_its_handle && handle != &first_thread_claim.get())
    spent_handles.get().latest = &make<SpentHandles::Link>(handle, spent_handles.get().latest);
  note_possible_number(static_cast<std::uint32_t>(thread.result));
  conclude(0);
  if (result != nullptr) write_object(result, static_cast<Result>(thread.result), operation);
  return 0;
}

template int join_thread(ThreadHandle, int*, std::string_view, const Patience&);

int detach_thread(ThreadHandle handle, std::string_view operation) {
  begin_claim(handle, operation);
  write_object(handle, Claim::Detached, operation);
  return conclude(0);
}

void end_routine(std::uint64_t result) { finish(result); }

void keep_own_handle() {
  const ThreadHandle handle = own_handle();
  ThreadRecord& self = thread_of(handle);
  if (own_record.get() == nullptr) return;
  self.handle = handle;
  own_record.get() = &self;
}

void add_thread_imports(Imports& imports) {
  imports.model("pthread_create", thread_create);
  imports.model("pthread_join", thread_join);
  imports.model("pthread_tryjoin_np", thread_tryjoin);
  imports.model("pthread_timedjoin_np", thread_timedjoin);
  imports.model("pthread_clockjoin_np", thread_clockjoin);
  imports.model("pthread_detach", thread_detach);
  imports.model("pthread_kill", thread_kill);
  imports.model("pthread_cancel", thread_cancel);
  imports.model("pthread_self", tell_own_handle);
  imports.model("pthread_equal", thread_equal);
  imports.model("pthread_exit", leave_thread);
}

}  // namespace shmcheck::sim
