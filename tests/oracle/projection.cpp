// Walks each thread's instructions alongside its events, since a graph knows no addresses.
#include "shmcheck/tests/oracle/projection.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace shmcheck::oracle {
namespace {

using model::EventId;
using model::EventKind;

bool is_programs_write(const model::Event& event) { return is_write(event) && !event.kernel; }

class Projector {
 public:
  Projector(const Program& program, const model::Graph& graph) : graph_(graph), is_idle_(graph.size()) {
    for (model::ThreadId id = 0; id < graph.thread_bound(); ++id) {
      // A wait is made to go round again before it is called a hang. Its idle turns show that too.
      std::vector<EventId> events;
      std::ranges::copy_if(graph.events_of(id), std::back_inserter(events),
                           [&](EventId event) { return graph[event].kind != EventKind::Loop; });
      rest_ = events;
      if (!skip_to_report()) continue;
      thread_ = value_of(take(EventKind::Write));
      follow(program.threads.at(thread_));
    }
  }

  Projection result() const {
    Summary summary;
    for (const Entry& entry : entries_) {
      const model::Event& event = graph_[entry.event];
      const int value = value_of(entry.event);
      if (entry.location == report) {
        summary.add_report(entry.thread, value);
        continue;
      }
      // To read an idle turn's write is to read the write before it, which has the same value.
      const auto earlier = graph_.writes_to(event.location).first(graph_.position_of(event));
      const auto rank = std::ranges::count_if(earlier, [&](EventId write) { return !is_idle_[write]; });
      summary.add_access(entry.thread, is_write(event), entry.location,
                         entry.location == mutex_location ? static_cast<int>(value != 0) : value,
                         static_cast<int>(rank));
    }
    return {summary.text(), std::ranges::count(is_idle_, true) > 0};
  }

 private:
  static constexpr int report = -1;

  struct Entry {
    int thread;
    int location;
    EventId event;
  };

  int value_of(EventId id) const {
    return static_cast<int>(is_read(graph_[id]) ? graph_.value_read(graph_[id]) : graph_[id].value);
  }

  bool skip_to_report() {
    while (!rest_.empty() && !is_programs_write(graph_[rest_.front()])) rest_ = rest_.subspan(1);
    return !rest_.empty();
  }

  EventId take(EventKind kind) {
    if (rest_.empty() || graph_[rest_.front()].kind != kind) {
      throw std::runtime_error("thread " + std::to_string(thread_) +
                               " has events that its code cannot have made");
    }
    const EventId id = rest_.front();
    rest_ = rest_.subspan(1);
    return id;
  }

  int keep(int location, EventId id) {
    entries_.push_back({thread_, location, id});
    return value_of(id);
  }

  /// Stops early if the thread hangs.
  void follow(const Code& code) {
    int last = 0;
    bool holds_mutex = false;
    for (std::size_t next = 0; next < code.size(); ++next) {
      const Instruction& instruction = code[next];
      switch (instruction.operation) {
        case Operation::Store: keep(instruction.location, take(EventKind::Write)); break;
        case Operation::Fence: take(EventKind::Fence); break;
        case Operation::If: next += last == instruction.expected ? 0 : instruction.operand; break;
        case Operation::PlainRead:
        case Operation::PlainWrite: break;
        case Operation::Unlock:
          if (std::exchange(holds_mutex, false)) keep(mutex_location, take(EventKind::Write));
          break;
        case Operation::FutexWait:
        case Operation::FutexWake:
          if (!skip_to_report()) return;
          last = keep(report, take(EventKind::Write));
          break;
        case Operation::Lock:
        case Operation::TryLock: {
          const std::optional<int> owner = follow_turns(instruction, mutex_location);
          if (!owner) return;
          holds_mutex = holds_mutex || *owner == 0;
          if (instruction.operation == Operation::TryLock) last = static_cast<int>(*owner != 0);
          break;
        }
        default: {
          const std::optional<int> value = follow_turns(instruction, instruction.location);
          if (!value) return;
          last = *value;
        }
      }
    }
    keep(report, take(EventKind::Write));
  }

  /// Of an instruction that reads, and perhaps writes and repeats. Returns the value that ends it.
  std::optional<int> follow_turns(const Instruction& instruction, int location) {
    do {
      const EventId read = take(EventKind::Read);
      const bool writes = !rest_.empty() && graph_[rest_.front()].paired_read == read;
      const EventId write = writes ? take(EventKind::Write) : read;
      const bool repeats = is_failed_turn(instruction, value_of(read));
      if (repeats && value_of(write) == value_of(read)) {
        is_idle_[write] = true;
        continue;
      }
      keep(location, read);
      if (writes) keep(location, write);
      if (!repeats) return value_of(read);
    } while (!rest_.empty());
    return std::nullopt;
  }

  const model::Graph& graph_;
  std::vector<bool> is_idle_;
  std::vector<Entry> entries_;
  int thread_ = 0;
  std::span<const EventId> rest_;
};

}  // namespace

Projection project(const Program& program, const model::Graph& graph) {
  return Projector(program, graph).result();
}

// The picks say it all: given them, the program decides what each event is.
std::string whole_graph(const model::Graph& graph) {
  std::string text;
  for (model::ThreadId thread = 0; thread < graph.thread_bound(); ++thread) {
    for (const EventId id : graph.events_of(thread)) {
      const model::Event& event = graph[id];
      text += static_cast<char>(is_access(event) ? graph.position_of(event) : event.value);
    }
    if (!graph.events_of(thread).empty()) text += '\xff';
  }
  return text;
}

}  // namespace shmcheck::oracle
