#include "shmcheck/model/linearizability/linearization.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace shmcheck::model::linear {
namespace {

/// For each thread, a number of its points.
using Passed = std::vector<std::uint32_t>;

bool can_pass(const Precedence& precedence, const Passed& passed, std::uint32_t thread) {
  return passed[thread] < precedence[thread].size() &&
         std::ranges::equal(precedence[thread][passed[thread]], passed, std::less_equal());
}

/// Here a thread passes the call and the return of an operation at once, when that takes effect.
class OrderSearch {
 public:
  OrderSearch(Automaton& automaton, const Precedence& precedence)
      : automaton_(automaton),
        history_(automaton.history()),
        precedence_(precedence),
        passed_(history_.size()) {}

  Linearization run(std::size_t most_steps) && {
    // The path, without recursion: a history can be long, and a fiber's stack is small.
    std::vector<Branch> path{{0, 0}};
    note_progress(0);
    while (!path.empty()) {
      if (has_all_that_returned()) return {Answer::Fits};
      if (seen_.size() > most_steps) return {Answer::TooHard};
      if (path.back().next_thread == history_.size()) {
        path.pop_back();
        if (!path.empty()) take_back();
      } else if (const auto state = try_next(path.back().next_thread++, path.back().state)) {
        path.push_back({*state, 0});
        note_progress(*state);
      }
    }
    return std::move(result_);
  }

 private:
  struct Branch {
    std::uint32_t state;
    std::uint32_t next_thread;
  };

  bool has_all_that_returned() const {
    for (std::uint32_t thread = 0; thread < history_.size(); ++thread) {
      if (passed_[thread] + 1 < point_count(history_[thread])) return false;
    }
    return true;
  }

  /// An earlier call alone does not put its operation first.
  bool can_come_next(std::uint32_t thread) const {
    return passed_[thread] < precedence_[thread].size() &&
           std::ranges::equal(
               precedence_[thread][passed_[thread]], passed_,
               [](std::uint32_t needed, std::uint32_t passed) { return needed <= passed + 1; });
  }

  OperationId next_of(std::uint32_t thread) const { return {thread, passed_[thread] / 2}; }

  std::optional<std::uint32_t> try_next(std::uint32_t thread, std::uint32_t state) {
    if (!can_come_next(thread)) return std::nullopt;
    const Automaton::Transition transition = automaton_.after(state, next_of(thread));
    if (!transition.is_allowed) return std::nullopt;
    order_.push_back(next_of(thread));
    passed_[thread] += 2;
    if (seen_.emplace(transition.state, passed_).second) return transition.state;
    take_back();
    return std::nullopt;
  }

  void take_back() {
    passed_[order_.back().thread] -= 2;
    order_.pop_back();
  }

  void note_progress(std::uint32_t state) {
    if (order_.size() <= result_.longest.size() && !order_.empty()) return;
    std::vector<Linearization::Refusal> refusals;
    for (std::uint32_t thread = 0; thread < history_.size(); ++thread) {
      if (!can_come_next(thread)) continue;
      const Automaton::Transition transition = automaton_.after(state, next_of(thread));
      // The search will get further than this.
      if (transition.is_allowed) return;
      refusals.push_back({next_of(thread), transition.result});
    }
    result_ = {Answer::DoesNotFit, order_, std::move(refusals)};
  }

  Automaton& automaton_;
  const History& history_;
  const Precedence& precedence_;
  Passed passed_;
  std::vector<OperationId> order_;
  std::set<std::pair<std::uint32_t, Passed>> seen_;
  Linearization result_;
};

/// Follows each timing with the set of all linearizations so far, in which an operation takes effect as late
/// as it can: at a return. A timing fails once that set is empty.
class TimingSearch {
 public:
  static constexpr std::size_t most_threads = 64;

  TimingSearch(Automaton& automaton, const Precedence& precedence, std::size_t most_steps)
      : automaton_(automaton), precedence_(precedence), steps_left_(most_steps) {}

  TimingVerdict run() {
    std::vector<Branch> path{{{Passed(precedence_.size()), {Way()}}, 0, 0}};
    while (!path.empty()) {
      Branch& branch = path.back();
      if (branch.next_thread == precedence_.size()) {
        path.pop_back();
        continue;
      }
      const std::uint32_t thread = branch.next_thread++;
      if (!can_pass(precedence_, branch.node.first, thread)) continue;
      timing_.resize(branch.points);
      Node node = branch.node;
      pass_call_and_returns(node, thread);
      if (!take_steps(branch.node.second.size())) return {Answer::TooHard};
      if (node.second.empty()) return {Answer::DoesNotFit, timing_};
      if (seen_.insert(node).second) path.push_back({std::move(node), timing_.size(), 0});
    }
    return {Answer::Fits};
  }

 private:
  /// A state, and a bit for each thread whose open operation has taken effect in it.
  using Way = std::pair<std::uint32_t, std::uint64_t>;
  using Node = std::pair<Passed, std::set<Way>>;

  struct Branch {
    Node node;
    std::size_t points;
    std::uint32_t next_thread;
  };

  bool take_steps(std::size_t steps) {
    steps_left_ -= std::min(steps, steps_left_);
    return steps_left_ != 0;
  }

  /// An earlier return only orders more operations, so each is passed as soon as it can be.
  void pass_call_and_returns(Node& node, std::uint32_t caller) {
    auto& [passed, ways] = node;
    ++passed[caller];
    timing_.push_back(caller);
    for (std::uint32_t thread = 0; thread < passed.size() && !ways.empty();) {
      if (passed[thread] % 2 == 0 || !can_pass(precedence_, passed, thread)) {
        ++thread;
        continue;
      }
      ways = ways_after_return(node, thread);
      ++passed[thread];
      timing_.push_back(std::exchange(thread, 0));
    }
  }

  std::set<Way> ways_after_return(const Node& node, std::uint32_t returning) {
    const Passed& passed = node.first;
    const auto bit_of = [](std::uint32_t thread) { return std::uint64_t{1} << thread; };
    std::set<Way> reached = node.second;
    std::set<Way> after;
    for (std::vector<Way> open(reached.begin(), reached.end()); !open.empty() && take_steps(1);) {
      const auto [state, done] = open.back();
      open.pop_back();
      if ((done & bit_of(returning)) != 0) {
        after.emplace(state, done ^ bit_of(returning));
        continue;
      }
      for (std::uint32_t thread = 0; thread < passed.size(); ++thread) {
        if (passed[thread] % 2 == 0 || (done & bit_of(thread)) != 0) continue;
        const Automaton::Transition transition = automaton_.after(state, {thread, passed[thread] / 2});
        const Way way{transition.state, done | bit_of(thread)};
        if (transition.is_allowed && reached.insert(way).second) open.push_back(way);
      }
    }
    return after;
  }

  Automaton& automaton_;
  const Precedence& precedence_;
  std::size_t steps_left_;
  Timing timing_;
  std::set<Node> seen_;
};

}  // namespace

Linearization linearize(Automaton& automaton, const Precedence& precedence, std::size_t most_steps) {
  return OrderSearch(automaton, precedence).run(most_steps);
}

TimingVerdict linearize_every_timing(Automaton& automaton, const Precedence& precedence,
                                     std::size_t most_steps) {
  if (precedence.size() > TimingSearch::most_threads) return {Answer::TooHard};
  return TimingSearch(automaton, precedence, most_steps).run();
}

void extend_timing(Timing& timing, const Precedence& precedence) {
  Passed passed(precedence.size());
  for (const std::uint32_t thread : timing) ++passed[thread];
  for (;;) {
    std::optional<std::uint32_t> next;
    for (std::uint32_t thread = 0; thread < passed.size(); ++thread) {
      // Returns come first, so that intervals overlap no more than they have to.
      if (can_pass(precedence, passed, thread) && (!next || passed[thread] % 2 > passed[*next] % 2))
        next = thread;
    }
    if (!next) return;
    ++passed[*next];
    timing.push_back(*next);
  }
}

Precedence precedence_of(const Timing& timing, std::size_t threads) {
  Precedence precedence(threads);
  Passed passed(threads);
  for (const std::uint32_t thread : timing) {
    precedence[thread].push_back(passed);
    ++passed[thread];
  }
  return precedence;
}

}  // namespace shmcheck::model::linear
