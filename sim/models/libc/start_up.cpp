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

char** make_argv(std::span<const std::string_view> arguments) {
  auto** argv = static_cast<char**>(heap_allocate((arguments.size() + 1) * sizeof(char*)));
  std::ranges::transform(arguments, argv, copy_to_heap);
  return argv;
}

}  // namespace

void start_rank(void* /*unused*/) {
  const model::Command& command = command_of_rank(this_rank());
  auto& arguments = make<std::pmr::vector<std::string_view>>(arena());
  arguments.reserve(command.arguments.size() + 1);
  arguments.push_back(command.program);
  arguments.insert(arguments.end(), command.arguments.begin(), command.arguments.end());
  auto& entries = make<std::pmr::vector<std::string_view>>(arena());
  entries.reserve(job().environment.size() + 2);
  entries.push_back(text("PMI_RANK={}", this_rank()));
  entries.push_back(text("PMI_SIZE={}", rank_count(job())));
  entries.insert(entries.end(), job().environment.begin(), job().environment.end());
  open_standard_descriptors();
  claim_pid();
  libc::start_main(arguments, entries);
}

void libc::start_main(std::span<const std::string_view> arguments,
                      std::span<const std::string_view> entries) {
  const Image& image = this_image();
  const Program& program = image.program();
  char** argv = make_argv(arguments);
  start_messages(argv[0]);
  start_options();
  start_streams();
  char** environment = start_environment(entries);
  const std::uint64_t argc = arguments.size();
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
