// Holds the simulator against an oracle in which every allocation can take every freed address.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "shmcheck/tests/oracle/draw.hpp"
#include "shmcheck/tests/oracle/property.hpp"
#include "shmcheck/tests/oracle/simulation.hpp"
#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::oracle {
namespace {

/// A thread's instructions. There is one shared pointer, which at first holds a block.
///   a  allocates a block
///   p  puts that block, or else null, in the pointer, and frees the old one
///   k  keeps the pointer's value, until the thread frees that block itself
///   c  notes whether the pointer has the value kept
///   t  the same, but if so takes the block out and frees it
///   e  notes whether the pointer is null
using ReuseProgram = std::vector<std::string>;

struct Machine {
  struct Thread {
    std::size_t next = 0;
    /// Addresses; 0 is null. `doomed` is freed by the thread's next step.
    int ready = 0;
    int kept = 0;
    int doomed = 0;
    std::string notes;

    bool operator<(const Thread& other) const {
      return std::tie(next, ready, kept, doomed, notes) <
             std::tie(other.next, other.ready, other.kept, other.doomed, other.notes);
    }
  };

  std::vector<Thread> threads;
  int pointer = 1;
  int highest = 1;
  std::set<int> freed;

  bool operator<(const Machine& other) const {
    return std::tie(threads, pointer, highest, freed) <
           std::tie(other.threads, other.pointer, other.highest, other.freed);
  }
};

std::vector<Machine> successors(Machine machine, std::size_t id, const std::string& code, bool reuses) {
  Machine::Thread& self = machine.threads[id];
  if (self.doomed != 0) {
    if (self.kept == self.doomed) self.kept = 0;
    machine.freed.insert(std::exchange(self.doomed, 0));
    return {machine};
  }
  if (self.next == code.size()) return {};
  const char instruction = code[self.next++];
  const bool is_same = machine.pointer == self.kept && self.kept != 0;
  if (instruction == 'p') self.doomed = std::exchange(machine.pointer, std::exchange(self.ready, 0));
  if (instruction == 'k') self.kept = machine.pointer;
  if (instruction == 'c' || instruction == 't') self.notes += is_same ? 'y' : 'n';
  if (instruction == 't' && is_same) self.doomed = std::exchange(machine.pointer, 0);
  if (instruction == 'e') self.notes += machine.pointer == 0 ? 'y' : 'n';
  std::vector<Machine> all;
  for (const int address : instruction == 'a' && reuses ? machine.freed : std::set<int>()) {
    all.push_back(machine);
    all.back().threads[id].ready = address;
    all.back().freed.erase(address);
  }
  if (instruction == 'a') self.ready = ++machine.highest;
  all.push_back(machine);
  return all;
}

std::set<std::string> endings_of(const ReuseProgram& program, bool reuses) {
  std::set<std::string> endings;
  std::set<Machine> seen;
  for (std::vector<Machine> open{{std::vector<Machine::Thread>(program.size())}}; !open.empty();) {
    const Machine machine = std::move(open.back());
    open.pop_back();
    if (!seen.insert(machine).second) continue;
    const std::size_t before = open.size();
    std::string ending;
    for (std::size_t id = 0; id < program.size(); ++id) {
      std::ranges::move(successors(machine, id, program[id], reuses), std::back_inserter(open));
      ending += std::to_string(id) + machine.threads[id].notes + ' ';
    }
    if (open.size() == before) endings.insert(ending);
  }
  return endings;
}

ReuseProgram draw_reuse_program() {
  ReuseProgram program{one_of({"kc", "kt", "kec", "ket", "kcec", "keec", "kct", "kekc"})};
  for (int others = one_of({1, 2, 2}); others > 0; --others) {
    std::string& code = program.emplace_back();
    for (int parts = one_of({1, 1, 2}); parts > 0; --parts)
      code += one_of({"ap", "ap", "p", "p", "kt", "e", "aep", "a"});
  }
  if (one_in(4)) program.front().insert(below(3), "ap");
  return program;
}

TEST(ReuseOracle, AgreesWithTheSimulatorOnGeneratedPrograms) {
  // An address is taken, and comes back.
  ASSERT_TRUE(endings_of({"kec", "pap"}, true).contains("0yy 1 "));
  ASSERT_FALSE(endings_of({"kec", "pap"}, false).contains("0yy 1 "));

  const tests::TempFolder folder;
  const std::string path = tests::build_for_simulator("oracle/reuse_interpreter.c", folder, {"-O0"});
  const sim::Programs interpreter = sim::read_programs({.commands = {{path}}});
  check_generated(program_count(200), [&] {
    const ReuseProgram program = *rc::gen::exec(draw_reuse_program).as("program");
    const Simulation simulation(
        {.commands = {{path, program}}, .memory_model = model::MemoryModel::Sc, .seed = draw_seed()},
        interpreter);
    const Runs runs = simulation.search(model::none, 20'000);
    if (runs.end == Runs::End::OverBudget) return States{{too_large, true}};
    const std::set<std::string> expected = endings_of(program, true);
    RC_ASSERT(runs.is_exact() && runs.bugs.empty());
    RC_ASSERT(runs.endings == expected);
    const Runs sampled = simulation.sample(model::Search::Random, 8);
    RC_ASSERT(sampled.bugs.empty() && std::ranges::includes(expected, sampled.endings));
    return States{{"reuse adds an ending", expected != endings_of(program, false)},
                  {"no choice of reuse", !runs.is_refined}};
  });
}

}  // namespace
}  // namespace shmcheck::oracle
