// What a new rank does before `main`.
#include <algorithm>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/processes.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim {
namespace {

char* copy_to_heap(std::string_view text) {
  auto* copy = static_cast<char*>(heap_allocate(text.size() + 1));
  std::ranges::copy(text, copy);
  return copy;
}

char** make_argv(const model::Command& command) {
  auto** argv = static_cast<char**>(heap_allocate((command.arguments.size() + 2) * sizeof(char*)));
  argv[0] = copy_to_heap(command.program);
  std::ranges::transform(command.arguments, argv + 1, copy_to_heap);
  return argv;
}

char** start_library(char** argv) {
  auto& entries = make<std::pmr::vector<std::string_view>>(arena());
  entries.reserve(job().environment.size() + 2);
  entries.push_back(text("PMI_RANK={}", this_rank()));
  entries.push_back(text("PMI_SIZE={}", rank_count(job())));
  entries.insert(entries.end(), job().environment.begin(), job().environment.end());
  libc::start_messages(argv[0]);
  libc::start_options();
  libc::start_streams();
  return libc::start_environment(entries);
}

}  // namespace

void start_rank(void* /*unused*/) {
  const model::Command& command = command_of_rank(this_rank());
  const Image& image = this_image();
  const Program& program = image.program();
  char** argv = make_argv(command);
  open_standard_descriptors();
  char** environment = start_library(argv);
  claim_pid();
  const std::uint64_t argc = command.arguments.size() + 1;
  for (std::uint64_t entry = program.constructors.begin; entry < program.constructors.end;
       entry += sizeof(void*)) {
    const void* constructor = *layout::pointer<void*>(image.bias() + entry);
    // Skip libstdc++'s emergency pool for exceptions: it is never needed, and would dominate checkpoints.
    if (layout::address(constructor) == image.bias() + program.exception_pool_maker) continue;
    call_program(constructor, argc, layout::address(argv), layout::address(environment));
  }
  enable_allocation_faults();
  start_program(argc, argv, environment, exit_process);
}

}  // namespace shmcheck::sim
