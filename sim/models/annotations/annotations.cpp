#include "shmcheck/sim/models/annotations/annotations.hpp"

#include <algorithm>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/annotations/objects.hpp"

namespace shmcheck::sim {
namespace {

struct Marks {
  std::pmr::vector<std::string_view> reached{arena()};
  bool is_ruled_out = false;
};

ExecutionLocal<Marks> marks;

unsigned choose_number(unsigned count) {
  begin_call("shmcheck_choose", Visibility::Observes, {count});
  // The search stores every choice that it has yet to explore, so their number is bounded.
  constexpr unsigned most_ways = 1 << 16;
  if (count == 0 || count > most_ways) unsupported(text("shmcheck_choose among {} numbers", count));
  const unsigned number = choose(count);
  // Otherwise a loop that makes choices would count as a waiting loop, and repeat the same choices.
  note_private_change();
  describe("({}) = {}", count, number);
  return number;
}

void assume_condition(int condition) {
  if (condition != 0) return;
  begin_call("shmcheck_assume", Visibility::Observes);
  describe("(false)");
  assume("Executions in which the condition of a shmcheck_assume is false are left out.");
  // Whoever joins this thread would have gone on after another.
  tell_apart(thread_key());
  keep_sleeps_so_far();
  marks.get().is_ruled_out = true;
  discard_execution();
}

void take_named_step(const char* name) {
  begin_call("shmcheck_step", Visibility::Observes);
  describe("(\"{}\")", read_string(name, "shmcheck_step"));
}

void reach_mark(const char* name) {
  const std::string_view mark = read_string(name, "shmcheck_reached");
  std::pmr::vector<std::string_view>& reached = marks.get().reached;
  if (std::ranges::find(reached, mark) == reached.end()) reached.push_back(keep_text(mark));
}

}  // namespace

void add_annotation_imports(Imports& imports) {
  imports.model("shmcheck_choose", choose_number);
  imports.model("shmcheck_assume", assume_condition);
  imports.model("shmcheck_step", take_named_step);
  imports.model("shmcheck_reached", reach_mark);
  add_operation_imports(imports);
}

std::span<const std::string_view> reached_marks() {
  if (!marks.is_made() || marks.get().is_ruled_out) return {};
  return marks.get().reached;
}

std::vector<std::string_view> required_marks(const Program& program) {
  return program.texts_after("\177must reach\177");
}

}  // namespace shmcheck::sim
