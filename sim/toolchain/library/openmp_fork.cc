// Clang starts a parallel region by a variadic call, with an argument for each shared variable. The linker
// sends that here, and the simulator gets a function of one argument instead.
#include <cstdarg>
#include <cstddef>
#include <utility>

extern "C" void __shmcheck_omp_fork(void (*function)(const void*), const void* data,
                                    bool has_room_for_variables);

namespace {

using Outlined = void (*)(int* thread, int* bound_thread, ...);

/// Arguments beyond those that the function takes do no harm.
template <std::size_t... Index>
void fork_with(Outlined outlined, std::size_t count, va_list given, std::index_sequence<Index...> /*room*/) {
  const struct Region {
    Outlined outlined;
    void* variables[sizeof...(Index)];
  } region{outlined, {(Index < count ? va_arg(given, void*) : nullptr)...}};
  const auto run = [](const void* data) {
    const auto* own = static_cast<const Region*>(data);
    int thread = 0;
    own->outlined(&thread, &thread, own->variables[Index]...);
  };
  __shmcheck_omp_fork(run, &region, count <= sizeof...(Index));
}

}  // namespace

extern "C" void __wrap___kmpc_fork_call(const void* /*place*/, int count, Outlined outlined, ...) {
  // Checkpoints and waiting loops copy the stack, so most regions get a small frame.
  constexpr int few = 12;
  constexpr int most = 128;
  va_list given;
  va_start(given, outlined);
  count <= few ? fork_with(outlined, count, given, std::make_index_sequence<few>())
               : fork_with(outlined, count, given, std::make_index_sequence<most>());
  va_end(given);
}
