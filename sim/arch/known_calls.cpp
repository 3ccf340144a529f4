// A call that the table lacks costs only precision: it is assumed to keep and read all its pointers.
#include "shmcheck/sim/arch/known_calls.hpp"

#include <charconv>
#include <utility>

namespace shmcheck::sim::arch {
namespace {

constexpr KnownCall ends_process(std::string_view arguments) { return {arguments, false, false}; }
constexpr KnownCall unwinds(std::string_view arguments) { return {arguments, false, true}; }
/// A cancellation point, from which a cancelled thread unwinds.
constexpr KnownCall waits(std::string_view arguments) { return {arguments, true, true}; }

constexpr std::pair<std::string_view, KnownCall> library_calls[] = {
    {"abort", ends_process("")},
    {"exit", ends_process("v")},
    {"_exit", ends_process("v")},
    {"_Exit", ends_process("v")},
    {"quick_exit", ends_process("v")},
    {"__assert_fail", ends_process("ppvp")},
    {"__stack_chk_fail", ends_process("")},
    {"_ZSt9terminatev", ends_process("")},
    {"__clang_call_terminate", ends_process("v")},
    {"pthread_exit", unwinds("v")},
    {"thrd_exit", unwinds("v")},
    {"__cxa_throw", unwinds("vvv")},
    {"__cxa_rethrow", unwinds("")},
    {"_Unwind_Resume", unwinds("v")},
    {"__errno_location", {""}},
    {"__tls_get_addr", {"v"}},
    {"__cxa_allocate_exception", {"v"}},
    {"sched_yield", {""}},
    {"thrd_yield", {""}},
    {"getpid", {""}},
    {"getppid", {""}},
    {"kill", {"vv"}},
    {"sleep", waits("v")},
    {"usleep", waits("v")},
    {"nanosleep", waits("po")},
    {"thrd_sleep", waits("po")},
    {"clock_nanosleep", waits("vvpo")},
    {"poll", waits("pvv")},
    {"waitpid", waits("vov")},
    {"read", waits("vov")},
    {"write", waits("vpv")},
    {"close", waits("v")},
    {"time", {"o"}},
    {"clock_gettime", {"vo"}},
    {"gettimeofday", {"oo"}},
    {"shm_open", {"pvv"}},
    {"access", {"pv"}},
    {"stat", {"po"}},
    {"stat64", {"po"}},
    {"fstat", {"vo"}},
    {"fstat64", {"vo"}},
    {"flock", {"vv"}},
    {"pthread_mutex_lock", {"v"}},
    {"pthread_mutex_trylock", {"v"}},
    {"pthread_mutex_unlock", {"v"}},
    {"pthread_spin_lock", {"v"}},
    {"pthread_spin_trylock", {"v"}},
    {"pthread_spin_unlock", {"v"}},
    {"pthread_cond_wait", waits("vv")},
    {"sem_trywait", {"v"}},
    {"sem_getvalue", {"vo"}},
    {"memcpy", {"rpv"}},
    {"memmove", {"rpv"}},
    {"memset", {"rvv"}},
    {"__shmcheck_fill_unset", {"ov"}},
    {"memcmp", {"ppv"}},
    {"strcmp", {"pp"}},
    {"strlen", {"p"}},
};

bool skip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// `name` is what follows "__tsan_atomic". Values of 128 bits take two registers, and are left out.
std::optional<KnownCall> atomic_hook(std::string_view name) {
  if (name.ends_with("_fence")) return KnownCall{"v"};
  int bits = 0;
  std::from_chars(name.data(), name.data() + name.size(), bits);
  if (bits == 0 || bits > 64) return std::nullopt;
  KnownCall call{.arguments = "pvv", .pointee_size = bits / 8};
  if (name.ends_with("_load")) call.arguments = "pv";
  if (name.ends_with("_val")) call.arguments = "pvvvv";
  if (name.ends_with("_strong") || name.ends_with("_weak")) call.arguments = "ppvvv";
  return call;
}

/// `name` is what follows "__tsan_".
std::optional<KnownCall> hook(std::string_view name) {
  if (skip_prefix(name, "atomic")) return atomic_hook(name);
  if (name.starts_with("mem")) return known_call(name);
  if (name == "func_entry" || name == "func_exit") return KnownCall{""};
  if (name == "vptr_update" || name.ends_with("_range")) return KnownCall{"av"};
  for (const std::string_view kind : {"unaligned_", "volatile_", "vptr_"}) skip_prefix(name, kind);
  if (name.starts_with("read") || name.starts_with("write")) return KnownCall{"a"};
  return std::nullopt;
}

}  // namespace

std::optional<KnownCall> known_call(std::string_view name) {
  if (skip_prefix(name, "__tsan_")) return hook(name);
  if (name.starts_with("__sanitizer_cov_")) return KnownCall{"a"};
  for (const auto& [known_name, call] : library_calls) {
    if (name == known_name) return call;
  }
  // std::__throw_system_error and its kin.
  if (name.starts_with("_ZSt") && name.find("__throw_") == std::string_view("_ZSt20").size())
    return unwinds("vvvvvv");
  return std::nullopt;
}

std::optional<std::size_t> fixed_arguments(std::string_view name) {
  // The arguments of mmap end with two that an anonymous mapping ignores.
  constexpr std::pair<std::string_view, std::size_t> counts[] = {
      {"syscall", 1}, {"prctl", 1},  {"open", 2},   {"fcntl", 2},  {"ioctl", 2}, {"sem_open", 2},
      {"mq_open", 2}, {"openat", 3}, {"semctl", 3}, {"mremap", 4}, {"mmap", 4}};
  skip_prefix(name, "__");
  if (name.ends_with("_2")) name.remove_suffix(2);
  if (name.ends_with("64")) name.remove_suffix(2);
  for (const auto& [known_name, count] : counts) {
    if (name == known_name) return count;
  }
  return std::nullopt;
}

bool may_return_twice(std::string_view name) {
  return name.ends_with("setjmp") || name == "vfork" || name == "getcontext" || name == "swapcontext";
}

}  // namespace shmcheck::sim::arch
