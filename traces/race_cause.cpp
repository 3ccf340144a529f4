// Says why nothing orders two racing accesses, and what would.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "shmcheck/traces/cause.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

using model::Order;
using model::StepKind;

constexpr std::size_t most_weak_links = 3;
/// Of a longer stretch of links that are not blamed, only the ends are shown.
constexpr std::ptrdiff_t most_links_in_a_row = 2;
/// A fence further from an access than this was hardly meant for it.
constexpr int fence_distance_steps = 4;

using Direction = std::optional<StepIndex> (History::*)(StepIndex) const;
using Strength = bool (*)(Order);

bool is_fence(const model::Step& step, Strength strong_enough) {
  return step.kind == StepKind::Fence && strong_enough(step.order.value_or(Order::SeqCst));
}

std::optional<StepIndex> fence_near(const History& history, StepIndex access, Direction direction,
                                    Strength strong_enough) {
  std::optional<StepIndex> step = (history.*direction)(access);
  for (int distance = 0; step && distance < fence_distance_steps; ++distance) {
    if (is_fence(history[*step], strong_enough)) return step;
    step = (history.*direction)(*step);
  }
  return std::nullopt;
}

std::string access_sentence(const History& history, StepIndex index) {
  const model::Step& step = history[index];
  const bool by_assignment = step.operation == "read" || step.operation == "write";
  return fmt::format("{} {} it{}{}", lane_name(history.trace(), step.lane),
                     is_write(step) ? "writes" : "reads",
                     by_assignment ? "" : " (" + operation_name(step) + ")", at_site(step.site));
}

void blame_writer(const History& history, StepIndex writer, Cause& cause) {
  const auto late = fence_near(history, writer, &History::next, model::releases);
  const auto fence = late ? late : fence_near(history, writer, &History::previous, model::releases);
  if (!fence) {
    cause.sentences.push_back(
        fmt::format("the {} is too weak: it needs release order, or a release fence just before it",
                    operation_name(history[writer])));
    return;
  }
  cause.evidence.push_back(*fence);
  cause.sentences.push_back(fmt::format("{} comes too {}: it must be just before the {}",
                                        mention(history.trace(), *fence), late ? "late" : "early",
                                        operation_name(history[writer])));
}

void blame_reader(const History& history, StepIndex reader, Cause& cause) {
  const auto early = fence_near(history, reader, &History::previous, model::acquires);
  const auto fence = early ? early : fence_near(history, reader, &History::next, model::acquires);
  if (!fence) {
    cause.sentences.push_back(
        fmt::format("the {} is too weak: it needs acquire order, or an acquire fence just after it",
                    operation_name(history[reader])));
    return;
  }
  cause.evidence.push_back(*fence);
  cause.sentences.push_back(fmt::format("{} comes too {}: it must be just after the {}",
                                        mention(history.trace(), *fence), early ? "early" : "late",
                                        operation_name(history[reader])));
}

void blame(const History& history, const Link& link, Cause& cause) {
  const model::Trace& trace = history.trace();
  cause.sentences.push_back((cause.weak_links.empty() ? "nothing orders them: " : "also, ") +
                            mention(trace, link.reader));
  cause.sentences.push_back((link.weak_call ? "  saw the effect of " : "  read from ") +
                            mention(trace, link.writer));
  if (link.weak_call) cause.sentences.emplace_back("that call orders no memory");
  if (link.weak_writer) blame_writer(history, link.writer, cause);
  if (link.weak_reader) blame_reader(history, link.reader, cause);
  cause.weak_links.push_back(link);
}

/// Shows a link, with the fences that do their part for it.
void add_evidence(const History& history, const Link& link, Cause& cause) {
  cause.evidence.insert(cause.evidence.end(), {link.writer, link.reader});
  for (const auto fence : {fence_near(history, link.writer, &History::previous, model::releases),
                           fence_near(history, link.reader, &History::next, model::acquires)}) {
    if (fence) cause.evidence.push_back(*fence);
  }
}

void explain_silence(const History& history, StepIndex first, StepIndex second, Cause& cause) {
  const model::Trace& trace = history.trace();
  cause.sentences.push_back(
      fmt::format("nothing orders them: there is no communication from {} to {} between the two accesses",
                  lane_name(trace, history[first].lane), lane_name(trace, history[second].lane)));
  for (auto reader = history.previous(second); reader; reader = history.previous(*reader)) {
    for (const model::Source& source : history[*reader].sources) {
      if (history[source.step].lane != history[first].lane) continue;
      cause.sentences.push_back(fmt::format("{} saw only {}, which comes before the first access",
                                            mention(trace, *reader), mention(trace, source.step)));
      cause.evidence.insert(cause.evidence.end(), {source.step, *reader});
      return;
    }
  }
}

}  // namespace

Cause explain_race(const History& history, StepIndex first, StepIndex second) {
  Cause cause{
      "data race", {access_sentence(history, first), access_sentence(history, second)}, {first, second}};
  const auto& earlier = history[first].place;
  const auto& later = history[second].place;
  if (earlier && later) {
    // The narrower access, such as a member inside a memset, tells more.
    const bool use_later = earlier->name.empty() || (!later->name.empty() && later->size < earlier->size);
    const model::Place& place = use_later ? *later : *earlier;
    const std::string where = fmt::format("{}, offset {}", printable(place.object), place.offset);
    cause.headline +=
        place.name.empty() ? " on " + where : fmt::format(" on {} ({})", place_name(place), where);
  }

  if (std::ranges::count(std::span(history.trace().steps).first(second).subspan(std::min(first, second)),
                         model::gap_operation, &model::Step::operation) != 0) {
    cause.sentences.emplace_back("nothing orders them, and they are too far apart to show what lies between");
    return cause;
  }
  const std::vector<Link> chain = closest_chain(history, first, second);
  if (chain.empty()) {
    explain_silence(history, first, second, cause);
    return cause;
  }
  for (auto link = chain.begin(); link != chain.end();) {
    const auto is_blamed = [&](const Link& other) {
      return is_weak(other) && cause.weak_links.size() < most_weak_links;
    };
    const auto next_blamed = std::find_if(link, chain.end(), is_blamed);
    if (next_blamed - link > most_links_in_a_row) {
      const auto [from, to] = cause.skipped_links.emplace_back(link->writer, std::prev(next_blamed)->reader);
      cause.evidence.insert(cause.evidence.end(), {from, to});
      link = next_blamed;
    } else {
      if (link == next_blamed) blame(history, *link, cause);
      add_evidence(history, *link++, cause);
    }
  }
  const std::size_t unnamed = std::count_if(chain.begin(), chain.end(), is_weak) - cause.weak_links.size();
  if (unnamed > 0)
    cause.sentences.push_back("the chain between them has " + counted(unnamed, "more weak link"));
  if (cause.weak_links.empty()) cause.sentences.emplace_back("nothing orders them");
  return cause;
}

}  // namespace shmcheck::traces
