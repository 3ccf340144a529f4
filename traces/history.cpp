// Classifies steps and links those of each lane.
#include "shmcheck/traces/history.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "shmcheck/model/records/tidy_trace.hpp"

namespace shmcheck::traces {
namespace {

using model::StepKind;

bool calls_one_like(const model::Step& step, std::initializer_list<std::string_view> parts) {
  return step.kind == StepKind::Call && std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
           return step.operation.find(part) != std::string::npos;
         });
}

}  // namespace

bool is_atomic(const model::Step& step) {
  return step.kind == StepKind::Load || step.kind == StepKind::Store || step.kind == StepKind::Update;
}

bool is_plain(const model::Step& step) {
  return step.kind == StepKind::PlainRead || step.kind == StepKind::PlainWrite;
}

bool is_read(const model::Step& step) {
  return step.kind == StepKind::Load || step.kind == StepKind::Update || step.kind == StepKind::PlainRead;
}

bool is_write(const model::Step& step) {
  return step.kind == StepKind::Store || step.kind == StepKind::Update || step.kind == StepKind::PlainWrite;
}

bool is_waiting_call(const model::Step& step) {
  return calls_one_like(step, {"futex", "lock", "wait", "cond_signal", "cond_broadcast", "sem_post", "semop",
                               "semtimedop", "consistent", "join"}) &&
         !calls_one_like(step, {"clock_gettime", "sleep", "attr", "_init", "_destroy"});
}

bool is_mpi_call(const model::Step& step) {
  return step.kind == StepKind::Call && step.operation.starts_with("MPI_");
}

bool has_failed(const model::Step& step) {
  return step.kind == StepKind::Call && step.detail.find("= -1") != std::string::npos;
}

bool is_death(const model::Step& step) {
  return step.kind == StepKind::Fault ? step.operation == "crash"
                                      : step.kind == StepKind::Call && step.operation == "killed";
}

bool is_object_call(const model::Step& step) {
  return calls_one_like(step, {"open", "memfd_create", "truncate", "fallocate", "fstat", "map", "mprotect",
                               "link", "rename", "shmget", "shmat", "shmdt", "shmctl", "semget"});
}

bool overlap(const model::Step& one, const model::Step& other) {
  if (!one.place || !other.place) return false;
  const model::Place& first = one.place->offset <= other.place->offset ? *one.place : *other.place;
  const model::Place& second = one.place->offset <= other.place->offset ? *other.place : *one.place;
  return second.offset - first.offset < first.size && first.object == second.object;
}

History::History(const model::Trace& trace)
    : trace_(&trace),
      previous_(trace.steps.size()),
      next_(trace.steps.size()),
      last_(trace.lanes.size()),
      offends_(trace.steps.size()) {
  for (StepIndex step = 0; step < size(); ++step) {
    std::optional<StepIndex>& last = last_[trace.steps[step].lane];
    if (last) next_[*last] = step;
    previous_[step] = last;
    last = step;
  }
  if (!trace.finding) return;
  for (const StepIndex step : trace.finding->steps) offends_[step] = true;
}

std::vector<model::Source> History::writes_seen_by(StepIndex reader) const {
  const model::Step& read = (*this)[reader];
  std::vector<model::Source> seen = read.sources;
  if (read.writers) {
    for (const StepIndex writer : *read.writers) {
      if (std::ranges::count(seen, writer, &model::Source::step) == 0) seen.push_back({writer});
    }
  }
  if (read.writers || !seen.empty() || !is_read(read)) return seen;
  // In an older trace it is the latest write; for an atomic access without a source, the latest plain one.
  const auto writer = latest(reader, [&](const model::Step& step) {
    return (is_atomic(read) ? step.kind == StepKind::PlainWrite : is_write(step)) && overlap(step, read);
  });
  if (writer && !model::has_other_value((*this)[*writer], read)) seen.push_back({*writer});
  return seen;
}

std::vector<model::Source> History::edges_to(StepIndex reader) const {
  const model::Step& read = (*this)[reader];
  return read.writers && !offends(reader) ? writes_seen_by(reader) : read.sources;
}

std::optional<StepIndex> History::writer_seen_by(StepIndex reader) const {
  const std::vector<model::Source> seen = writes_seen_by(reader);
  return seen.empty() ? std::nullopt : std::optional(seen.front().step);
}

std::vector<bool> History::past_of(std::vector<StepIndex> ends) const {
  std::vector<bool> past(size());
  while (!ends.empty()) {
    const StepIndex step = ends.back();
    ends.pop_back();
    if (past[step]) continue;
    past[step] = true;
    if (const auto before = previous(step)) ends.push_back(*before);
    for (const model::Source& source : (*this)[step].sources) ends.push_back(source.step);
  }
  return past;
}

}  // namespace shmcheck::traces
