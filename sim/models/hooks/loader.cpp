// The dynamic loader's services to a running program: thread-local addresses and unwind tables.
#include <dlfcn.h>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/hooks/hooks.hpp"

namespace shmcheck::sim {
namespace {

struct ThreadLocalIndex {
  std::uint64_t module;
  std::uint64_t offset;
};

std::uint64_t thread_local_address(const ThreadLocalIndex* index) {
  if (index->module == 0) unsupported("a thread-local variable of a shared library");
  return program_thread_locals() + index->offset;
}

int find_object(void* address, dl_find_object* result) {
  // The unwinder cannot cross the engine's frames. That is right above a start routine, not above a callback.
  if (!layout::is_in_a_slot(layout::address(address)) && is_in_callback()) {
    unsupported("an exception that leaves a function called back by the C library, as by `std::call_once`,");
  }
  const Image& image = this_image();
  const Program& program = image.program();
  const std::optional<std::uint64_t> unwind_index = program.file.unwind_index();
  if (layout::address(address) - image.bias() >= program.end || !unwind_index) return -1;
  *result = {};
  result->dlfo_map_start = layout::pointer(image.bias());
  result->dlfo_map_end = layout::pointer(image.bias() + program.end);
  result->dlfo_eh_frame = layout::pointer(image.bias() + *unwind_index);
  return 0;
}

}  // namespace

void add_loader_hooks(Imports& imports) {
  imports.model("__tls_get_addr", thread_local_address);
  imports.model("_dl_find_object", find_object);
}

}  // namespace shmcheck::sim
