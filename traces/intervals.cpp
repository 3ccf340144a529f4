#include "shmcheck/traces/intervals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {

std::vector<Bar> bars_of(const History& history) {
  constexpr std::size_t most_bars = 16;
  constexpr std::size_t most_after_offender = 4;
  const std::optional<model::Finding>& finding = history.trace().finding;
  if (!finding) return {};
  std::span<const model::Interval> shown = finding->intervals;
  const auto offender =
      std::ranges::find_if(shown, [&](const model::Interval& each) { return history.offends(each.step); });
  const std::size_t end = static_cast<std::size_t>(offender - shown.begin()) + 1 + most_after_offender;
  shown = shown.first(std::min(shown.size(), std::max(end, most_bars)));
  shown = shown.last(std::min(shown.size(), most_bars));

  std::vector<std::uint32_t> places;
  for (const model::Interval& interval : shown) {
    places.push_back(interval.begin);
    if (interval.end) places.push_back(*interval.end);
  }
  std::ranges::sort(places);
  const auto rank_of = [&](std::uint32_t place) {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(places, place) - places.begin());
  };
  std::vector<Bar> bars;
  for (const model::Interval& interval : shown) {
    const std::uint32_t begin = rank_of(interval.begin);
    bars.push_back({interval.step, printable(interval.text), begin,
                    std::max(begin + 1, rank_of(interval.end.value_or(UINT32_MAX))),
                    interval.end.has_value()});
  }
  return bars;
}

std::vector<std::string> interval_chart(const History& history) {
  constexpr std::size_t columns_per_place = 3;
  const std::vector<Bar> bars = bars_of(history);
  const auto name_of = [&](const Bar& bar) { return lane_name(history.trace(), history[bar.step].lane); };
  std::size_t name_width = 0;
  std::size_t text_width = 0;
  for (const Bar& bar : bars) {
    name_width = std::max(name_width, length(name_of(bar)));
    text_width = std::max(text_width, length(bar.text));
  }
  std::vector<std::string> lines;
  for (const Bar& bar : bars) {
    const char* remark = history.offends(bar.step) ? "  <== FITS NOWHERE" : "";
    lines.push_back(fmt::format("{:{}}  {:{}}  {}|{}{}{}", name_of(bar), name_width, bar.text, text_width,
                                std::string(columns_per_place * bar.begin, ' '),
                                std::string(columns_per_place * (bar.end - bar.begin) - 1, '-'),
                                bar.has_returned ? "|" : "> never returns", remark));
  }
  const std::optional<model::Finding>& finding = history.trace().finding;
  if (finding && finding->intervals.size() > bars.size())
    lines.push_back("not shown: " + counted(finding->intervals.size() - bars.size(), "other operation"));
  return lines;
}

}  // namespace shmcheck::traces
