// Checks each scenario of tests/programs/rma in its correct and its wrong form, and reads the reports.
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <sstream>

#include "shmcheck/sim/check/check.hpp"
#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/tests/support/true_traces.hpp"
#include "shmcheck/traces/dwarf_symbols.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/text.hpp"

namespace shmcheck::tests {
namespace {

using model::BugKind;
using Words = std::vector<std::string>;
using Lines = std::set<std::uint32_t>;

struct Scenario {
  std::string name;
  /// Part of what the report of the wrong form says.
  std::string phrase;
  std::uint32_t ranks = 2;
};

/// The lines with an arrow in the scenario's own function, or with an arrow and its name.
Lines marked_lines(const std::string& file, const std::string& name) {
  std::istringstream source(read_file(program_source(file)));
  Lines marked;
  std::uint32_t number = 0;
  bool is_inside = false;
  for (std::string line; std::getline(source, line);) {
    ++number;
    is_inside = line == "SCENARIO(" + name + ") {" || (is_inside && line != "}");
    if (line.ends_with(is_inside ? "/* <- */" : "/* <- " + name + " */")) marked.insert(number);
  }
  return marked;
}

class Monitor : public testing::Test {
 protected:
  model::Report check(const Words& arguments, std::uint32_t ranks, std::uint64_t executions) {
    model::Report report =
        sim::check({.commands = {{program_, arguments, ranks}}, .strict_rma = is_strict},
                   {.search = sim::Search::Random, .executions = executions, .jobs = 1}, symbols_);
    EXPECT_EQ(falsehoods_in(report.trace.value_or(model::Trace())), Words());
    return report;
  }

  /// One job runs them in turn, since starting a check costs more than running one.
  void expect_clean(const std::string& form, const std::vector<Scenario>& scenarios) {
    std::map<std::uint32_t, Words> by_ranks;
    for (const Scenario& scenario : scenarios)
      by_ranks.try_emplace(scenario.ranks, Words{form}).first->second.push_back(scenario.name);
    for (const auto& [ranks, arguments] : by_ranks) {
      const model::Report report = check(arguments, ranks, 25);
      EXPECT_EQ(report.verdict, model::Verdict::NoBugFound) << traces::report_text(report);
    }
  }

  void expect_pairs(const std::string& file, BugKind kind, const std::vector<Scenario>& scenarios) {
    expect_clean("correct", scenarios);
    for (const Scenario& scenario : scenarios) {
      SCOPED_TRACE(scenario.name);
      const model::Report wrong = check({"wrong", scenario.name}, scenario.ranks, 500);
      const std::string text = traces::report_text(wrong);
      EXPECT_NE(text.find(scenario.phrase), std::string::npos) << text;
      if (!wrong.trace) continue;
      Lines cited;
      for (const std::uint32_t step : wrong.trace->finding->steps)
        cited.insert(wrong.trace->steps[step].site.line);
      EXPECT_EQ(wrong.trace->finding->kind, kind) << text;
      EXPECT_EQ(cited, marked_lines(file, scenario.name)) << text;
    }
  }

  bool is_strict = false;

 private:
  TempFolder folder_;
  traces::DwarfSymbols symbols_;
  std::string program_ = build_for_simulator("rma/main.c", folder_,
                                             {program_source("rma/races.c"), program_source("rma/misuse.c"),
                                              program_source("rma/messages.c"), "-pthread"});
};

TEST_F(Monitor, FindsRacesAndNamesWhatIsMissing) {
  expect_pairs(
      "rma/races.c", BugKind::RmaRace,
      {{"flush_local_frees_only_the_buffer", "at its target until MPI_Win_flush or MPI_Win_unlock"},
       {"flush_names_its_target", "RMA race on seen (a buffer of MPI_Get)"},
       {"a_request_completes_its_own_operation", "until MPI_Wait"},
       {"a_fence_completes_only_at_the_target", "MPI_Barrier is missing", 3},
       {"a_test_that_fails_completes_nothing", "after its MPI_Win_wait"},
       {"freeing_a_buffer_writes_it", "writes it with free"},
       {"a_fence_frees_buffers_for_the_next_epoch", "byte 4 of rank 0's window"},
       {"a_receive_frees_the_senders_buffer", "rank 0 reads it with MPI_Send"},
       {"an_opening_fence_is_no_barrier", "reads it with memcpy"},
       {"a_broadcast_orders_only_from_its_root", "cells[0] (byte 0 of rank 1's window)"},
       {"a_reduction_orders_only_to_its_root", "completes at its target only in rank 0's MPI_Win_unlock"},
       {"a_barrier_orders_only_its_members", "nothing orders the two", 3},
       {"any_source_may_be_the_wrong_one", "MPI_Recv(from any rank)", 3},
       {"receives_match_in_the_order_of_posting", "a message is missing"},
       {"a_pending_wildcard_takes_the_first_message", "a message is missing"},
       {"only_a_synchronous_send_follows_its_receive", "a message is missing"},
       {"shared_locks_do_not_order_each_other", "locks of which one is exclusive"},
       {"a_flag_orders_what_was_flushed", "opens shared lock on all"},
       {"a_lock_built_on_compare_and_swap", "byte 4 of rank 0's window"},
       {"a_thread_inherits_what_its_parent_knows", "rank 1 thread 1 reads it"},
       {"a_buffer_is_filled_by_another_thread", "the two threads must synchronise"},
       {"atomics_order_a_shared_window", "byte 0 of rank 0's window"},
       {"gaps_of_a_type_do_not_conflict", "byte 24 of rank 1's window"},
       {"two_windows_over_the_same_memory", "only through the same window"},
       {"only_one_origin_may_mix_operators", "only with the same operator"},
       {"a_message_reads_its_buffer", "rank 1 reads it with MPI_Send"},
       {"attached_memory_is_watched", "byte 4 of rank 1's attached memory"}});
}

TEST_F(Monitor, AsksForSyncOnlyUnderTheStrictRules) {
  const std::vector<Scenario> scenarios{{"strictly_a_load_needs_a_sync", "just before the second"},
                                        {"strictly_a_store_needs_a_sync", "must follow the store"}};
  expect_clean("wrong", scenarios);
  is_strict = true;
  expect_pairs("rma/races.c", BugKind::RmaRace, scenarios);
}

TEST_F(Monitor, FindsWrongCalls) {
  expect_pairs("rma/misuse.c", BugKind::MpiUsage,
               {{"no_precede_is_true", "MPI_MODE_NOPRECEDE, but completes operations"},
                {"no_succeed_is_unanimous", "NOSUCCEED, which all ranks or none must"},
                {"no_store_is_true", "MPI_MODE_NOSTORE, but the window has been written"},
                {"no_put_is_true", "has asserted MPI_MODE_NOPUT"},
                {"no_check_needs_the_post_first", "nothing orders rank 1's MPI_Win_post before it"},
                {"no_check_needs_no_rival", "may meet a conflicting lock"},
                {"a_window_is_not_locked_and_exposed", "locked and exposed at once"},
                {"a_post_finds_its_start", "wrong use of MPI"},
                {"types_match", "other basic types"},
                {"the_library_finds_a_bad_argument", "MPI_Accumulate is refused: the operator"},
                {"a_returned_error_is_the_programs_business", "MPI_Get is outside every access epoch"},
                {"a_null_target_needs_no_memory", "bytes 32 to 35 of rank 0's window, which has 32 bytes"},
                {"a_buffer_outlives_its_operation", "a function that has returned"},
                {"memory_outlives_its_window", "freed before MPI_Win_free"},
                {"memory_outlives_the_operations_on_it", "MPI_Put reaches memory that is freed"},
                {"a_count_fits_its_variable", "12 bytes of a local variable that has at most 8"},
                {"a_window_fits_its_variable", "13 bytes of a static variable that has 12"},
                {"a_one_sided_request_is_not_freed", "the request is of the MPI_Rput"},
                {"a_target_type_names_each_element_once", "MPI_Accumulate has buffers that overlap"},
                {"a_rank_finalises", "exits without MPI_Finalize"},
                {"a_rank_is_not_negative", "has the target -1"},
                {"a_pending_send_keeps_its_buffer", "a buffer of MPI_Isend is used before"},
                {"threads_take_turns", "needs MPI_THREAD_MULTIPLE"},
                // It ends the job, so it comes last.
                {"finalize_needs_closed_epochs", "MPI_Finalize comes before MPI_Win_unlock"}});
}

TEST_F(Monitor, FindsWrongMessagesAndWhatIsLeftBehind) {
  expect_pairs(
      "rma/messages.c", BugKind::MpiUsage,
      {{"a_message_keeps_its_types", "MPI_Irecv expects 4 bytes of MPI_FLOAT"},
       {"a_collective_has_one_count", "gives 4 bytes of MPI_INT"},
       {"a_reduction_has_one_operator", "an operator that is not the same in all ranks"},
       {"a_collective_has_two_buffers", "MPI_Allreduce has buffers that overlap"},
       {"a_pending_collective_keeps_its_buffer", "a buffer of MPI_Ibcast is used before"},
       {"a_started_request_keeps_its_buffer", "a buffer of MPI_Start is used before"},
       {"a_local_has_its_type", "describes a variable's double as MPI_LONG"},
       {"a_static_has_its_type", "describes a variable's long int as MPI_INT"},
       {"a_receive_has_the_room_that_it_offers", "is given 8 bytes, but byte 4 cannot be used"},
       {"a_derived_type_fits_its_variable", "40 bytes of a static variable that has 28"},
       {"the_parts_fit_their_variable", "12 bytes of a local variable that has at most 8"},
       {"a_ready_send_follows_its_receive", "gets the message of a ready send"},
       {"buffered_messages_fit_together", "may need 200 bytes of the attached buffer, which has 100"},
       {"every_request_is_completed", "the request is of the MPI_Isend"},
       {"every_message_is_received", "before a message has been received"},
       {"every_collective_is_joined", "rank 0 calls MPI_Ibcast"},
       {"every_window_is_freed", "before a window has been freed"}});
}

TEST_F(Monitor, SaysInWhichCallEachRankWaits) {
  expect_pairs("rma/misuse.c", BugKind::Hang,
               {{"locks_are_taken_in_one_order", "rank 0 and rank 1 wait for ever in MPI_Win_lock at"},
                {"a_polled_flag_is_raised", "rank 1 waits for ever in MPI_Fetch_and_op at"}});
}

TEST_F(Monitor, ShowsCallsAndEpochsInPlaceOfTheLibrarysSteps) {
  const model::Trace trace = check({"wrong", "a_reduction_orders_only_to_its_root"}, 2, 1).trace.value();
  Words epochs;
  for (const model::Step& step : trace.steps) {
    EXPECT_TRUE(step.site.file.starts_with(program_source("rma/")))
        << step.operation << " " << step.site.file;
    if (step.epoch) epochs.push_back(step.operation + " " + trace.steps[step.epoch->end.value()].operation);
  }
  EXPECT_EQ(epochs, Words{"MPI_Win_lock MPI_Win_unlock"});
  EXPECT_NE(traces::to_dot(trace).find("opens shared lock on rank 1"), std::string::npos);
}

}  // namespace
}  // namespace shmcheck::tests
