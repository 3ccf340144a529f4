// Applies the rules of model/graph/races.hpp to ranges of memory.
#include <algorithm>
#include <bit>

#include "shmcheck/sim/api/descriptor_numbers.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/run/core/descriptor_numbers.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/memory/mapping_users.hpp"
#include "shmcheck/sim/run/recording/findings.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"
#include "shmcheck/sim/run/waiting/cuts.hpp"

namespace shmcheck::sim {
namespace {

using model::WordAccess;

constexpr std::uint64_t word_bytes = Shadow::word_bytes;

/// Which bytes of the word that starts at `word` lie in [begin, end).
std::uint8_t bytes_in(std::uint64_t word, std::uint64_t begin, std::uint64_t end) {
  const std::uint64_t first = std::max(begin, word) - word;
  const std::uint64_t last = std::min(end, word + word_bytes) - word;
  return static_cast<std::uint8_t>((1U << last) - (1U << first));
}

/// Shadow words with this bit hold the accesses to each location, and not to each byte.
constexpr std::uint64_t location_bit = std::uint64_t{1} << 62;

bool is_on_stack_by_identity(std::uint64_t identity) {
  return running().is_on_stack(identity - private_identity(*running().process, 0));
}

/// Handles a race of the running thread's access, `later`. It returns if the execution can go on.
[[gnu::cold]] void report(std::uint64_t word, WordAccess earlier, WordAccess later) {
  Engine& state = engine();
  // A dry run's accesses have no events to order them, so its races are not real.
  if (running().loops.is_dry() || is_limit_of_reduction(earlier, later)) return;
  if (earlier.atomic_size != 0 && later.atomic_size != 0) {
    state.missed_premises().mixes_sizes = state.lacks_refinement = true;
  } else if (earlier.is_tolerated || later.is_tolerated) {
    if (earlier.is_tolerated) state.sites.used_suppressions.insert(earlier.note);
    if (later.is_tolerated) state.sites.used_suppressions.insert(later.note);
  } else if (state.job.memory_model == model::MemoryModel::X86 && !running().is_freeing) {
    state.sites.racing_words.insert(word + std::countr_zero<std::uint8_t>(earlier.bytes & later.bytes));
  } else {
    if (Recorder* recorder = state.recorder) recorder->note_race(word);
    state.long_run.ending.earlier_access = {word, earlier.thread, earlier.epoch};
    end_with_race(earlier, later);
  }
}

/// Handles two unordered accesses that are not events on one location. Their notes are their sites.
void bring_together(std::uint64_t /*word*/, WordAccess earlier, WordAccess later) {
  if (running().loops.is_dry()) return;
  const std::uint8_t size = std::max({earlier.atomic_size, later.atomic_size, std::uint8_t{1}});
  const auto refines = [&](const WordAccess& access) {
    return access.atomic_size < size && refine(access.note, size);
  };
  const bool refines_earlier = refines(earlier);
  // An access that stays plain although its site is refined is a call's, to a file's bytes.
  if (!refines(later) && !refines_earlier) note_cut(Cut::Race);
}

[[gnu::noinline]] void check_words(std::uint64_t identity, std::uint64_t bytes, WordAccess access,
                                   void (&on_race)(std::uint64_t, WordAccess, WordAccess) = report) {
  Engine& state = engine();
  const std::span<const std::uint32_t> clock = state.graph->clock(running().last_event);
  state.shadow.for_each_word(identity, bytes, [&](std::uint64_t word, std::uint32_t& history) {
    WordAccess part = access;
    part.bytes = bytes_in(word, identity, identity + bytes);
    state.shadow.accesses.add(history, part, clock,
                              [&](const WordAccess& earlier) { on_race(word, earlier, part); });
  });
}

[[gnu::always_inline]] inline void check(std::uint64_t identity, std::uint64_t bytes, WordAccess access) {
  Engine& state = engine();
  const std::uint64_t offset = identity % word_bytes;
  if (bytes - 1 >= word_bytes - offset) return check_words(identity, bytes, access);
  access.bytes = static_cast<std::uint8_t>(((1U << bytes) - 1) << offset);
  std::uint32_t& history = state.shadow.history(identity);
  if (state.shadow.accesses.repeat(history, access)) return;
  state.shadow.accesses.add(history, access, state.graph->clock(running().last_event),
                            [=](const WordAccess& earlier) { report(identity - offset, earlier, access); });
}

WordAccess with_suppression(WordAccess access, AccessSite site) {
  const std::uint32_t rule = engine().sites.suppressions[site];
  access.is_tolerated = rule != none;
  if (access.is_tolerated) access.note = rule;
  return access;
}

void check_location(std::uint64_t identity, std::uint64_t bytes, WordAccess access, AccessSite site) {
  access.note = site;
  access.is_tolerated = true;
  check_words(identity | location_bit, bytes, access, bring_together);
}

[[gnu::noinline]] void check_plain_by_site(std::uint64_t identity, std::uint64_t bytes, WordAccess access) {
  const AccessSite site = current_site(is_on_stack_by_identity(identity));
  check_words(identity, bytes, with_suppression(access, site));
  if (!running().is_freeing) check_location(identity, bytes, access, site);
}

[[gnu::always_inline]] inline WordAccess access_of_event(std::uint64_t identity, std::uint8_t size, Use use) {
  Recorder* recorder = engine().recorder;
  return {.epoch = running().executed - 1,
          .note = recorder == nullptr ? none : recorder->note_atomic(identity, size),
          .thread = static_cast<std::uint16_t>(running().id),
          .atomic_size = size,
          .writes = use == Use::Write};
}

/// Whether an access to these bytes shows more than its races. Most do not.
[[gnu::always_inline]] inline bool is_observed(std::uint64_t identity) {
  return (is_shared_identity(identity) || are_numbers_apart() || engine().reductions.checks_addresses) &&
         running().process->is_threaded;
}

[[gnu::noinline]] void observe(std::uint64_t identity, std::uint64_t bytes, Use use, std::uint32_t epoch) {
  if (is_shared_identity(identity)) return note_mapping_use(identity, epoch);
  if (use == Use::Read && are_numbers_apart()) look_for_numbers(identity, bytes);
  if (engine().reductions.checks_addresses) note_use_of(identity - private_identity(*running().process, 0));
}

void observe_event(std::uint64_t identity, std::uint64_t bytes, Use use) {
  if (use == Use::Write && are_numbers_apart()) look_for_published_numbers();
  observe(identity, bytes, use, running().executed - 1);
}

[[gnu::always_inline]] inline void check_plain_races(std::uint64_t identity, std::uint64_t bytes, Use use,
                                                     std::uint32_t note) {
  Thread& self = running();
  (is_on_stack_by_identity(identity) ? self.stack_checked_at : self.checked_at) = self.executed;
  const WordAccess access{.epoch = self.executed,
                          .note = note,
                          .thread = static_cast<std::uint16_t>(self.id),
                          .writes = use == Use::Write};
  engine().sites.are_followed ? check_plain_by_site(identity, bytes, access) : check(identity, bytes, access);
}

[[gnu::noinline]] void check_observed(std::uint64_t identity, std::uint64_t bytes, Use use,
                                      std::uint32_t note) {
  observe(identity, bytes, use, running().executed);
  check_plain_races(identity, bytes, use, note);
}

}  // namespace

void check_atomic(std::uint64_t identity, std::uint8_t size, Use use) {
  if (is_observed(identity)) [[unlikely]]
    observe_event(identity, size, use);
  if (running().is_monitored()) engine().models.judge_atomic_access(identity, size, use);
  check(identity, size, access_of_event(identity, size, use));
}

void check_apart(std::uint64_t identity, std::uint8_t size, std::uint8_t kind, Subject subject) {
  if (is_observed(identity)) observe_event(identity, size, Use::Write);
  WordAccess access = access_of_event(identity, apart_bit | kind, Use::Write);
  access.note = subject;
  check(identity, size, access);
}

[[gnu::noinline]] void check_part(std::uint64_t identity, const WordPart& part, Use use) {
  const std::uint64_t first = identity + part.offset();
  if (is_observed(first)) observe_event(first, part.bytes.size, use);
  if (running().is_monitored() && !part.is_plain)
    engine().models.judge_atomic_access(first, part.bytes.size, use);
  WordAccess access = access_of_event(first, part.word.size, use);
  check_location(identity, part.word.size, access, part.site);
  // For data races, atomic accesses are all alike.
  access.atomic_size = part.is_plain ? 0 : 1;
  if (part.is_plain) record_atomic();
  check_words(first, part.bytes.size, with_suppression(access, part.site));
}

bool atomic_read_may_race(std::uint64_t identity, std::uint8_t size) {
  if (size > word_bytes || engine().sites.are_followed) return true;
  Shadow& shadow = engine().shadow;
  const std::span<const std::uint32_t> clock = engine().graph->clock(running().last_event);
  const std::uint8_t bytes = bytes_in(identity / word_bytes * word_bytes, identity, identity + size);
  const auto races = [&](const WordAccess& access) {
    return access.writes && access.atomic_size != size && (access.bytes & bytes) != 0 &&
           access.thread != running().id && clock[access.thread] <= access.epoch;
  };
  return shadow.accesses.find(shadow.history_if_any(identity), races) != nullptr;
}

void check_plain(std::uint64_t identity, std::uint64_t bytes, Use use, std::uint32_t note) {
  if (is_observed(identity)) [[unlikely]]
    return check_observed(identity, bytes, use, note);
  check_plain_races(identity, bytes, use, note);
}

void check_removal(std::uint64_t address, const Region& region, std::string_view operation) {
  Engine& state = engine();
  const Thread& self = running();
  if (!self.process->is_threaded) return;
  const std::span<const std::uint32_t> clock = state.graph->clock(self.last_event);
  const std::uint64_t end = region.identity + region.bytes;
  WordAccess removal{.writes = true};
  if (state.sites.are_followed) removal = with_suppression(removal, current_site(false));
  running().is_freeing = true;
  state.shadow.for_each_history(
      region.identity, region.bytes, [&](std::uint64_t word, std::uint32_t history) {
        state.shadow.accesses.for_each(history, [&](const WordAccess& earlier) {
          if ((earlier.bytes & bytes_in(word, region.identity, end)) == 0 || earlier.thread == self.id ||
              state.thread(earlier.thread).process != self.process || clock[earlier.thread] > earlier.epoch)
            return;
          if (is_shared_identity(word) && !may_have_used(earlier, {address, address + region.bytes})) return;
          if (recording() && !removal.is_tolerated && !earlier.is_tolerated)
            removal.note = state.recorder->add_access(address, region, Use::Write, operation);
          report(word, earlier, removal);
        });
      });
  running().is_freeing = false;
}

void check_free(void* block, std::size_t size, std::string_view operation) {
  running().is_freeing = true;
  check_write(block, size, operation);
  running().is_freeing = false;
}

bool is_written_as_shared(std::uint64_t address, std::uint32_t events) {
  const Thread& self = running();
  if (!self.process->is_threaded) return false;
  Shadow& shadow = engine().shadow;
  const Graph& graph = *engine().graph;
  const std::span<const std::uint32_t> known = graph.clock(graph.event_at(self.id, events - 1));
  const auto is_shared_write = [&](const WordAccess& access) {
    return access.writes && (access.bytes >> (address % word_bytes) & 1) != 0 &&
           (access.thread != self.id || access.atomic_size != 0) && known[access.thread] <= access.epoch;
  };
  return shadow.accesses.find(shadow.history_if_any(address_identity(layout::pointer(address))),
                              is_shared_write) != nullptr;
}

}  // namespace shmcheck::sim
