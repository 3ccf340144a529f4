// The start and the end of MPI, and what a rank must not leave behind.
#include <numeric>

#include "shmcheck/sim/models/mpi/liberties.hpp"
#include "shmcheck/sim/models/mpi/matching.hpp"
#include "shmcheck/sim/models/mpi/monitor.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"
#include "shmcheck/sim/models/mpi/synchronisation.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Whether the process is between `MPI_Init` and `MPI_Finalize`. Asking costs a program without MPI nothing.
ProcessLocal<bool> uses_mpi;

void after_init() {
  Team*& everyone = world().everyone;
  if (everyone == nullptr) {
    everyone = &make<Team>(Vector<std::uint32_t>(rank_count(job())));
    std::iota(everyone->ranks.begin(), everyone->ranks.end(), 0);
  }
  Rank& rank = own_rank();
  rank.teams = {everyone, &make<Team>(Vector<std::uint32_t>{this_rank()})};
  rank.communicators = {{MPI_COMM_WORLD, rank.teams[0]}, {MPI_COMM_SELF, rank.teams[1]}};
  rank.groups[MPI_GROUP_EMPTY] = {};
  uses_mpi.get() = true;
  agree_on_waiting();
}

void after_init_thread(int*, char***, int, const int* provided) {
  after_init();
  own_rank().is_concurrent = *provided == MPI_THREAD_MULTIPLE;
}

void before_finalize() {
  for (const auto& [handle, window] : own_rank().windows) {
    if (!check_closing(*window)) return;
  }
  describe_call("()");
  if (Team* everyone = find_team(MPI_COMM_WORLD)) enter_round(*everyone);
}

void check_nothing_is_left() {
  const Rank& rank = own_rank();
  for (const auto& [handle, request] : rank.requests)
    end_with_misuse("comes before a request has been completed",
                    text("the request is of the {}", request.name), request.step);
  for (const auto& [handle, window] : rank.windows)
    end_with_misuse("comes before a window has been freed", "the window was created",
                    window->own_part().creation);
  check_all_are_received();
  for (const Team* team : rank.teams) {
    for (const auto& [number, round] : team->rounds) {
      const auto made = std::ranges::find_if(
          round->entries, [](const Round::Entry& entry) { return entry.moment != nullptr; });
      if (round->entries[team->self()].moment || made == round->entries.end()) continue;
      end_with_misuse("comes without a collective call that another rank has made",
                      text("rank {} calls {}", team->ranks[made - round->entries.begin()], made->name),
                      made->step);
    }
  }
}

// Every rank has entered the call by now, so all their messages and collective calls are known.
void after_finalize() {
  learn_from_all(leave_round());
  import_updates();
  if (world().has_hidden_calls) {
    assume("Code inside an MPI call has communicated, so what is left at MPI_Finalize is not checked.");
  } else {
    check_nothing_is_left();
  }
  judge_liberties();
  own_rank().communicators.clear();
  own_rank().windows.clear();
  uses_mpi.get() = false;
}

void after_set_errhandler() { world().handles_errors = own_rank().handles_errors = true; }

}  // namespace

void judge_exit() {
  // A forked child is no rank.
  if (!uses_mpi.get() || this_process() != this_rank() || world().has_failed) return;
  const StepMark last_call = own_rank().last_call;
  add_note(text("the last call of rank {} is", this_rank()), last_call);
  end_with_explained_finding(model::BugKind::MpiUsage,
                             text("rank {} exits without MPI_Finalize", this_rank()), {last_call});
}

void add_environment_calls(Handlers& handlers) {
  handlers.add<nothing, after_init>(Role::Local, {"MPI_Init"});
  handlers.add<nothing, after_init_thread>(Role::Local, {"MPI_Init_thread"});
  handlers.add<before_finalize, after_finalize>(Role::Settles, {"MPI_Finalize"});
  handlers.add<nothing, after_set_errhandler>(Role::Local,
                                              {"MPI_Comm_set_errhandler", "MPI_Win_set_errhandler"});
}

}  // namespace shmcheck::sim::mpi
