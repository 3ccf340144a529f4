// Finds a thread's use of another's local whose function has returned, or could have by then.
#include "shmcheck/sim/run/core/dead_frames.hpp"

#include <algorithm>
#include <cerrno>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/recording/findings.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

struct FrameLink {
  std::uint64_t caller;
  std::uint64_t return_address;
};

const FrameLink& link_at(std::uint64_t frame) { return *layout::pointer<const FrameLink>(frame); }

struct FoundFrame {
  /// The frame pointer of the innermost function that has one above the address; 0 if the chain is broken.
  std::uint64_t frame = 0;
  /// The next lower frame pointer, or the stack pointer.
  std::uint64_t lowest = 0;
  /// Where the function at `lowest` is stopped.
  std::uint64_t rip = 0;
};

FoundFrame frame_around(const Thread& owner, std::uint64_t address) {
  const model::Registers& registers = owner.gate.registers;
  FoundFrame found;
  std::uint64_t lowest = registers.rsp;
  std::uint64_t rip = registers.rip;
  for (std::uint64_t frame = registers.rbp; frame != 0; frame = link_at(frame).caller) {
    // The compiled C++ library uses rbp for other things.
    if (frame < lowest || frame % 8 != 0 || !owner.is_on_stack(frame, sizeof(FrameLink))) return {};
    const std::uint64_t back = link_at(frame).return_address;
    if (!is_return_to_engine(back) && layout::slot_of(back) != owner.process->home) return {};
    if (found.frame == 0 && frame > address) found = {frame, lowest, rip};
    rip = back;
    lowest = frame + sizeof(FrameLink);
  }
  return found;
}

/// Whether the address is surely in the frame of the thread's first function, where no other has ever been.
bool is_in_first_frame(const Thread& owner, std::uint64_t address, const FoundFrame& found) {
  if (found.frame == 0 || link_at(found.frame).caller != 0) return false;
  const Image& image = *owner.process->image;
  const auto is_own_code = [&](std::uint64_t word) {
    return image.program().code.contains(word - image.bias()) &&
           !image.program().cxx_library().code().contains(word - image.bias());
  };
  // Below that frame there may be some of the C++ library's, which end at the return address into it.
  const std::span below(layout::pointer<const std::uint64_t>(found.lowest),
                        (address - std::min(address, found.lowest)) / 8);
  return is_own_code(found.rip) ? address >= found.lowest : std::ranges::any_of(below, is_own_code);
}

/// Whether the address is in a later function's frame, at a place that no pointer of that function leads to.
bool is_overlaid(const Thread& owner, std::uint64_t address, const FoundFrame& found) {
  // Most shared locals are spared the analysis.
  if (is_in_first_frame(owner, address, found)) return false;
  const model::Registers& at = owner.gate.registers;
  const std::uint64_t context = combine(combine(at.rip, at.rsp), found.rip * golden_gamma + found.frame);
  const int program_errno = errno;
  const bool is_reachable =
      owner.process->image->liveness().may_be_pointed_to(at, owner.stack_top, context, address);
  errno = program_errno;
  return !is_reachable;
}

bool has_returned(const Thread& owner, const LentFrame& lent) {
  if (!owner.is_on_stack(lent.address)) return false;
  return owner.gate.registers.rsp > lent.address ||
         (lent.frame != 0 && link_at(lent.frame).return_address != lent.return_address);
}

LentFrame* find_lent(std::uint64_t address) {
  const ThreadId borrower = running().id;
  for (LentFrame& each : engine().lent_frames) {
    if (each.borrower == borrower && each.extent.contains(address)) return &each;
  }
  return nullptr;
}

void note_access(LentFrame& lent, std::uint64_t address) {
  lent.address = address;
  lent.next_event = running().executed;
}

/// The first run of a recording has no steps, and tells the second to keep the one that is wanted.
std::uint32_t step_of_access(Recorder& recorder, const LentFrame& lent) {
  recorder.note_race(address_identity(layout::pointer(lent.address)) / Shadow::word_bytes *
                     Shadow::word_bytes);
  const model::Place place = place_of(lent.address, 1);
  for (std::uint32_t index = recorder.step_of(lent.borrower); index != none; --index) {
    const model::Step& step = *recorder.step(index);
    if (step.lane == lent.borrower && step.place && step.place->object == place.object &&
        place.offset - step.place->offset < step.place->size)
      return index;
  }
  return none;
}

/// Any order will do here. If it is too weak, the next use of those bytes is a data race.
void require_order(const LentFrame& lent, std::string_view end) {
  const Thread& self = running();
  if (self.loops.is_dry() ||
      engine().graph->depends_on(self.last_event, {.thread = lent.borrower, .index = lent.next_event}))
    return;
  const std::string_view message = text("{} while another thread may still use one of its locals", end);
  Recorder* recorder = engine().recorder;
  if (recorder == nullptr) end_with_finding(model::BugKind::BadAccess, message);
  const std::uint32_t access = step_of_access(*recorder, lent);
  end_with_explained_finding(model::BugKind::BadAccess, message,
                             {access, recorder->add_failure(model::BugKind::BadAccess, message)});
}

[[gnu::noinline]] LentFrame lend_frame(const Thread& owner, std::uint64_t address, std::uint64_t size,
                                       std::string_view operation) {
  const std::uint64_t rsp = owner.gate.registers.rsp;
  const FoundFrame found = frame_around(owner, address);
  if (address < rsp || is_overlaid(owner, address, found)) {
    end_with_bad_access(
        address, size,
        text("{} at address {:#x}: it is a local of a function that has returned", operation, address));
  }
  if (found.frame == 0) return {{rsp, owner.stack_top}, 0, 0, owner.id, running().id};
  return {
      {found.lowest, found.frame}, found.frame, link_at(found.frame).return_address, owner.id, running().id};
}

}  // namespace

void check_frame_of_peer(std::uint64_t address, std::uint64_t size, std::string_view operation) {
  const Thread& self = running();
  const Thread& owner = owner_of_stack(address);
  if (owner.process != self.process || !owner.has_begun || self.loops.is_dry()) return;
  LentFrame* lent = find_lent(address);
  if (lent == nullptr) {
    lent = &engine().lent_frames.push_back(lend_frame(owner, address, size, operation));
  } else if (address < owner.gate.registers.rsp || has_returned(owner, *lent)) {
    *lent = lend_frame(owner, address, size, operation);
  }
  note_access(*lent, address);
}

void check_thread_local_of_peer(std::uint64_t address) {
  const Thread& self = running();
  const ThreadId owner = layout::slot_of(address);
  if (address < engine().thread(owner).program_locals || engine().thread(owner).process != self.process ||
      self.loops.is_dry())
    return;
  const std::uint64_t begin = layout::address_of(owner, layout::thread_locals);
  LentFrame* lent = find_lent(address);
  if (lent == nullptr)
    lent =
        &engine().lent_frames.push_back({{begin, begin + layout::thread_locals.bytes}, 0, 0, owner, self.id});
  note_access(*lent, address);
}

[[gnu::noinline]] void check_returned_frames() {
  const Thread& self = running();
  ArenaList<LentFrame>& frames = engine().lent_frames;
  const auto is_over = [&](const LentFrame& lent) {
    if (lent.owner != self.id || !has_returned(self, lent)) return false;
    note_lent_frame_returned();
    require_order(lent, "a function has returned");
    return true;
  };
  frames.erase({std::remove_if(frames.begin(), frames.end(), is_over), frames.end()});
}

void check_frames_at_end() {
  const Thread& self = running();
  // The first thread's memory lasts as long as the process, and nothing outlives that.
  if (self.id == self.process->id || self.process->fate.is_doomed) return;
  for (const LentFrame& lent : engine().lent_frames) {
    if (lent.owner == self.id) require_order(lent, "a thread has ended");
  }
}

}  // namespace shmcheck::sim
