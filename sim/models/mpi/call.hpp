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
  void (*after)(std::uint64_t*) = nullptr;
  /// The number of nested MPI calls, as from an error handler, that have not returned.
  std::uint32_t depth = 0;
  bool is_aborting = false;

  /// Set by `refuse`: why the call is wrong, and a remark about an earlier step, `other`.
  std::string_view misuse;
  std::string_view remark;
  StepMark other = none;

  // State that the `before` handler sets up, to be finished after the library returns or undone if it fails.
  Window* window = nullptr;
  model::rma::EpochCall epoch_call;
  Team* team = nullptr;
  std::shared_ptr<Round> round;
  TransferPointer transfer;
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

/// Memory of the program that the library may write to, until the next call.
void* scratch(std::size_t bytes);

template <class Function>
std::uint64_t ask(Function* Queries::*query, auto... arguments) {
  return call_program_without_faults(reinterpret_cast<const void*>(call().queries->*query),
                                     (std::uint64_t)arguments...);
}

/// What the monitor does before a call, and after one that has succeeded and was not refused. Each takes
/// as many of the call's first parameters as it needs, and may take an `int` as a wider integer.
class Handlers {
 public:
  struct Pair {
    void (*before)(std::uint64_t*);
    void (*after)(std::uint64_t*);
  };

  template <auto Before, auto After>
  void add(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) pairs_.emplace(name, Pair{unpack<Before>, unpack<After>});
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

// Handlers for any call.
inline void nothing() {}
inline void keep_handle(const int* handle) { call().handles = {peek(handle)}; }

void add_active_target_calls(Handlers& handlers);
void add_collective_calls(Handlers& handlers);
void add_handle_calls(Handlers& handlers);
void add_message_calls(Handlers& handlers);
void add_operation_calls(Handlers& handlers);
void add_passive_target_calls(Handlers& handlers);
void add_request_calls(Handlers& handlers);
void add_window_calls(Handlers& handlers);

/// These undo what the `before` handler recorded, for a call that has failed.
void take_back_round();
void take_back_messages();

}  // namespace shmcheck::sim::mpi
