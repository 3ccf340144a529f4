// mpi.h as a compiler, a linker and a launcher see it, and generated programs on another library.
#include <gtest/gtest.h>

#include <stdexcept>

#include "shmcheck/properties/property.hpp"
#include "shmcheck/properties/window_plans.hpp"
#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {
namespace {

using testing::IsSubstring;

/// Runs a C program whose `main` has `body` between `MPI_Init` and `MPI_Finalize`.
Outcome run_body(int ranks, const std::string& body, const std::string& definitions = "") {
  const TempFolder folder;
  const std::string source =
      "#include <mpi.h>\n#include <signal.h>\n#include <stdio.h>\n" + definitions +
      "\nint main(void) { int rank, length; MPI_Win win; char* base; MPI_Init(NULL, NULL);\n"
      "MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n" +
      body + "\nMPI_Finalize(); return 0; }";
  return run_shmcheck({"run", "-n", std::to_string(ranks), folder.write("program.c", source)});
}

TEST(Mpi, AMissingCallFailsByNameOnceItIsReached) {
  const Outcome outcome = run_body(1, "MPI_File file; puts(\"ran\"); fflush(stdout); MPI_File_close(&file);");
  EXPECT_EQ(outcome.exit_code, 41) << outcome;
  EXPECT_EQ(outcome.out, "ran\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "MPI_File_close: shmcheck's MPI lacks this call", outcome.err);
}

TEST(Mpi, AProfilingLayerSeesOnlyTheProgramsCalls) {
  const Outcome outcome =
      run_body(2,
               "MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win); MPI_Win_fence(0, win);"
               "MPI_Barrier(MPI_COMM_WORLD); MPI_Win_free(&win);",
               "int MPI_Barrier(MPI_Comm comm) { puts(\"seen\"); return PMPI_Barrier(comm); }");
  EXPECT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_EQ(outcome.out, "seen\nseen\n");
}

TEST(Mpi, AWrongCallEndsTheJobAndSaysWhy) {
  const Outcome outcome = run_body(2,
                                   "MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win); if "
                                   "(rank == 1) MPI_Win_unlock(0, win);");
  EXPECT_NE(outcome.exit_code, 0);
  EXPECT_PRED_FORMAT2(IsSubstring,
                      "rank 1: MPI_Win_unlock: the caller has not locked that target (MPI_ERR_RMA_SYNC)",
                      outcome.err);
}

TEST(Mpi, ALockHoldersDeathIsAnErrorThatNamesIt) {
  const Outcome outcome = run_body(3, R"(
      char text[MPI_MAX_ERROR_STRING];
      MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
      MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
      MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
      if (rank == 1) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
      MPI_Barrier(MPI_COMM_WORLD);
      if (rank == 1) raise(SIGKILL);
      const int code = MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
      MPI_Error_string(code, text, &length);
      if (code == MPI_ERR_PROC_ABORTED) puts(text);)");
  const std::string named = "lock(rank 1): it died";
  EXPECT_NE(outcome.out.find(named), outcome.out.rfind(named)) << outcome;
}

// The plans hold the model's values, so a library that passes ends with the same cells as ours.
TEST(Mpi, MpichAgreesWithTheModelOnLegalPrograms) {
  const TempFolder folder;
  const std::string scenario = SHMCHECK_SOURCE_DIR "/properties/scenarios/windows.cpp";
  const std::string headers = std::string(SHMCHECK_NATIVE_PROGRAMS) + "/../include";
  const Outcome built =
      run({"mpicxx.mpich", "-std=c++20", "-I", headers, scenario, "-o", folder / "windows"});
  ASSERT_EQ(built.exit_code, 0) << built;
  EXPECT_TRUE(properties::holds({.cases = 12}, [&](properties::Trial&) {
    // MPICH 4.0 counts posts without asking whose they are, so an early one can hang it.
    const properties::RunOptions plan =
        properties::any_window_plan({.ranks = properties::between(2U, 3U), .has_early_posts = false});
    std::vector<std::string> command{"timeout",  "60", "mpiexec.mpich", "-n", std::to_string(plan.ranks),
                                     "./windows"};
    command.insert(command.end(), plan.arguments.begin(), plan.arguments.end());
    const Outcome outcome = run(command, {folder.path()});
    if (outcome.exit_code != 0) throw std::logic_error(testing::PrintToString(command) + "\n" + outcome.err);
  }));
}

}  // namespace
}  // namespace shmcheck::tests
