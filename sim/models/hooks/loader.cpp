// The dynamic loader's services to a running program: thread-local addresses and unwind tables.
#include <dlfcn.h>
#include <link.h>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/memory.hpp"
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
  return thread_locals_in_use() + index->offset;
}

/// The unwinder cannot cross the engine's frames. That is right above a start routine, not above a callback.
void stop_unwinding_at_engine() {
  if (is_in_callback())
    unsupported("an exception that leaves a function called back by the C library, as by `std::call_once`,");
}

int find_object(void* address, dl_find_object* result) {
  if (!layout::is_in_a_slot(layout::address(address))) stop_unwinding_at_engine();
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

/// The program is the only object. An unwinder that was built for glibc before 2.35 finds its tables so.
int iterate_objects(const void* callback, void* argument) {
  const Image& image = this_image();
  const ElfFile& file = image.program().file;
  const bool is_unwinder = file.compiler_libraries().contains(caller_registers().rip - image.bias());
  const auto* header = layout::pointer<const Elf64_Ehdr>(image.bias());
  const dl_phdr_info object{.dlpi_addr = image.bias(),
                            .dlpi_name = reinterpret_cast<const char*>(&header->e_ident[EI_PAD]),
                            .dlpi_phdr = layout::pointer<const Elf64_Phdr>(image.bias() + header->e_phoff),
                            .dlpi_phnum = header->e_phnum,
                            .dlpi_adds = 1,
                            .dlpi_tls_modid = 1,
                            .dlpi_tls_data = layout::pointer(program_thread_locals())};
  // A callback's frames start 128 bytes below the caller's, so this is between the two.
  auto* shown = layout::pointer<dl_phdr_info>(caller_registers().rsp - 2 * sizeof(void*)) - 1;
  check_write(shown, sizeof object, "dl_iterate_phdr");
  *shown = object;
  // Without the later members the unwinder keeps no cache, which all threads would share.
  const std::size_t size = is_unwinder ? offsetof(dl_phdr_info, dlpi_adds) : sizeof object;
  const auto result =
      static_cast<int>(call_program(callback, layout::address(shown), size, layout::address(argument)));
  if (is_unwinder && result == 0) stop_unwinding_at_engine();
  return result;
}

}  // namespace

void add_loader_hooks(Imports& imports) {
  imports.model("__tls_get_addr", thread_local_address);
  imports.model("_dl_find_object", find_object);
  imports.model("dl_iterate_phdr", iterate_objects);
}

}  // namespace shmcheck::sim
