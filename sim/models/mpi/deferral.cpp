#include "shmcheck/sim/models/mpi/deferral.hpp"

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/models/mpi/liberties.hpp"

namespace shmcheck::sim::mpi {
namespace {

struct DeferrableCall {
  std::string_view name;
  Deferrable kind;
  std::size_t arguments;
  /// Which of them names the targets.
  std::size_t target;
};

constexpr DeferrableCall deferrable_calls[]{{"MPI_Win_lock", Deferrable::Lock, 4, 1},
                                            {"MPI_Win_start", Deferrable::Start, 3, 0},
                                            {"MPI_Put", Deferrable::Put, 8, 3},
                                            {"MPI_Get", Deferrable::Get, 8, 3},
                                            {"MPI_Accumulate", Deferrable::Accumulate, 9, 3},
                                            {"MPI_Get_accumulate", Deferrable::GetAccumulate, 12, 6},
                                            {"MPI_Fetch_and_op", Deferrable::FetchAndOp, 7, 3},
                                            {"MPI_Compare_and_swap", Deferrable::CompareAndSwap, 7, 4}};

struct DeferredCall {
  Deferrable kind;
  Call call;
  Vector<std::uint64_t> arguments;
  /// Of a lock or a start.
  Group targets;
};

/// A lock or a start that nothing has needed yet.
struct Opening {
  Deferrable kind;
  ChoiceKey key;
  Window* window;
};

struct Queue {
  /// They are made in this order, so locks that are taken in one order cannot deadlock.
  Vector<DeferredCall> calls;
  /// The rank has communicated since the first of them.
  bool was_passed = false;
  Vector<Opening> openings;
};

ExecutionLocal<Map<std::uint32_t, Queue>> queues;

Queue& own_queue() { return queues.get()[this_rank()]; }

bool chooses_to(std::string_view what) {
  begin_call(what, Visibility::Observes);
  return choose(2) == 1;
}

void make_deferred_calls() {
  Queue& queue = own_queue();
  queue.openings.clear();
  if (queue.calls.empty()) return;
  // The execution without the deferral is the same.
  if (!std::exchange(queue.was_passed, false)) discard_if_searching();
  Call& open = call();
  const Call current = open;
  for (DeferredCall& deferred : std::exchange(queue.calls, {})) {
    open = deferred.call;
    open.frame = current.frame;
    open.arguments = deferred.arguments.data();
    open.is_resumed = true;
    // A wait belongs to the call in which it happens.
    deferred.targets.any() ? void(open.step = current.step) : open.before(open.arguments);
    auto* arguments = static_cast<std::uint64_t*>(scratch(deferred.arguments.size() * sizeof(std::uint64_t)));
    std::ranges::copy(deferred.arguments, arguments);
    call_program(reinterpret_cast<const void*>(open.queries->make_deferred),
                 static_cast<std::uint64_t>(deferred.kind), layout::address(arguments));
    if (deferred.kind == Deferrable::Lock)
      take_lock(static_cast<int>(open.arguments[0]), static_cast<int>(open.arguments[1]));
    if (deferred.kind == Deferrable::Start) see_posts();
  }
  open = current;
}

/// False if the open call cannot be deferred.
bool enqueue(const Group& targets) {
  Call& open = call();
  const DeferrableCall* signature = std::ranges::find(deferrable_calls, open.name, &DeferrableCall::name);
  if (signature == std::end(deferrable_calls)) return false;
  own_queue().calls.push_back(
      {signature->kind, open, {open.arguments, open.arguments + signature->arguments}, targets});
  open.arguments[signature->target] = signature->kind == Deferrable::Start ? MPI_GROUP_EMPTY : MPI_PROC_NULL;
  add_call_detail("which is deferred");
  return true;
}

}  // namespace

void reconsider_deferred(Role role, bool has_acted) {
  Queue& queue = own_queue();
  if (has_acted || role == Role::Communicates) {
    for (const auto& [kind, key, window] : std::exchange(queue.openings, {}))
      kind == Deferrable::Lock ? void(window->deferrable_locks.insert(key)) : note_deferrable_start(key);
    const bool was_passed = !queue.calls.empty() && (std::exchange(queue.was_passed, true) || has_acted);
    if (was_passed && role == Role::Communicates && chooses_to("catch up")) make_deferred_calls();
  }
  // From here on an error may have to be returned, or another thread may need the epoch.
  if (role == Role::Settles || role == Role::Frees || own_rank().handles_errors || process_is_threaded())
    make_deferred_calls();
}

bool defer_opening(Deferrable kind, const Group& targets, bool may_be_deferred) {
  const ChoiceKey key = key_of_call();
  // The caller may load and store in its own memory, and in all of a shared window, as soon as the call
  // returns.
  Window& window = *call().window;
  may_be_deferred = may_be_deferred && window.flavour != MPI_WIN_FLAVOR_SHARED && targets.any() &&
                    (kind == Deferrable::Start || !targets[window.team.self()]);
  if (may_be_deferred && (own_rank().handles_errors || process_is_threaded())) {
    assume("A rank with threads or an MPI error handler has no lock or start deferred.");
    may_be_deferred = false;
  }
  if (may_be_deferred && is_offered(key) && chooses_to("defer")) return enqueue(targets);
  if (!may_be_deferred || !own_queue().calls.empty()) make_deferred_calls();
  if (may_be_deferred) own_queue().openings.push_back({kind, key, &window});
  return false;
}

bool defer_operation(std::uint32_t target) {
  const Vector<DeferredCall>& calls = own_queue().calls;
  if (calls.empty()) return false;
  const auto opens_epoch = [&](const DeferredCall& each) {
    return each.call.window == call().window && each.targets[target];
  };
  if (std::ranges::any_of(calls, opens_epoch) && enqueue({})) return true;
  make_deferred_calls();
  return false;
}

}  // namespace shmcheck::sim::mpi
