#include "shmcheck/sim/run/reductions/cells_apart.hpp"

#include <algorithm>
#include <bit>

#include "shmcheck/model/graph/cycles.hpp"
#include "shmcheck/sim/run/core/regions.hpp"

namespace shmcheck::sim {
namespace {

struct WordsApart {
  std::pmr::map<std::uint64_t, WordApart> by_identity{arena()};
};

ExecutionLocal<WordsApart> words_apart;

/// Linking the events in the order of the graph's other edges makes a real execution of it, unless one lies
/// on a cycle. Such an execution may show what no order of them allows.
void require_real_execution() {
  Engine& state = engine();
  const Graph& graph = *state.graph;
  std::optional<bool> has_fences;
  for (const EventId id : model::events_apart_within_back_edges(graph)) {
    const Event& event = graph[id];
    // Under RC11, linking relaxed updates orders nothing else.
    if (state.job.memory_model == model::MemoryModel::Rc11 && event.order == Order::Relaxed) {
      if (!has_fences) has_fences = model::has_fences(graph);
      if (!*has_fences) continue;
    }
    if (!state.consistency.is_on_any_cycle(graph, id)) continue;
    const auto has_event = [&](const auto& cell) { return cell.second.location == event.location; };
    for (const WordApart* word : state.reductions.words) {
      if (std::ranges::any_of(word->cells, has_event)) refuse(word->subject);
    }
  }
}

}  // namespace

WordApart& word_apart(const Target& word, Subject subject) {
  const std::uint64_t identity = identity_of_word(word.address, word.size, Use::Write);
  auto& by_identity = words_apart.get().by_identity;
  auto found = by_identity.find(identity);
  if (found == by_identity.end()) {
    found = by_identity.emplace(identity, WordApart{identity, subject}).first;
    engine().reductions.words.push_back(&found->second);
  }
  // Each process may have the word at another address, and so as another subject.
  if (!may_reduce(found->second.subject) || reduction_of(found->second.subject) != reduction_of(subject))
    refuse(subject);
  engine().reductions.used.add(reduction_of(subject));
  return found->second;
}

void check_word_apart(const Target& word, const WordApart& apart, ApartKind kind) {
  // Another thread of the process may have freed or replaced the word meanwhile.
  std::uint64_t identity = near_identity(running(), word.address, word.size);
  if (identity == 0) identity = relocate_word(word.address, word.size, Use::Write);
  const Subject subject = subject_of(reduction_of(apart.subject), word.address);
  if (identity != apart.identity) refuse(subject);
  check_apart(identity, word.size,
              static_cast<std::uint8_t>(static_cast<unsigned>(kind) << 3 | std::countr_zero(word.size)),
              subject);
}

bool is_limit_of_reduction(const model::WordAccess& earlier, const model::WordAccess& later) {
  bool is_limit = false;
  for (const model::WordAccess* access : {&earlier, &later}) {
    if ((access->atomic_size & apart_bit) == 0) continue;
    refuse(access->note);
    is_limit = true;
  }
  const WordApart* lock = running().reductions.lock;
  if (!is_limit && lock != nullptr) refuse(lock->subject);
  return is_limit || lock != nullptr;
}

void for_each_word_apart(FunctionRef<void(std::span<const model::LocationId>)> visit) {
  std::vector<model::LocationId> locations;
  for (const WordApart* word : engine().reductions.words) {
    locations.clear();
    for (const auto& [owner, cell] : word->cells) {
      if (cell.location < engine().graph->location_count()) locations.push_back(cell.location);
    }
    visit(locations);
  }
}

void judge_words_apart(bool is_whole) {
  const Engine& state = engine();
  if (state.reductions.words.begin() == state.reductions.words.end()) return;
  for (ThreadId id = 0; id < state.thread_bound; ++id) require_quiet_section(state.thread(id));
  if (is_whole) require_real_execution();
}

}  // namespace shmcheck::sim
