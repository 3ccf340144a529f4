// The MPI call that the running thread is in (the "open call"), and the table of handlers for calls.
#pragma once

#include <unordered_map>

#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/base/mpi_layer.hpp"
#include "shmcheck/sim/models/mpi/state.hpp"

namespace shmcheck::sim::mpi {

struct Call {
  /// Without the `_c` of a large-count form.
  std::string_view name;
  std::uint64_t* arguments = nullptr;
  const Queries* queries = nullptr;
  /// The program's stack frames lie above this address.
  std::uint64_t frame = 0;
  StepMark step = none;
  void (*before)(std::uint64_t*) = nullptr;
  void (*after)(std::uint64_t*) = nullptr;
  /// The number of nested MPI calls, as from an error handler, that have not returned.
  std::uint32_t depth = 0;
  bool is_aborting = false;
  bool holds_library_lock = false;
  /// The call was deferred, and is being made now.
  bool is_resumed = false;
  /// A test or a probe whose answer the program knows already, so that it cannot be "not yet".
  bool is_sure = false;
  /// A collective call in which some member needs no data of some other.
  bool is_loose = false;
  bool is_nonblocking = false;

  /// Why the call is wrong, and a remark about an earlier step, `other`.
  std::string_view misuse;
  std::string_view remark;
  StepMark other = none;
  /// Set by `object`, with the two above.
  std::string_view objection;

  // State that the `before` handler sets up, to be finished after the library returns or undone if it fails.
  Window* window = nullptr;
  model::rma::EpochCall epoch_call;
  Team* team = nullptr;
  std::shared_ptr<Round> round;
  TransferPointer transfer;
  /// A collective call's writes.
  TransferPointer result;
  std::shared_ptr<Message> message;
  Channel* channel = nullptr;
  std::shared_ptr<Receive> receive;
  /// The call's handle arguments, saved before the library can overwrite them.
  Vector<int> handles;
  /// The call has changed monitor state that other ranks see, so it cannot be undone if it fails.
  bool is_committed = false;
};

Call& call();

/// The call is wrong; `reason` completes a sentence that begins with its name. This returns only if the
/// program handles errors, and the library then has to refuse the call as well. `remark` is about `other`.
void refuse(std::string_view reason, std::string_view remark = {}, StepMark other = none);

/// As `refuse`, for a mistake that the library does not notice. The call goes on if the program handles
/// errors, and is a finding unless the library refuses it for another reason.
void object(std::string_view reason, std::string_view remark = {}, StepMark other = none);

/// As `refuse`, but always ends the execution: for errors that no library could return to the program.
[[noreturn]] void end_with_misuse(std::string_view reason, std::string_view remark = {},
                                  StepMark other = none);

/// Stops checking MPI's rules, because MPI's state is undefined. The verdict lists that as an assumption.
void stop_judging();

/// Reports a bug in the MPI library: the open call has returned before the matching call of `rank`.
[[noreturn]] void end_with_early_return(std::uint32_t rank);

/// Publishes the running thread's vector clock, with the step of its open call.
Notice notice();
/// Joins the notice's vector clock into the running thread's, and shows that edge in the trace.
void learn(const Notice& notice);
/// Shows an edge from `source` to the open call in the trace, without ordering anything.
void show_source(StepMark source);

/// Sets the arguments that the trace shows for the open call.
void set_call_detail(std::string_view detail);
template <class... Arguments>
void describe_call(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (recording()) set_call_detail(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Adds a remark to them.
void add_call_detail(std::string_view remark);

/// The open call as a request, with what its `before` handler has begun.
Request begun_request();

/// Memory of the program that the library may write to, until the next call.
void* scratch(std::size_t bytes);

template <class Function>
std::uint64_t ask(Function* Queries::*query, auto... arguments) {
  return call_program_without_faults(reinterpret_cast<const void*>(call().queries->*query),
                                     (std::uint64_t)arguments...);
}

/// What a call can mean to other ranks.
enum class Role : std::uint8_t {
  /// Nothing.
  Local,
  /// Nothing, but a deferred call may need the handle that it frees.
  Frees,
  /// It sends, receives or waits.
  Communicates,
  /// It is a lock, a start or an operation, and so may be deferred.
  Accesses,
  /// Nothing can be deferred past it.
  Settles,
};

inline bool is_local(Role role) { return role == Role::Local || role == Role::Frees; }

/// What the monitor does before a call, and after one that has succeeded and was not refused. Each takes
/// as many of the call's first parameters as it needs, and may take an `int` as a wider integer.
class Handlers {
 public:
  struct Pair {
    void (*before)(std::uint64_t*);
    void (*after)(std::uint64_t*);
    Role role;
  };

  template <auto Before, auto After>
  void add(Role role, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) pairs_.emplace(name, Pair{unpack<Before>, unpack<After>, role});
  }

  const Pair* find(std::string_view name) const {
    const auto found = pairs_.find(name);
    return found == pairs_.end() ? nullptr : &found->second;
  }

 private:
  template <class... Parameters, std::size_t... Index>
  static void invoke(void (*function)(Parameters...), [[maybe_unused]] std::uint64_t* words,
                     std::index_sequence<Index...> /*indices*/) {
    function((Parameters)words[Index]...);
  }

  template <auto Function>
  static void unpack(std::uint64_t* words) {
    [&]<class... Parameters>(void (*function)(Parameters...)) {
      invoke(function, words, std::index_sequence_for<Parameters...>());
    }(Function);
  }

  std::unordered_map<std::string_view, Pair> pairs_;
};

/// Reads a handle from the program's memory; 0 for a null pointer, which the library refuses.
int peek(const int* handle);

/// The same for an array, which is empty if the library will refuse it.
std::span<const int> peek_array(const int* values, std::int64_t count);

/// The handle that the call has stored through its argument at `position`.
inline int made_handle(std::size_t position) {
  return *reinterpret_cast<const int*>(call().arguments[position]);
}

// Handlers for any call.
inline void nothing() {}
inline void keep_handle(const int* handle) { call().handles = {peek(handle)}; }

/// Keeps the request that the call has stored through its argument at `Position`.
template <std::size_t Position>
void keep_request() {
  own_rank().requests[made_handle(Position)] = begun_request();
}

void add_active_target_calls(Handlers& handlers);
void add_collective_calls(Handlers& handlers);
void add_communicator_calls(Handlers& handlers);
void add_datatype_calls(Handlers& handlers);
void add_environment_calls(Handlers& handlers);
void add_message_calls(Handlers& handlers);
void add_operation_calls(Handlers& handlers);
void add_passive_target_calls(Handlers& handlers);
void add_request_calls(Handlers& handlers);
void add_window_calls(Handlers& handlers);

/// These undo what the `before` handler recorded, for a call that has failed.
void take_back_round();
void take_back_messages();

}  // namespace shmcheck::sim::mpi
