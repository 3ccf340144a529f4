// Implements api/monitor.hpp over the engine and the recorder.
#include "shmcheck/sim/api/monitor.hpp"

#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {

const Graph& execution_graph() { return *engine().graph; }

void require_whole_graph(std::string_view what) {
  if (engine().is_long) unsupported(text("{} in a long execution", what));
  engine().plan.event_limit = none;
}

std::uint32_t own_event_count() { return running().executed; }
EventId own_last_event() { return running().last_event; }
std::span<const ThreadId> process_threads() { return running().process->slots; }
void watch_process() { running().process->is_watched = true; }
bool is_process_watched() { return running().process->is_watched; }
bool is_in_library(ThreadId thread) { return engine().thread(thread).is_in_library; }

void watch_stack_from(std::uint64_t address) {
  // Only an access's first byte is tested, so leave room for one that starts just below `address`.
  constexpr std::uint64_t widest_access = 16;
  Gate& gate = running().gate;
  gate.unchecked_bytes = std::min(gate.unchecked_bytes, address - widest_access - gate.unchecked_begin);
}

StepMark enter_library(std::string_view call) {
  const StepMark step = recording() ? engine().recorder->open_mpi_call(call) : none;
  enter_library_line(call);
  running().is_in_library = true;
  return step;
}

void leave_library() {
  if (recording()) engine().recorder->close_mpi_call();
  running().is_in_library = false;
  leave_library_line();
}

model::Step* recorded_step(StepMark mark) {
  return mark == none || !recording() ? nullptr : engine().recorder->step(mark);
}
const std::string& lane_name(const model::Step& step) { return engine().recorder->lane_name(step.lane); }

StepMark record_judged_access(std::uint64_t address, std::uint64_t size, Use use,
                              std::string_view operation) {
  return recording() ? engine().recorder->consider_judged_access(address, find_region(address, size, use),
                                                                 use, operation)
                     : none;
}

void record_transfer(std::uint64_t begin, std::uint64_t end, TransferUse use) {
  if (recording()) engine().recorder->note_transfer({begin, end}, use);
}

void record_accesses_to(std::uint64_t identity) {
  if (recording()) engine().recorder->note_race(identity / Shadow::word_bytes * Shadow::word_bytes);
}

void record_atomic() {
  if (recording()) engine().recorder->finish_atomic();
}

StepMark record_failure(model::BugKind kind, std::string_view message) {
  return recording() ? engine().recorder->add_failure(kind, message) : none;
}

}  // namespace shmcheck::sim
