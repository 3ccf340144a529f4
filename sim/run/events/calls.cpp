// Opens the calls of models and atomics: loop detection, crash points and the step in the trace.
#include "shmcheck/sim/api/calls.hpp"

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/interruptions.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"
#include "shmcheck/sim/run/faults/faults.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"

namespace shmcheck::sim {
namespace {

/// A thread that never waits would otherwise keep its exiting process alive for ever.
[[gnu::cold, gnu::noinline]] void limit_calls_after_exit(Thread& self) {
  constexpr std::uint32_t most_calls = 64;
  if (self.is_dying || ++self.calls_since_doom <= most_calls || recorded_next(self) != none) return;
  self.loops.stop_skipping();
  assume("A thread is stopped at most 64 calls after its process has begun to exit.");
  note_cut(Cut::Exit);
  suspend(Status::Dormant);
}

[[gnu::always_inline]] inline void open_call(std::string_view operation, std::uint64_t operands,
                                             CallSort sort = CallSort::Other, Look look = Look::InUserMode) {
  finish_pending_access();
  Thread& self = running();
  check_own_code(self);
  if (self.shares_stack) check_returned_frames();
  self.is_inside_call = false;
  self.plain_accesses = 0;
  self.sleeps = 0;
  if (self.process->fate.is_doomed) limit_calls_after_exit(self);
  if (engine().reductions.checks_addresses) [[unlikely]]
    require_checked_addresses();
  const bool can_be_interrupted = engine().has_interruptions;
  self.loops.arrive(can_be_interrupted ? with_signal_mask_mixed_in(operands) : operands);
  if (!engine().lines.is_settled(self.loops.history().context())) [[unlikely]]
    visit_line(operation, sort);
  if (can_be_interrupted) [[unlikely]]
    look_before_call(operation, look);
  if (Recorder* recorder = engine().recorder) recorder->open_call(operation);
}

/// Hashes only the first and last 8 bytes: enough to tell operations apart, at a constant cost.
std::uint64_t hash_of_ends(std::string_view name) {
  std::uint64_t hash = 0;
  if (name.size() < sizeof hash) {
    for (const char letter : name) hash = hash << 8 | static_cast<std::uint8_t>(letter);
    return hash;
  }
  std::uint64_t end = 0;
  std::memcpy(&hash, name.data(), sizeof hash);
  std::memcpy(&end, name.data() + name.size() - sizeof end, sizeof end);
  return hash * golden_gamma + end + name.size();
}

}  // namespace

void begin_call(std::string_view operation, Visibility visibility,
                std::initializer_list<std::uint64_t> operands) {
  // The name is hashed too, since one call of the program, such as `exit`, can open several calls here.
  std::uint64_t hash = hash_of_ends(operation);
  for (const std::uint64_t operand : operands) hash = combine(hash, operand);
  open_call(operation, scramble(hash), CallSort::Other, Look::InKernel);
  visibility == Visibility::Changes ? crash_point() : crash_point_of_read();
}

void begin_atomic(std::string_view operation, Use use, const Target& target, Value first, Value second) {
  // Touch the page first: that reads the object's size, which would make a wait's first turn unlike the rest.
  if (!has_crash_points() && near_identity(running(), target.address, target.size) == 0 &&
      is_in_shared_mapping(target.address))
    locate_word(target.address, target.size, use);
  open_call(operation, scramble((target.address * golden_gamma ^ fold(first)) * golden_gamma ^ fold(second)),
            CallSort::Atomic);
  describe_place(layout::pointer(target.address), target.size);
  if (engine().has_signals) [[unlikely]]
    learn_interrupted_words(target.address, target.size, use);
  if (!has_crash_points() || !is_in_shared_mapping(target.address)) return;
  use == Use::Read ? crash_point_of_read() : crash_point();
}

void begin_clock_reading() { open_call("clock", 0); }

void atomic_fence(Order order) {
  open_call("fence", 0, CallSort::Atomic);
  fence(order);
  record_atomic();
}

bool recording() { return rarely(engine().recorder != nullptr); }

void set_detail(std::string_view detail) { engine().recorder->set_detail(detail); }

void describe_place(const void* address, std::size_t size) {
  running().word_in_page = static_cast<std::uint16_t>(layout::address(address) % page_bytes);
  if (Recorder* recorder = engine().recorder) recorder->set_place(layout::address(address), size);
}

StepMark current_step() { return recording() ? engine().recorder->current_step() : none; }

void assume(std::string_view sentence) { engine().assumptions.insert(sentence); }

void capture_output(std::string_view text) {
  if (Recorder* recorder = engine().lane_recorder()) recorder->add_output(text);
}

std::string_view keep_text(std::string_view text) {
  auto* copy = static_cast<char*>(arena()->allocate(text.size() + 1, 1));
  *std::ranges::copy(text, copy).out = '\0';
  return {copy, text.size()};
}

void note_private_change() { running().loops.history().changes().note_change(); }

}  // namespace shmcheck::sim
