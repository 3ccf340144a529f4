// What a program is told about its machine and its user: processors, host name, ids and limits.
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdint>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/clock.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/kernel/system_calls.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim {
namespace libc {
namespace {

using std::size_t;

constexpr long memory_pages = (long{16} << 30) / page_bytes;

/// `__libc_single_threaded` stays 0, so that the C++ library always counts references atomically.
ProcessLocal<char> single_threaded;

/// The mask that the thread has set; null for all processors.
ThreadLocal<const unsigned char*> affinity;

size_t mask_bytes() { return (job().cpus + 63) / 64 * sizeof(std::uint64_t); }

bool has_bit(const unsigned char* mask, unsigned bit) {
  return (mask[bit / CHAR_BIT] >> (bit % CHAR_BIT) & 1) != 0;
}

bool may_run_on(unsigned cpu) { return affinity.get() == nullptr || has_bit(affinity.get(), cpu); }

void require_own_thread(pid_t pid, std::string_view operation) {
  if (pid != 0 && pid != pid_of(this_thread())) unsupported(text("{} of another thread", operation));
}

int get_affinity(pid_t pid, size_t size, unsigned char* mask) {
  require_own_thread(pid, "sched_getaffinity");
  if (size < mask_bytes() || size % sizeof(long) != 0) return fail_with(EINVAL);
  fill_bytes(mask, 0, size, "sched_getaffinity");
  for (unsigned cpu = 0; cpu < job().cpus; ++cpu) {
    if (may_run_on(cpu)) mask[cpu / CHAR_BIT] |= static_cast<unsigned char>(1U << (cpu % CHAR_BIT));
  }
  return 0;
}

int set_affinity(pid_t pid, size_t size, const unsigned char* mask) {
  require_own_thread(pid, "sched_setaffinity");
  size = std::min(size, mask_bytes());
  check_read(mask, size, "sched_setaffinity");
  bool has_processor = false;
  for (unsigned cpu = 0; cpu < job().cpus && cpu < size * CHAR_BIT; ++cpu)
    has_processor |= has_bit(mask, cpu);
  if (!has_processor) return fail_with(EINVAL);
  auto* kept = static_cast<unsigned char*>(arena()->allocate(mask_bytes(), 1));
  std::fill(std::copy_n(mask, size, kept), kept + mask_bytes(), 0);
  affinity.get() = kept;
  return 0;
}

unsigned current_cpu() {
  assume("A thread stays on one processor until it sets its affinity.");
  unsigned cpu = this_thread() % job().cpus;
  while (!may_run_on(cpu)) cpu = (cpu + 1) % job().cpus;
  return cpu;
}

int count_cpus(size_t size, const cpu_set_t* set) {
  check_read(set, size, "CPU_COUNT");
  return CPU_COUNT_S(size, set);
}

long configuration(int name) {
  switch (name) {
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN: return job().cpus;
    case _SC_PAGESIZE: return page_bytes;
    case _SC_PHYS_PAGES:
    case _SC_AVPHYS_PAGES: return memory_pages;
    case _SC_OPEN_MAX: return descriptor_limit;
    case _SC_CLK_TCK: return 100;
    case _SC_LEVEL1_ICACHE_LINESIZE:
    case _SC_LEVEL1_DCACHE_LINESIZE:
    case _SC_LEVEL2_CACHE_LINESIZE:
    case _SC_LEVEL3_CACHE_LINESIZE: return 64;
    case _SC_LEVEL1_ICACHE_SIZE:
    case _SC_LEVEL1_DCACHE_SIZE: return 32 << 10;
    case _SC_LEVEL2_CACHE_SIZE: return 1 << 20;
    case _SC_LEVEL3_CACHE_SIZE: return 32 << 20;
    case _SC_HOST_NAME_MAX: return HOST_NAME_MAX;
    case _SC_IOV_MAX: return IOV_MAX;
    case _SC_SEM_VALUE_MAX: return SEM_VALUE_MAX;
    case _SC_THREAD_STACK_MIN: return 16 << 10;
    case _SC_MINSIGSTKSZ: return 2 << 10;
    case _SC_SIGSTKSZ: return 8 << 10;
    case _SC_VERSION:
    case _SC_THREADS:
    case _SC_THREAD_PROCESS_SHARED:
    case _SC_SHARED_MEMORY_OBJECTS:
    case _SC_SEMAPHORES:
    case _SC_MONOTONIC_CLOCK: return _POSIX_VERSION;
    default:
      if (name < 0) return fail_with(EINVAL);
      unsupported(text("sysconf({})", name));
  }
}

std::string_view host_name() { return text("node{}", this_node()); }

int get_host_name(char* buffer, size_t room) {
  const std::string_view name = host_name();
  if (name.size() >= room) {
    put_bytes(buffer, name.data(), room, "gethostname");
    return fail_with(ENAMETOOLONG);
  }
  put_string(buffer, name, "gethostname");
  return 0;
}

int get_system_name(utsname* result) {
  utsname names{.sysname = "Linux", .release = "6.1.0", .version = "#1 SMP", .machine = "x86_64"};
  host_name().copy(names.nodename, sizeof names.nodename - 1);
  write_object(result, names, "uname");
  return 0;
}

int get_limit(int resource, rlimit* result) {
  if (resource < 0 || resource >= RLIM_NLIMITS) return fail_with(EINVAL);
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  if (resource == RLIMIT_NOFILE) limit = {descriptor_limit, descriptor_limit};
  if (resource == RLIMIT_STACK) limit.rlim_cur = 8 << 20;
  if (resource == RLIMIT_CORE) limit.rlim_cur = 0;
  write_object(result, limit, "getrlimit");
  return 0;
}

int get_usage(int /*who*/, rusage* result) {
  assume("Processor time passes as all other time does, also during sleeps.");
  const std::uint64_t used_us = read_clock_ns() / 1000;
  const timeval used{static_cast<time_t>(used_us / 1'000'000), static_cast<suseconds_t>(used_us % 1'000'000)};
  write_object(result, rusage{.ru_utime = used}, "getrusage");
  return 0;
}

/// `prctl`: accepts only options whose effect no process of the job could notice.
int control_process(int option) {
  if (option != PR_SET_NAME && option != PR_SET_PTRACER && option != PR_SET_DUMPABLE)
    unsupported(text("prctl with option {}", option));
  return 0;
}

int get_cpu(unsigned* cpu, unsigned* node) {
  if (cpu != nullptr) write_object(cpu, current_cpu(), "getcpu");
  if (node != nullptr) write_object(node, 0U, "getcpu");
  return 0;
}

}  // namespace

void add_system_imports(Imports& imports) {
  imports.datum("__libc_single_threaded", single_threaded);
  imports.model({"sysconf", "__sysconf"}, configuration);
  imports.model({"get_nprocs", "get_nprocs_conf"}, [] { return job().cpus; });
  imports.model({"getpagesize", "__getpagesize"}, [] { return page_bytes; });
  imports.model("getdtablesize", [] { return descriptor_limit; });
  imports.model("sched_getaffinity", get_affinity);
  imports.model("sched_setaffinity", set_affinity);
  imports.model("sched_getcpu", current_cpu);
  add_system_call<get_cpu>(imports, SYS_getcpu, {"getcpu"});
  imports.model("__sched_cpucount", count_cpus);
  imports.model("__sched_cpualloc", [](size_t cpus) { return allocate(CPU_ALLOC_SIZE(cpus), "CPU_ALLOC"); });
  imports.model("__sched_cpufree", [](void* set) { heap_free(set, "CPU_FREE"); });
  imports.model({"getuid", "geteuid", "getgid", "getegid"}, [] { return owner_id; });
  imports.model({"gethostname", "__gethostname_chk"}, get_host_name);
  imports.model({"get_phys_pages", "get_avphys_pages"}, [] { return memory_pages; });
  imports.model("getrusage", get_usage);
  imports.model("prctl", control_process);
  imports.model("uname", get_system_name);
  imports.model({"getrlimit", "getrlimit64"}, get_limit);
}

}  // namespace libc

const unsigned char* affinity_mask() { return libc::affinity.get(); }
void set_affinity_mask(const unsigned char* mask) { libc::affinity.get() = mask; }

}  // namespace shmcheck::sim
