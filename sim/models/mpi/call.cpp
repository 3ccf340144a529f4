#include "shmcheck/sim/models/mpi/call.hpp"

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/load/imports.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/deferral.hpp"
#include "shmcheck/sim/models/mpi/liberties.hpp"
#include "shmcheck/sim/models/mpi/monitor.hpp"

namespace shmcheck::sim::mpi {
namespace {

using model::BugKind;

ExecutionLocal<World> the_world;
ExecutionLocal<Map<ThreadId, Call>> calls;
ExecutionLocal<Map<ThreadId, std::span<std::byte>>> scratch_blocks;

const Handlers& handlers() {
  static const Handlers all = [] {
    Handlers table;
    for (const auto add : {add_active_target_calls, add_collective_calls, add_communicator_calls,
                           add_datatype_calls, add_environment_calls, add_message_calls, add_operation_calls,
                           add_passive_target_calls, add_request_calls, add_window_calls}) {
      add(table);
    }
    return table;
  }();
  return all;
}

/// Whether the error class blames the caller, rather than the machine or a peer.
bool is_callers_fault(int code) {
  return code > MPI_SUCCESS && code < MPI_ERR_LASTCODE && code != MPI_ERR_UNKNOWN && code != MPI_ERR_OTHER &&
         code != MPI_ERR_INTERN && code != MPI_ERR_NO_MEM && code != MPI_ERR_PROC_ABORTED &&
         code != MPI_ERR_UNSUPPORTED_OPERATION;
}

[[noreturn]] void end_with_refusal() {
  const Call& wrong = call();
  end_with_misuse(wrong.misuse, wrong.remark, wrong.other);
}

// The library serves one thread of a rank at a time, and the monitor relies on that too.
void take_turn() {
  Rank& rank = own_rank();
  if (rank.is_concurrent) {
    call_program(reinterpret_cast<const void*>(call().queries->lock_library));
    call().holds_library_lock = true;
  } else if (!own_clock().knows(rank.last_return)) {
    end_with_misuse("may run at the same time as another thread's call, which needs MPI_THREAD_MULTIPLE",
                    "the other call is", rank.last_call);
  }
  rank.last_return = {};
  rank.last_call = call().step;
}

void enter(const char* name, std::uint64_t* arguments, const Queries* queries, const void* frame) {
  finish_pending_access();
  Call& open = call();
  if (is_in_library(this_thread())) {
    if (layout::address(frame) >= open.frame) unsupported("leaving an MPI call by a jump or an exception");
    ++open.depth;
    open.is_aborting = std::string_view(name) == "MPI_Abort";
    // A profiling layer passes the call on under the same name.
    if (const Handlers::Pair* pair = handlers().find(name);
        pair != nullptr && !is_local(pair->role) && name != open.name)
      world().has_hidden_calls = true;
    return;
  }
  catch_up(own_event_count());
  open = {.name = name, .arguments = arguments, .queries = queries, .frame = layout::address(frame)};
  open.step = enter_library(open.name);
  if (open.name.ends_with("_c")) open.name.remove_suffix(2);
  open.is_aborting = open.name == "MPI_Abort";

  if (open.name != "MPI_Free_mem") ++own_rank().calls;

  const Handlers::Pair* pair = handlers().find(open.name);
  if (pair == nullptr || world().has_failed) return;
  if (parent_process() != none) unsupported("an MPI call in a forked process");
  if (this_process() != this_rank()) return stop_judging();
  take_turn();
  const bool has_acted = note_own_steps();
  reconsider_deferred(pair->role, has_acted);
  open.before = pair->before;
  open.after = pair->after;
  pair->before(arguments);
  if (!is_local(pair->role)) note_influence();
}

void fail(int code) {
  const Call& failed = call();
  assume("An MPI call that returns its error to the program, as under MPI_ERRORS_RETURN, is no bug.");
  const bool has_received = code == MPI_ERR_TRUNCATE || code == MPI_ERR_IN_STATUS;
  if (!is_callers_fault(code) || failed.is_committed ||
      (has_received && (failed.receive || failed.round || !failed.handles.empty())))
    return stop_judging();
  if (failed.transfer) cancel(*failed.transfer);
  if (failed.result) cancel(*failed.result);
  if (failed.round) take_back_round();
  take_back_messages();
}

void leave(int code) {
  finish_pending_access();
  Call& open = call();
  if (open.depth != 0) {
    --open.depth;
    return;
  }
  if (open.after != nullptr && !world().has_failed) {
    if (code == MPI_SUCCESS && !open.misuse.empty()) end_with_refusal();
    if (code == MPI_SUCCESS && !open.objection.empty())
      end_with_misuse(open.objection, open.remark, open.other);
    code == MPI_SUCCESS ? open.after(open.arguments) : fail(code);
    own_rank().last_return = now();
    if (open.round) open.team->last_calls[open.team->self()].first = now();
    note_return();
  }
  if (open.holds_library_lock) call_program(reinterpret_cast<const void*>(open.queries->unlock_library));
  finish_pending_access();
  leave_library();
  open = {};
  skip_library_events();
}

void miss_call(const char* name) { unsupported(read_string(name, "MPI")); }

}  // namespace

World& world() { return the_world.get(); }
Rank& own_rank() { return world().ranks[this_rank()]; }
Call& call() { return calls.get()[this_thread()]; }
std::uint32_t Team::self() const { return member_of(this_rank()); }

void add_imports(Imports& imports) {
  imports.model("__shmcheck_mpi_enter", enter);
  imports.model("__shmcheck_mpi_leave", leave);
  imports.model("__shmcheck_mpi_choose", answer_question);
  imports.model("__shmcheck_mpi_end_wait", end_optional_wait);
  imports.model("__shmcheck_mpi_miss_call", miss_call);
  process_hooks.on_clean_exit = judge_exit;
}

void refuse(std::string_view reason, std::string_view remark, StepMark other) {
  Call& wrong = call();
  if (!wrong.misuse.empty()) return;
  wrong.misuse = reason;
  wrong.remark = remark;
  wrong.other = other;
  if (!own_rank().handles_errors) end_with_refusal();
}

void object(std::string_view reason, std::string_view remark, StepMark other) {
  if (!own_rank().handles_errors) end_with_misuse(reason, remark, other);
  Call& wrong = call();
  if (wrong.misuse.empty())
    std::tie(wrong.objection, wrong.remark, wrong.other) = std::tuple(reason, remark, other);
}

void end_with_misuse(std::string_view reason, std::string_view remark, StepMark other) {
  const Call& wrong = call();
  add_note(text("rank {} calls it", this_rank()), wrong.step);
  if (!remark.empty()) add_note(remark, other);
  end_with_explained_finding(BugKind::MpiUsage, text("{} {}", wrong.name, reason), {wrong.step, other});
}

void stop_judging() {
  assume("Once an MPI call has failed part-way, or a rank has restarted, MPI's rules are no longer checked.");
  world().has_failed = true;
}

void end_with_early_return(std::uint32_t rank) {
  end_with_finding(
      BugKind::Assertion,
      text("the MPI library's {} has returned before the matching call of rank {}", call().name, rank));
}

void judge_abort(int code, std::string_view message) {
  if (!is_in_library(this_thread())) return;
  const Call& open = call();
  if (!open.misuse.empty()) end_with_refusal();
  if (open.is_aborting) return;
  if (!is_callers_fault(code)) return;
  // The library's line begins with the rank and the call.
  const std::size_t cause = message.find(": ", message.find(open.name));
  end_with_misuse(
      text("is refused: {}", cause == std::string_view::npos ? message : message.substr(cause + 2)));
}

Notice notice() { return {publish(), call().step}; }

void learn(const Notice& notice) {
  own_clock().join(*notice.moment);
  show_source(notice.step);
}

void show_source(StepMark source) {
  if (source == none || call().step == none) return;
  std::vector<model::Source>& sources = recorded_step(call().step)->sources;
  if (std::ranges::count(sources, source, &model::Source::step) == 0) sources.push_back({source, true});
}

void set_call_detail(std::string_view detail) {
  if (model::Step* step = recorded_step(call().step)) step->detail = detail;
}

void add_call_detail(std::string_view remark) {
  model::Step* step = recorded_step(call().step);
  if (step != nullptr && !step->detail.ends_with(remark)) step->detail.append(", ").append(remark);
}

Request begun_request() {
  const Call& open = call();
  return {open.name,    open.step, open.transfer, open.message,
          open.receive, open.team, open.round,    open.result};
}

std::span<const int> peek_array(const int* values, std::int64_t count) {
  if (values == nullptr || count <= 0) return {};
  for (std::int64_t index = 0; index < count; ++index) peek(values + index);
  return {values, static_cast<std::size_t>(count)};
}

int peek(const int* handle) {
  if (handle == nullptr) return 0;
  readable_bytes(handle, sizeof *handle, call().name);
  return *handle;
}

void* scratch(std::size_t bytes) {
  std::span<std::byte>& block = scratch_blocks.get()[this_thread()];
  if (block.size() < bytes) block = {static_cast<std::byte*>(heap_allocate(2 * bytes)), 2 * bytes};
  return block.data();
}

}  // namespace shmcheck::sim::mpi
