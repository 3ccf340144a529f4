// Applies the rules of model/graph/races.hpp to ranges of memory.
#include <algorithm>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/recording/findings.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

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

[[gnu::cold]] void report(std::uint64_t word, const WordAccess& earlier, WordAccess later) {
  // A dry run's accesses have no events to order them, so its races are not real.
  if (running().loops.is_dry()) return;
  if (Recorder* recorder = engine().recorder) recorder->note_race(word);
  end_with_race(earlier, later);
}

[[gnu::noinline]] void check_words(std::uint64_t identity, std::uint64_t bytes, WordAccess access) {
  Engine& state = engine();
  if (state.race_suppressions.are_possible) state.race_suppressions.consider(access);
  const std::span<const std::uint32_t> clock = state.graph->clock(running().last_event);
  const WordAccess whole = access;
  state.shadow.for_each_word(identity, bytes, [&](std::uint64_t word, std::uint32_t& history) {
    WordAccess part = whole;
    part.bytes = bytes_in(word, identity, identity + bytes);
    if (const WordAccess* earlier = state.shadow.accesses.add(history, part, clock))
      report(word, *earlier, part);
  });
}

[[gnu::always_inline]] inline void check(std::uint64_t identity, std::uint64_t bytes, WordAccess access) {
  Engine& state = engine();
  const std::uint64_t offset = identity % word_bytes;
  if (bytes - 1 >= word_bytes - offset || state.race_suppressions.are_possible)
    return check_words(identity, bytes, access);
  access.bytes = static_cast<std::uint8_t>(((1U << bytes) - 1) << offset);
  std::uint32_t& history = state.shadow.history(identity);
  if (state.shadow.accesses.repeat(history, access)) return;
  if (const WordAccess* earlier =
          state.shadow.accesses.add(history, access, state.graph->clock(running().last_event)))
    report(identity - offset, *earlier, access);
}

}  // namespace

void check_atomic(std::uint64_t identity, std::uint8_t size, Use use) {
  const Thread& self = running();
  if (self.is_monitored()) engine().models.judge_atomic_access(identity, size, use);
  Recorder* recorder = engine().recorder;
  WordAccess access{self.executed - 1, recorder == nullptr ? none : recorder->note_atomic(identity),
                    static_cast<std::uint16_t>(self.id)};
  access.atomic_size = size;
  access.writes = use == Use::Write;
  check(identity, size, access);
}

bool atomic_read_may_race(std::uint64_t identity, std::uint8_t size) {
  if (size > word_bytes) return true;
  Shadow& shadow = engine().shadow;
  const std::span<const std::uint32_t> clock = engine().graph->clock(running().last_event);
  const std::uint8_t bytes = bytes_in(identity / word_bytes * word_bytes, identity, identity + size);
  const auto races = [&](const WordAccess& access) {
    return access.writes && access.atomic_size != size && (access.bytes & bytes) != 0 &&
           access.thread != running().id && clock[access.thread] <= access.epoch;
  };
  return shadow.accesses.find(shadow.history(identity), races) != nullptr;
}

void check_plain(std::uint64_t identity, std::uint64_t bytes, Use use, std::uint32_t note) {
  Thread& self = running();
  const bool is_on_stack = self.is_on_stack(identity - private_identity(*self.process, 0));
  (is_on_stack ? self.stack_checked_at : self.checked_at) = self.executed;
  check(identity, bytes,
        {.epoch = self.executed,
         .note = note,
         .thread = static_cast<std::uint16_t>(self.id),
         .writes = use == Use::Write});
}

void check_removal(std::uint64_t address, const Region& region, std::string_view operation) {
  Engine& state = engine();
  const Thread& self = running();
  if (!self.process->is_threaded) return;
  const std::span<const std::uint32_t> clock = state.graph->clock(self.last_event);
  const std::uint64_t end = region.identity + region.bytes;
  WordAccess removal;
  if (state.race_suppressions.are_possible) state.race_suppressions.consider(removal);
  state.shadow.for_each_history(
      region.identity, region.bytes, [&](std::uint64_t word, std::uint32_t history) {
        const WordAccess* earlier = state.shadow.accesses.find(history, [&](const WordAccess& access) {
          return (access.bytes & bytes_in(word, region.identity, end)) != 0 && access.thread != self.id &&
                 state.thread(access.thread).process == self.process &&
                 clock[access.thread] <= access.epoch &&
                 !state.shadow.accesses.is_suppressed_pair(access, removal);
        });
        if (earlier == nullptr) return;
        Recorder* recorder = state.recorder;
        const std::uint32_t note =
            recorder == nullptr ? none : recorder->add_access(address, region, Use::Write, operation);
        report(word, *earlier, {.note = note, .writes = true});
      });
}

bool is_written_as_shared(std::uint64_t address, std::uint32_t events) {
  const Thread& self = running();
  if (!self.process->is_threaded) return false;
  Shadow& shadow = engine().shadow;
  const Graph& graph = *engine().graph;
  const std::span<const std::uint32_t> known = graph.clock(graph.events_of(self.id)[events - 1]);
  const auto is_shared_write = [&](const WordAccess& access) {
    return access.writes && (access.bytes >> (address % word_bytes) & 1) != 0 &&
           (access.thread != self.id || access.atomic_size != 0) && known[access.thread] <= access.epoch;
  };
  return shadow.accesses.find(shadow.history(address_identity(layout::pointer(address))), is_shared_write) !=
         nullptr;
}

}  // namespace shmcheck::sim
