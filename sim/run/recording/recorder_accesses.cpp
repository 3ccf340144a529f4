// Which plain accesses become steps of a trace, and with what names and values.
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/run/recording/value_text.hpp"

namespace shmcheck::sim {

using model::Step;
using model::StepKind;

static AddressRange identities_of(const Region& region) {
  return {region.identity, region.identity + region.bytes};
}

std::uint32_t Recorder::consider_access(std::uint64_t address, const Region& region, Use use,
                                        std::string_view operation) {
  // A pthread or semaphore call has its own step, which says more than its read of the object's attributes.
  const bool is_internal =
      use == Use::Read &&
      (operation.starts_with("pthread_") || operation.starts_with("sem_") || operation.starts_with("omp"));
  const bool is_kept = !is_internal && is_contended(region.identity) && shared_accesses_.admits_next();
  if (progress().judged_access != none) return std::exchange(progress().judged_access, none);
  if (is_kept || will_race(region)) return add_access(address, region, use, operation);
  note_plain_access(identities_of(region), use, none);
  return none;
}

std::uint32_t Recorder::consider_judged_access(std::uint64_t address, const Region& region, Use use,
                                               std::string_view operation) {
  const bool is_transferred = !is_surveying_ && !transferred_.writers_of(identities_of(region)).empty();
  const bool is_kept = !region.is_tracked && window_accesses_.admits_next() && is_transferred;
  const std::uint32_t step =
      is_kept || will_race(region) ? add_access(address, region, use, operation) : none;
  if (step == none && !region.is_tracked) note_plain_access(identities_of(region), use, none);
  progress().judged_access = region.is_tracked ? step : none;
  return step;
}

bool Recorder::will_race(const Region& region) const {
  return racing_word_ && *racing_word_ + Shadow::word_bytes > region.identity &&
         *racing_word_ < region.identity + region.bytes;
}

std::uint32_t Recorder::add_access(std::uint64_t address, const Region& region, Use use,
                                   std::string_view operation) {
  if (is_surveying_) return none;
  pick_up_written_value();
  Progress& thread = progress();
  const std::uint64_t key =
      combine(combine(running().gate.registers.rip, address), static_cast<std::uint64_t>(use));
  if (thread.last_access_key == key && thread.last == steps_.size() - 1 && !thread.pending &&
      steps_.back().kind == StepKind::PlainRead) {
    ++steps_.back().turns;
    return thread.last;
  }
  Step step = new_step(use == Use::Read ? StepKind::PlainRead : StepKind::PlainWrite, operation);
  // The program's own access means that the pending call has returned, so that call's step comes first.
  if (thread.pending && (operation == "read" || operation == "write") &&
      !thread.pending->operation.ends_with(" store"))
    commit(thread);
  step.place = named_place(address, region.bytes);
  const bool has_value = operation != "free" && operation != "munmap";
  if (use == Use::Read) step.read = value_at(address, region.bytes);
  const std::uint32_t index = append(std::move(step));
  thread.last_access_key = key;
  note_plain_access(identities_of(region), use, index);
  if (use == Use::Write && has_value) {
    unvalued_step_ = index;
    unvalued_address_ = address;
  }
  return index;
}

std::uint32_t Recorder::add_object_access(const SharedObject& object, std::uint64_t offset,
                                          std::uint64_t length, Use use, std::string_view operation) {
  if (is_surveying_) return none;
  Step step = new_step(use == Use::Read ? StepKind::PlainRead : StepKind::PlainWrite, operation);
  step.place = model::Place{std::string(object.label), offset, length};
  return append(std::move(step));
}

bool Recorder::is_contended(std::uint64_t identity) {
  if (engine().is_long) return !running().is_on_stack(identity - private_identity(*running().process, 0));
  constexpr std::uint64_t line_bytes = 64;
  Line& line = lines_.try_emplace(identity / line_bytes, Line{running().id}).first->second;
  line.is_contended = line.is_contended || line.first_thread != running().id;
  return line.is_contended;
}

model::Place Recorder::named_place(std::uint64_t address, std::uint64_t size) {
  model::Place place = place_of(address, size);
  if (!is_folded()) place.name = symbols_.name(stopped_thread(), address, size);
  return place;
}

void Recorder::pick_up_written_value() {
  if (unvalued_step_ == none) return;
  Step& step = steps_[std::exchange(unvalued_step_, none)];
  step.written = value_at(unvalued_address_, step.place->size);
}

}  // namespace shmcheck::sim
