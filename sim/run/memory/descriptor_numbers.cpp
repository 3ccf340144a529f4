// Keeps threads that open descriptors at the same time from multiplying the executions.
//
// Linux gives the lowest free number, so every order of such calls is an execution of its own. But a thread
// that only hands its numbers back to the kernel cannot tell them apart. So once threads compete, a search
// gives each a range of its own. It starts again with Linux's numbers as soon as a run does more with one:
// - A thread gets another's number, from memory or from a join, or passes it to a call.
// - A thread writes its number to an atomic variable, where a peer could compare it without a load.
// - A call names a number that is not open, and so could be anybody's.
// - The run fails. That is what a number this large does as an index, and no such failure is reported.
// Samples cost the same either way, so they always have Linux's numbers.
#include "shmcheck/sim/api/descriptor_numbers.hpp"

#include <cstring>

#include "shmcheck/sim/run/core/descriptor_numbers.hpp"
#include "shmcheck/sim/run/core/regions.hpp"

namespace shmcheck::sim {
namespace {

using model::DescriptorNumbers;

/// Linux's default for `fs.nr_open`.
constexpr std::uint32_t first_range = 1U << 20;
constexpr std::uint32_t numbers_per_range = 1024;

DescriptorNumbers numbering() { return engine().lessons.premises.refinements.descriptor_numbers; }

/// The thread in whose range the value lies, or `none`. A process's first thread has no range.
ThreadId owner_of_number(std::uint32_t value) {
  const ThreadId owner = (value - first_range) / numbers_per_range;
  const Engine& state = engine();
  return owner < state.thread_bound && state.thread(owner).process != nullptr &&
                 owner != state.thread(owner).process->id
             ? owner
             : none;
}

void search_again_with(DescriptorNumbers numbers) {
  engine().missed_premises().refinements.add({.descriptor_numbers = numbers});
  engine().lacks_refinement = true;
}

}  // namespace

bool are_numbers_apart() { return rarely(numbering() == DescriptorNumbers::Apart); }

int first_own_number(ThreadId thread) { return static_cast<int>(first_range + thread * numbers_per_range); }

void note_competition_for_numbers() {
  if (engine().is_search && numbering() == DescriptorNumbers::Uncontested)
    search_again_with(DescriptorNumbers::Apart);
}

void require_lowest_numbers() {
  if (are_numbers_apart()) search_again_with(DescriptorNumbers::Noticed);
}

void note_possible_number(std::uint32_t value) {
  const ThreadId owner = owner_of_number(value);
  if (owner != none && owner != running().id) require_lowest_numbers();
}

void look_for_published_numbers() {
  if (running().loops.is_skipping()) return;
  for (Value rest = (*engine().graph)[running().last_event].value; rest != 0; rest >>= 32) {
    if (owner_of_number(static_cast<std::uint32_t>(rest)) != none) require_lowest_numbers();
  }
}

void look_for_numbers(std::uint64_t identity, std::uint64_t bytes) {
  // Longer reads are copies, whose parts are read again before they matter.
  constexpr std::uint64_t most_bytes = 16;
  const std::uint64_t address = identity - private_identity(*running().process, 0);
  if (bytes > most_bytes || !layout::is_in_a_slot(address)) return;
  std::uint32_t value = 0;
  for (std::uint64_t offset = 0; offset + sizeof value <= bytes; offset += sizeof value) {
    std::memcpy(&value, layout::pointer(address + offset), sizeof value);
    note_possible_number(value);
  }
}

void judge_descriptor_numbers() {
  const Engine& state = engine();
  if (!state.is_search || state.outcome == Outcome::Finding || state.outcome == Outcome::TooLong ||
      state.outcome == Outcome::Abandoned)
    require_lowest_numbers();
}

}  // namespace shmcheck::sim
