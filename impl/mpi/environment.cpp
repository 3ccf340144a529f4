// Starting and ending MPI, and the calls about time, addresses and memory.
#include <pthread.h>

#include <cstdlib>
#include <ctime>

#include "shmcheck/impl/base/host_name.hpp"
#include "shmcheck/impl/mpi/mailbox.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {

constinit Endpoint* endpoint = nullptr;

namespace {

/// Only `MPI_Finalize` destroys it, so that a forked child's exit tells the peers nothing.
struct Library {
  Session session;
  std::unique_ptr<Endpoint> endpoint;
};

constinit Library* library = nullptr;
constinit bool has_started = false;
constinit int thread_level = MPI_THREAD_SINGLE;
constinit pthread_t main_thread{};

void start(int wanted_level) {
  require(!has_started, MPI_ERR_COMM, "MPI has already been initialised");
  library = new Library{checked(Session::join())};
  library->endpoint = checked(Endpoint::start(library->session));
  endpoint = library->endpoint.get();
  communicators.put(MPI_COMM_WORLD, {checked(Team::of_job(*library->endpoint))});
  communicators.put(MPI_COMM_SELF, {checked(Team::of_self(*library->endpoint))});
  open_mailbox();
  has_started = true;
  thread_level = wanted_level;
  needs_no_lock = thread_level != MPI_THREAD_MULTIPLE;
  if (!needs_no_lock) admit_all_threads();
  main_thread = pthread_self();
}

double seconds_of(const timespec& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

SHMCHECK_MPI_CALL(Init)
int PMPI_Init(int* /*argc*/, char*** /*argv*/) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [] { start(MPI_THREAD_SINGLE); });
}

SHMCHECK_MPI_CALL(Init_thread)
int PMPI_Init_thread(int* /*argc*/, char*** /*argv*/, int required, int* provided) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] {
    int& level = pointee(provided);
    require(required >= MPI_THREAD_SINGLE && required <= MPI_THREAD_MULTIPLE, MPI_ERR_ARG,
            "there is no such thread level");
    start(required);
    level = thread_level;
  });
}

SHMCHECK_MPI_CALL(Finalize)
int PMPI_Finalize() {
  return call(__func__, MPI_COMM_WORLD, [] {
    delete_attributes(MPI_COMM_SELF);
    delete_attributes(MPI_COMM_WORLD);
    // Until all are here, this rank may be a target.
    const Result<void> met = communicators[MPI_COMM_WORLD].team.disband("MPI_Finalize");
    if (!met) endpoint->give_up(met.error());
    // What a peer has not received by now, it never will.
    static_cast<void>(endpoint->finish());
    endpoint = nullptr;
    needs_no_lock = false;
    check(met);
    delete std::exchange(library, nullptr);
  });
}

SHMCHECK_MPI_CALL(Initialized)
int PMPI_Initialized(int* flag) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] { pointee(flag) = has_started; });
}

SHMCHECK_MPI_CALL(Finalized)
int PMPI_Finalized(int* flag) {
  return call_at_any_time(__func__, MPI_COMM_NULL,
                          [&] { pointee(flag) = has_started && endpoint == nullptr; });
}

SHMCHECK_MPI_CALL(Query_thread)
int PMPI_Query_thread(int* provided) {
  return call(__func__, [&] { pointee(provided) = thread_level; });
}

SHMCHECK_MPI_CALL(Is_thread_main)
int PMPI_Is_thread_main(int* flag) {
  return call(__func__, [&] { pointee(flag) = pthread_equal(pthread_self(), main_thread) != 0; });
}

SHMCHECK_MPI_CALL(Get_version)
int PMPI_Get_version(int* version, int* subversion) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] {
    std::tie(pointee(version), pointee(subversion)) = std::pair(MPI_VERSION, MPI_SUBVERSION);
  });
}

SHMCHECK_MPI_CALL(Get_library_version)
int PMPI_Get_library_version(char* text, int* length) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] {
    int& copied = pointee(length);
    copied = copy_text("shmcheck: MPI on one host", text, MPI_MAX_LIBRARY_VERSION_STRING);
  });
}

SHMCHECK_MPI_CALL(Get_processor_name)
int PMPI_Get_processor_name(char* name, int* length) {
  return call(__func__, [&] {
    int& copied = pointee(length);
    copied = copy_text(host_name().view(), name, MPI_MAX_PROCESSOR_NAME);
  });
}

SHMCHECK_MPI_CALL(Wtime)
double PMPI_Wtime() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return seconds_of(now);
}

SHMCHECK_MPI_CALL(Wtick)
double PMPI_Wtick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return seconds_of(resolution);
}

SHMCHECK_MPI_CALL(Pcontrol)
int PMPI_Pcontrol(int /*level*/, ...) { return MPI_SUCCESS; }

SHMCHECK_MPI_CALL(Alloc_mem)
int PMPI_Alloc_mem(MPI_Aint size, MPI_Info info, void* base) {
  return call(__func__, [&] {
    void*& memory = pointee(static_cast<void**>(base));
    require(size >= 0, MPI_ERR_SIZE, "the size is negative");
    hints_of(info);
    void* made = std::aligned_alloc(cache_line_bytes, round_up_to_cache_line(std::max<MPI_Aint>(size, 1)));
    require(made != nullptr, MPI_ERR_NO_MEM, "memory has run out");
    memory = made;
  });
}

SHMCHECK_MPI_CALL(Free_mem)
int PMPI_Free_mem(void* base) {
  return call(__func__, [&] { std::free(base); });
}

SHMCHECK_MPI_CALL(Get_address)
int PMPI_Get_address(const void* location, MPI_Aint* address) {
  return call(__func__, [&] { pointee(address) = reinterpret_cast<MPI_Aint>(location); });
}

SHMCHECK_MPI_CALL(Aint_add)
MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint displacement) {
  return static_cast<std::uintptr_t>(base) + displacement;
}

SHMCHECK_MPI_CALL(Aint_diff)
MPI_Aint PMPI_Aint_diff(MPI_Aint left, MPI_Aint right) { return static_cast<std::uintptr_t>(left) - right; }

}  // namespace shmcheck::mpi
