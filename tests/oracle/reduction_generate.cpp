#include "shmcheck/tests/oracle/reduction_generate.hpp"

#include <algorithm>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/tests/oracle/draw.hpp"

namespace shmcheck::oracle {
namespace {

/// What the threads of a program have in common.
enum class Theme : std::uint8_t {
  Updates,
  Counts,
  HandBarrier,
  Barrier,
  Sections,
  Retries,
  Tickets,
  Sleeps,
  Wakes
};

Theme theme_up_to(Theme last) { return static_cast<Theme>(below(static_cast<int>(last) + 1)); }

// Memory orders are numbered as in <stdatomic.h>.
char load_order() { return one_of({'0', '2', '2', '5'}); }
char store_order() { return one_of({'0', '3', '3', '5'}); }
char update_order() { return one_of({'0', '2', '3', '4', '4', '5'}); }

std::string instruction(char operation, int which = 0, char order = '0') {
  return {operation, static_cast<char>('0' + which), order};
}

std::string plain_access() { return instruction(one_of({'r', 'r', 'p', 'q', 'Q'}), below(2)); }

std::string atomic_access(int word) {
  return one_in(2) ? instruction('l', word, load_order()) : instruction('s', word, store_order());
}

/// Something that a reduction acts on.
std::string centre(Theme theme) {
  switch (theme) {
    case Theme::Updates: return instruction(one_of({'a', 'a', 'a', 'd', 'o', 'x'}), 0, update_order());
    case Theme::Counts: return instruction('k', 0, update_order());
    case Theme::HandBarrier: return instruction('B', 0, one_of({'4', '4', '5', '3'}));
    case Theme::Barrier: return instruction(one_of({'b', 'b', 'e'}));
    case Theme::Sections: {
      const int mutex = one_in(6) ? 1 : 0;
      const std::string inside = one_in(8) ? atomic_access(1) : instruction(one_of({'q', 'q', 'r', 'p'}));
      return instruction('L', mutex) + (one_in(6) ? "" : inside) + instruction('U', mutex);
    }
    case Theme::Retries: return instruction(one_of({'c', 'c', 'c', 'C', 'n'}), 0, update_order());
    case Theme::Sleeps:
      return instruction(one_of({'v', 'v', 'v', 'v', 'v', 'V', 'V', 'u', 'h'}), 0, load_order());
    case Theme::Wakes: {
      const std::string store =
          one_in(10) ? "" : instruction(one_of({'s', 's', 's', 'a', '0'}), 0, store_order());
      const std::string between = one_in(10) ? atomic_access(1) : "";
      return store + between + (one_in(12) ? "" : instruction(one_of({'W', 'W', 'W', 'W', 'W', 'O', 'N'})));
    }
    default: return instruction(one_of({'f', 'f', 'f', 'E'}), 0, update_order());
  }
}

/// Something that could tell one order of the centres from another.
std::string witness() {
  switch (below(12)) {
    case 0: return plain_access();
    case 1: return atomic_access(0);
    case 2: return instruction('F', 0, one_of({'2', '3', '4', '5'}));
    case 3: return instruction('w', below(2), load_order());
    case 4: return instruction(one_of({'I', 'H', 'A', 'T', 'z', '0'}));
    case 5:
    case 6: return instruction(one_of({'?', '!'})) + (one_in(2) ? plain_access() : atomic_access(1));
    case 7: return centre(theme_up_to(Theme::Wakes));
    default: return atomic_access(1);
  }
}

std::string thread_code(Theme theme, bool takes_part) {
  std::string code(1, one_in(8) ? '=' : '-');
  if (one_in(3)) code += witness();
  if (takes_part) code += centre(theme);
  if (!takes_part || one_in(2)) code += witness();
  if (takes_part && one_in(10)) code += centre(theme);
  return code;
}

std::string main_code(const ReductionProgram& program, Theme theme) {
  const auto now_and_then = [&] {
    if (!one_in(14)) return std::string();
    return one_in(2) ? plain_access() : one_in(3) ? centre(theme) : atomic_access(below(2));
  };
  std::string code = "-";
  for (std::size_t thread = 0; thread < program.threads.size(); ++thread)
    code += instruction('S') + now_and_then();
  const int takes_results = below(2);
  for (std::size_t thread = one_in(16) ? 1 : 0; thread < program.threads.size(); ++thread)
    code += instruction('J', takes_results) + now_and_then();
  // The final state.
  return code + instruction('l', 0) + instruction('l', 1) + instruction('r');
}

}  // namespace

ReductionProgram draw_reduction_program() {
  ReductionProgram program;
  const Theme theme = theme_up_to(Theme::Sleeps);
  const int count = one_of({3, 3, 3, 3, 2});
  program.parties = one_in(12) ? 2 : count;
  const bool are_ranks = theme != Theme::Tickets && one_in(5);
  const bool are_alike = !are_ranks && (theme == Theme::Tickets || one_in(3));
  for (int thread = 0; thread < count; ++thread)
    program.threads.push_back(are_alike && thread != 0 ? program.threads[0] : thread_code(theme, true));
  // Sleepers need a thread that wakes them.
  if (theme == Theme::Sleeps) program.threads.back() = thread_code(Theme::Wakes, true);
  if (one_in(5))
    program.threads.insert(program.threads.begin() + below(count + 1), thread_code(theme, false));
  if (!are_ranks) program.main = main_code(program, theme);
  using enum model::MemoryModel;
  program.memory_model = one_of({Rc11, Rc11, Rc11, Tso, Sc});
  if (one_in(are_ranks ? 3 : 10)) program.faults = {are_ranks ? model::Fault::Crash : model::Fault::Errors};
  return program;
}

model::Job ReductionProgram::job(const std::string& interpreter) const {
  model::Command command{interpreter, {std::to_string(parties), main}};
  command.arguments.insert(command.arguments.end(), threads.begin(), threads.end());
  if (main.empty()) command.ranks = static_cast<std::uint32_t>(threads.size());
  return {.commands = {command},
          .memory_model = memory_model,
          .faults = faults,
          .leaks = model::LeakPolicy::Never};
}

model::Reductions ReductionProgram::relevant_reductions() const {
  using enum model::Reduction;
  std::string all = main;
  for (const std::string& code : threads) all += code;
  model::Reductions relevant;
  for (const auto& [reduction, letters] :
       {std::pair(Locks, "L"), {Updates, "adoxkfB"}, {Sleeps, "vVuh"}, {Barriers, "be"}, {Retries, "cCn"}}) {
    if (all.find_first_of(letters) != std::string::npos) relevant.add(reduction);
  }
  if (!main.empty() && std::ranges::count(threads, threads[1]) + std::ranges::count(threads, threads[0]) > 2)
    relevant.add(Symmetry);
  return relevant;
}

std::ostream& operator<<(std::ostream& stream, const ReductionProgram& program) {
  stream << "--memory-model " << spelling(program.memory_model);
  for (const model::Fault fault : program.faults) stream << " --faults " << spelling(fault);
  stream << " -n " << (program.main.empty() ? program.threads.size() : 1) << " -- " << program.parties << " '"
         << program.main << '\'';
  for (const std::string& code : program.threads) stream << " '" << code << '\'';
  return stream;
}

}  // namespace shmcheck::oracle
