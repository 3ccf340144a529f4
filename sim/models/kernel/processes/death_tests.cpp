// GoogleTest's death tests. Here it is for the parent to judge a child that aborts or crashes.
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"

namespace shmcheck::sim {
namespace {

ProcessLocal<bool> is_child_of_death_test;

}  // namespace

bool is_forking_death_test() {
  const Image& image = this_image();
  const ElfFile::Symbol* caller = symbol_at(image.program().functions, caller_registers().rip - image.bias());
  return caller != nullptr && caller->name.starts_with("_ZN7testing8internal15NoExecDeathTest");
}

void begin_death_test() { is_child_of_death_test.get() = true; }
bool is_death_tested() { return is_child_of_death_test.get(); }

void end_if_death_is_tested(int signal) {
  if (is_death_tested()) die_by_signal(signal);
}

void add_death_test_imports(Imports& imports) {
  // It reads /proc, and only to warn of a fork beside other threads. The search explores those.
  imports.model("_ZN7testing8internal14GetThreadCountEv", []() -> std::size_t { return 1; });
}

}  // namespace shmcheck::sim
