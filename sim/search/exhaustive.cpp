#include "shmcheck/sim/search/exhaustive.hpp"

#include <algorithm>
#include <cstring>

namespace shmcheck::sim {

using model::EventId;
using model::Graph;
using model::none;

Exhaustive::Exhaustive(model::MemoryModel memory_model) : consistency_(memory_model) {
  frames_.push_back(std::make_unique<Frame>());
}

void Exhaustive::restart() {
  depth_ = 0;
  top().graph.clear();
  top().ways.clear();
}

// TruSt asks for a rule that depends on the graph alone.
model::ThreadId Exhaustive::schedule(const Threads& threads) {
  model::ThreadId thread = 0;
  while (!threads.can_run(thread)) ++thread;
  return thread;
}

Pick Exhaustive::pick(const Decision& decision) {
  Frame& frame = top();
  if (is_write(frame.graph[decision.event])) {
    for (const EventId reader : revisits_.readers(frame.graph))
      frame.ways.push_back({decision.event, reader});
  }
  decision.allowed(allowed_);
  if (allowed_.empty()) return none;
  for (const Pick other : std::span(allowed_).subspan(1)) frame.ways.push_back({decision.event, none, other});
  return allowed_.front();
}

bool Exhaustive::advance() {
  for (;;) {
    while (top().ways.empty()) {
      if (depth_ == 0) return false;
      --depth_;
    }
    const Way way = top().ways.back();
    top().ways.pop_back();
    Graph& graph = top().graph;
    graph.truncate(way.event + 1);
    if (way.reader != none) {
      revisit(way.reader);
      continue;
    }
    graph.decide(way.event, way.pick);
    if (!is_futile(way.event)) return true;
  }
}

// An update that reads the same write as another is inconsistent, unless its own write drops the other by a
// revisit. Most cannot, and that can be told without running the program.
bool Exhaustive::is_futile(EventId event) {
  Graph& graph = top().graph;
  const model::Event& read = graph[event];
  if (!read.exclusive || read.kernel || (read.compares && graph.value_read(read) != read.value)) return false;
  const std::span<const EventId> later = graph.writes_to(read.location).subspan(graph.position_of(read));
  if (later.empty() || graph[later.front()].paired_read == none) return false;
  const EventId rival = later.front();
  graph.add({.thread = read.thread,
             .location = read.location,
             .paired_read = event,
             .kind = model::EventKind::Write});
  const bool can_drop_rival =
      std::ranges::any_of(revisits_.readers(graph), [&](EventId reader) { return reader < rival; });
  graph.truncate(event + 1);
  return !can_drop_rival;
}

void Exhaustive::revisit(EventId reader) {
  const Graph& parent = top().graph;
  if (++depth_ == frames_.size()) frames_.push_back(std::make_unique<Frame>());
  Frame& frame = top();
  const EventId read = frame.graph.assign_revisited(parent, revisits_.kept(parent, reader), reader);
  const EventId write = frame.graph.size() - 1;
  allowed_.clear();
  consistency_.allowed_places(frame.graph, write, read, none, allowed_);
  frame.ways.clear();
  for (const Pick place : allowed_) frame.ways.push_back({write, none, place});
}

std::size_t Exhaustive::keep_one(Random& random) {
  std::vector<Way>& ways = top().ways;
  const std::size_t count = ways.size();
  if (count != 0) ways.assign(1, Way(ways[random.below(count)]));
  return count;
}

std::vector<std::byte> Exhaustive::give_work() {
  const auto frames = std::span(frames_).first(depth_ + 1);
  const auto has_ways = [](const std::unique_ptr<Frame>& frame) { return !frame->ways.empty(); };
  const auto oldest = std::ranges::find_if(frames, has_ways);
  if (oldest == frames.end() ||
      ((*oldest)->ways.size() == 1 && std::none_of(oldest + 1, frames.end(), has_ways)))
    return {};
  std::vector<Way>& ways = (*oldest)->ways;
  const Way way = ways.front();
  ways.erase(ways.begin());
  Graph graph = (*oldest)->graph;
  graph.truncate(way.event + 1);
  std::vector<std::byte> work(sizeof way);
  std::memcpy(work.data(), &way, sizeof way);
  graph.serialise(work);
  return work;
}

void Exhaustive::take_work(std::span<const std::byte> work) {
  restart();
  std::memcpy(&top().ways.emplace_back(), work.data(), sizeof(Way));
  top().graph.deserialise(work.subspan(sizeof(Way)));
}

}  // namespace shmcheck::sim
