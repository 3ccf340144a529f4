// The dynamic loader's services to a running program.
#include <dlfcn.h>

#include "shmcheck/sim/engine/engine.hpp"
#include "shmcheck/sim/hooks/hooks.hpp"

namespace shmcheck::sim {
namespace {

struct ThreadLocalIndex {
  std::uint64_t module;
  std::uint64_t offset;
};

std::uint64_t thread_local_address(const ThreadLocalIndex* index) {
  if (index->module == 0) unsupported("a thread-local variable of a shared library");
  return running().program_locals + index->offset;
}

int find_object(void* address, dl_find_object* result) {
  const Thread& self = running();
  // The unwinder cannot cross the engine. A thread's start routine is meant to end there.
  if (!layout::is_in_a_slot(layout::address(address)) &&
      self.callbacks > (self.id == self.process->id ? 0 : 1)) {
    unsupported("an exception that leaves a function called back by the C library, as by `std::call_once`,");
  }
  const Image& image = *self.process->image;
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
