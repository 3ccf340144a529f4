// The calls that the library lacks.
#include "shmcheck/impl/mpi/call.hpp"
#include "shmcheck/impl/mpi/tool.hpp"

namespace shmcheck::mpi {
namespace {

[[gnu::noinline]] int miss(const char* name) {
  if (has_tool()) MPIX_tool.miss_call(name + 1);
  return call_at_any_time(name, MPI_COMM_NULL,
                          [] { fail(MPI_ERR_UNSUPPORTED_OPERATION, "shmcheck's MPI lacks this call"); });
}

}  // namespace

#define SHMCHECK_DEFINE_MISSING(name) \
  SHMCHECK_MPI_CALL(name) int PMPI_##name(...) { return miss(__func__); }
SHMCHECK_MPI_MISSING_CALLS(SHMCHECK_DEFINE_MISSING)

}  // namespace shmcheck::mpi
