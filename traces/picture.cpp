// Lays out the picture of a bug. Each step has a row to itself, so an arrow can run along the row of
// its source and down the gutter beside its target without crossing a box.
#include "shmcheck/traces/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "shmcheck/traces/canvas.hpp"
#include "shmcheck/traces/folding.hpp"
#include "shmcheck/traces/intervals.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

constexpr const char* red = "#c62828";
constexpr const char* orange = "#d95f02";
constexpr const char* purple = "#7b1fa2";
constexpr const char* teal = "#00838f";
constexpr const char* grey = "#666666";

constexpr BoxStyle heading_box{"#37474f", "#37474f"};
constexpr BoxStyle step_box{"#ffffff", "#78909c"};
constexpr BoxStyle folded_box{"#eeeeee", "#eeeeee"};
constexpr BoxStyle offending_box{"#ffebee", red, 2.5};
constexpr BoxStyle weak_box{"#fff3e0", orange, 2};
constexpr BoxStyle stale_box{"#f3e5f5", purple, 2};
constexpr BoxStyle fault_box{"#fff59d", "#000000", 2};
constexpr BoxStyle epoch_box{"transparent", teal, 1.5};
constexpr LineStyle lane_line{"#cfd8dc", "solid", 2, false};

enum class Relation : std::uint8_t { ReadsFrom, Synchronises, Indirect, Weak, Missed, Race };

struct RelationLook {
  LineStyle line;
  const char* legend;
  /// Beside the arrow itself; the everyday relations have none.
  const char* caption;
};

constexpr std::array<RelationLook, 6> relation_looks{{
    {{"#1565c0", "dashed", 1.2}, "is read by, without synchronising", ""},
    {{"#2e7d32", "solid", 1.6}, "is read by, and synchronises with", ""},
    {{"#2e7d32", "dotted", 1.6}, "leads, through steps that are not shown, to", "by way of others"},
    {{orange, "dashed", 2.2}, "is read by, but too weakly to order the race", "read, but not ordered"},
    {{purple, "dotted", 2.2}, "is the latest store, yet is missed by", "store not seen"},
    {{red, "solid", 2.5}, "races with", "race"},
}};

const RelationLook& look_of(Relation relation) {
  return relation_looks.at(static_cast<std::size_t>(relation));
}

// Lengths in points.
constexpr double line_height = 15;
constexpr double box_padding = 5;
constexpr double row_gap = 8;
constexpr double least_lane_width = 150;
constexpr double gutter_width = 64;
constexpr double track_gap = 8;
constexpr double epoch_gap = 4;
constexpr double port_gap = 7;
constexpr double caption_gap = 14;
constexpr double legend_arrow_length = 44;

constexpr std::size_t tracks_per_gutter = 5;
constexpr std::size_t most_epoch_margins = 3;
constexpr std::size_t box_characters = 44;
constexpr std::size_t title_characters = 100;
constexpr std::size_t most_wrapped_lines = 3;

/// Breaks at spaces where it can, and cuts off what does not fit in a few lines.
std::vector<Text> wrapped(Text style, std::size_t width) {
  constexpr std::string_view indent = "  ";
  std::vector<Text> lines;
  std::string rest = style.text;
  while (length(rest) > width && lines.size() + 1 < most_wrapped_lines) {
    std::size_t space = rest.rfind(' ', width);
    if (space == std::string::npos || space <= indent.size()) break;
    if (rest.compare(space - 2, 2, " =") == 0) space -= 2;
    style.text = rest.substr(0, space);
    lines.push_back(style);
    rest.replace(0, space + 1, indent);
  }
  style.text = shortened(rest, width);
  lines.push_back(style);
  return lines;
}

struct Box {
  Row row;
  std::size_t column = 0;
  std::vector<Text> lines;
  BoxStyle style = step_box;
  double y = 0;
  std::string node;
  /// How many arrows have been attached on the left, and on the right.
  std::array<std::size_t, 2> ports{};
};

class Painter {
 public:
  explicit Painter(const model::Trace& trace)
      : trace_(trace), history_(trace), cause_(explain(history_)), outline_(fold(history_, cause_)) {}

  std::string paint(Title title) && {
    for (const Row& row : outline_.rows) add_box(row);
    if (title == Title::Drawn) draw_title();
    draw_lanes();
    draw_arrows();
    draw_legend();
    return canvas_.dot();
  }

 private:
  /// The remark and the colours of a step that is part of the cause.
  void mark(Box& box) const {
    const StepIndex index = box.row.step;
    const auto remark = [&](std::string text, const BoxStyle& style) {
      box.lines.push_back({std::move(text), style.border, true, 10});
      box.style = style;
    };
    for (std::string& weakness : weaknesses_of(cause_, index)) remark(std::move(weakness), weak_box);
    if (const std::string epoch = epoch_of(trace_, history_[index]); !epoch.empty())
      box.lines.push_back({shortened("in " + epoch, box_characters), teal, true, 10});
    if (const auto& epoch = history_[index].epoch)
      box.lines.push_back({shortened("opens " + printable(epoch->name), box_characters), teal, true, 10});
    if (history_[index].missed) remark("STALE VALUE", stale_box);
    if (history_[index].kind == model::StepKind::Fault) remark("FAULT", fault_box);
    if (trace_.finding && history_.offends(index)) remark(offence_label(trace_.finding->kind), offending_box);
  }

  void add_box(const Row& row) {
    const model::Step& step = history_[row.step];
    Box box{row};
    box.column = std::find(outline_.lanes.begin(), outline_.lanes.end(), step.lane) - outline_.lanes.begin();
    if (row.folded.empty()) {
      box.lines = wrapped({step_text(step)}, box_characters);
      std::string where =
          fmt::format("#{}  {} {}", row.step, short_site(step.site), printable(step.site.function));
      box.lines.push_back({shortened(where, box_characters), grey, false, 9});
      mark(box);
      box_of_step_[row.step] = boxes_.size();
    } else {
      box.lines = {{row.folded, grey, false, 9}};
      box.style = folded_box;
    }
    for (const Text& line : box.lines) lane_width_ = std::max(lane_width_, width_of(line) + 4 * box_padding);
    boxes_.push_back(std::move(box));
  }

  void write_lines(const Text& text, std::size_t width) {
    for (const Text& line : wrapped(text, width)) {
      canvas_.text({0, y_}, line);
      y_ += line.size * 1.5;
    }
  }

  void draw_title() {
    write_lines({cause_.headline, trace_.finding ? red : "black", true, 15}, title_characters * 3 / 4);
    for (const std::string& sentence : cause_.sentences) write_lines({sentence}, title_characters);
    y_ += line_height;
    draw_intervals(bars_of(history_));
  }

  /// A row for each thread, with time running to the right. Places are spread so that each bar holds its
  /// text.
  void draw_intervals(const std::vector<Bar>& bars) {
    if (bars.empty()) return;
    constexpr double least_gap = 16;
    constexpr double row_height = line_height + 2 * box_padding;
    const auto text_of = [](const Bar& bar) {
      return Text{shortened(bar.text, box_characters) + (bar.has_returned ? "" : " never returns")};
    };
    std::map<std::uint32_t, double> rows;
    for (const Bar& bar : bars) rows.emplace(history_[bar.step].lane, 0);
    std::vector<double> places(std::ranges::max(bars, {}, &Bar::end).end + 1);
    for (auto& [lane, y] : rows) {
      const Text name{shortened(lane_name(trace_, lane), box_characters), "black", true};
      canvas_.text({0, y = y_}, name);
      places[0] = std::max(places[0], width_of(name) + least_gap);
      y_ += row_height + row_gap;
    }
    for (std::size_t place = 1; place < places.size(); ++place) {
      places[place] = places[place - 1] + least_gap;
      for (const Bar& bar : bars) {
        if (bar.end == place)
          places[place] =
              std::max(places[place], places[bar.begin] + width_of(text_of(bar)) + 2 * box_padding);
      }
    }
    for (const Bar& bar : bars) {
      canvas_.box({(places[bar.begin] + places[bar.end]) / 2, rows[history_[bar.step].lane]},
                  places[bar.end] - places[bar.begin], row_height, {text_of(bar)},
                  history_.offends(bar.step) ? offending_box
                  : bar.has_returned         ? step_box
                                             : fault_box);
    }
    y_ += line_height;
  }

  [[nodiscard]] double x_of(std::size_t column) const {
    return static_cast<double>(column) * (lane_width_ + gutter_width) + lane_width_ / 2;
  }

  static double height_of(const Box& box) {
    return static_cast<double>(box.lines.size()) * line_height +
           (box.row.folded.empty() ? 2 * box_padding : box_padding);
  }

  void draw_lanes() {
    const double top = y_;
    std::vector<std::string> headings;
    for (const std::uint32_t lane : outline_.lanes) {
      const Text name{shortened(lane_name(trace_, lane), box_characters), "white", true, 12};
      headings.push_back(canvas_.box({x_of(headings.size()), top}, lane_width_, line_height + 2 * box_padding,
                                     {name}, heading_box, fmt::format("lane-{}", lane)));
    }
    y_ += line_height + row_gap;
    const Box* above = nullptr;
    for (Box& box : boxes_) {
      const bool is_folded = !box.row.folded.empty();
      // Two runs in one lane never follow each other, so neighbouring runs can share a row.
      if (is_folded && above != nullptr && !above->row.folded.empty()) {
        box.y = above->y;
      } else {
        box.y = y_ + height_of(box) / 2;
        y_ += height_of(box) + row_gap;
      }
      above = &box;
    }
    draw_epochs();
    for (Box& box : boxes_) {
      const bool is_folded = !box.row.folded.empty();
      const double width = is_folded ? width_of(box.lines.front()) + 4 * box_padding : lane_width_;
      box.node = canvas_.box({x_of(box.column), box.y}, width, height_of(box), box.lines, box.style,
                             fmt::format("{}-{}", is_folded ? "fold" : "step", box.row.step));
    }
    for (std::size_t column = 0; column < headings.size(); ++column) {
      canvas_.line(headings[column], headings[column], {{x_of(column), top}, {x_of(column), y_}}, lane_line);
    }
  }

  /// The row that shows a step or has it folded.
  [[nodiscard]] const Box& box_holding(StepIndex step) const {
    return *std::find_if(boxes_.rbegin(), boxes_.rend(), [&](const Box& box) {
      return box.row.step <= step && history_[box.row.step].lane == history_[step].lane;
    });
  }

  /// A frame from the call that opens an epoch to the one that closes it. An inner one is narrower.
  void draw_epochs() {
    std::vector<std::pair<std::size_t, double>> drawn;
    for (const Box& box : boxes_) {
      const model::Step& step = history_[box.row.step];
      if (!box.row.folded.empty() || !step.epoch) continue;
      const auto end = step.epoch->end;
      const bool ends = end && *end > box.row.step && history_[*end].lane == step.lane;
      const double bottom = ends ? box_holding(*end).y : y_;
      const auto depth = std::count_if(drawn.begin(), drawn.end(), [&](const auto& outer) {
        return outer.first == box.column && outer.second > box.y;
      });
      const auto margins = most_epoch_margins - std::min<std::size_t>(depth, most_epoch_margins - 1);
      canvas_.box({x_of(box.column), (box.y + bottom) / 2},
                  lane_width_ + 2 * epoch_gap * static_cast<double>(margins), bottom - box.y, {{""}},
                  epoch_box);
      drawn.emplace_back(box.column, bottom);
    }
  }

  void draw_arrows() {
    const auto& finding = trace_.finding;
    if (finding && finding->steps.size() == 2 &&
        (finding->kind == model::BugKind::DataRace || finding->kind == model::BugKind::RmaRace)) {
      draw_arrow(finding->steps[0], finding->steps[1], Relation::Race);
    }
    for (const auto& [from, to] : cause_.skipped_links) draw_arrow(from, to, Relation::Indirect);
    for (const auto& shown : box_of_step_) {
      const StepIndex reader = shown.first;
      const model::Step& step = history_[reader];
      if (step.missed) draw_arrow(*step.missed, reader, Relation::Missed);
      for (const model::Source& source : history_.edges_to(reader)) {
        const bool weak = std::any_of(
            cause_.weak_links.begin(), cause_.weak_links.end(),
            [&](const Link& link) { return link.writer == source.step && link.reader == reader; });
        const Relation everyday = source.synchronises ? Relation::Synchronises : Relation::ReadsFrom;
        draw_arrow(source.step, reader, weak ? Relation::Weak : everyday);
      }
    }
  }

  /// Where the next arrow meets one side of a box: in the middle, then below, then above.
  Point attach(Box& box, bool on_right) const {
    constexpr std::array offsets{0.0, port_gap, -port_gap, 2 * port_gap, -2 * port_gap};
    const double offset = offsets.at(box.ports.at(on_right ? 1 : 0)++ % offsets.size());
    return {x_of(box.column) + (on_right ? lane_width_ : -lane_width_) / 2, box.y + offset};
  }

  /// The x of a vertical track in a gutter that is free between two heights, if any is.
  double reserve_track(std::size_t gutter, double top, double bottom) {
    std::size_t track = 0;
    const auto is_taken = [&](const Reservation& taken) {
      return taken.gutter == gutter && taken.track == track && taken.top <= bottom + port_gap &&
             top <= taken.bottom + port_gap;
    };
    while (track + 1 < tracks_per_gutter && std::any_of(reservations_.begin(), reservations_.end(), is_taken))
      ++track;
    reservations_.push_back({gutter, track, top, bottom});
    constexpr std::array<double, tracks_per_gutter> offsets{0, -track_gap, track_gap, -2 * track_gap,
                                                            2 * track_gap};
    return x_of(gutter) + (lane_width_ + gutter_width) / 2 + offsets.at(track);
  }

  void draw_arrow(StepIndex from_step, StepIndex to_step, Relation relation) {
    if (!box_of_step_.contains(from_step) || !box_of_step_.contains(to_step)) return;
    Box& from = boxes_[box_of_step_[from_step]];
    Box& to = boxes_[box_of_step_[to_step]];
    if (from.column == to.column) return;
    const bool rightwards = from.column < to.column;
    const Point start = attach(from, rightwards);
    const Point end = attach(to, !rightwards);
    const double x = reserve_track(rightwards ? to.column - 1 : to.column, std::min(start.y, end.y),
                                   std::max(start.y, end.y));
    const RelationLook& look = look_of(relation);
    canvas_.line(from.node, to.node, {start, {x, start.y}, {x, end.y}, end}, look.line);
    relations_.insert(relation);

    const Text caption{look.caption, look.line.colour, true, 10};
    if (caption.text.empty()) return;
    canvas_.text({rightwards ? x - caption_gap - width_of(caption) : x + caption_gap, end.y}, caption);
  }

  void draw_legend() {
    y_ += line_height;
    for (const Relation relation : relations_) {
      const RelationLook& look = look_of(relation);
      const std::string node =
          canvas_.text({legend_arrow_length + box_padding, y_}, {look.legend, grey, false, 9});
      canvas_.line(node, node, {{0, y_}, {legend_arrow_length, y_}}, look.line);
      y_ += line_height;
    }
    write_lines({"time runs down; #N is the step's number in the trace", grey, false, 9}, title_characters);
    if (!outline_.note.empty()) write_lines({outline_.note, grey, false, 9}, title_characters);
  }

  struct Reservation {
    std::size_t gutter;
    std::size_t track;
    double top;
    double bottom;
  };

  const model::Trace& trace_;
  History history_;
  Cause cause_;
  Outline outline_;
  Canvas canvas_;
  std::vector<Box> boxes_;
  std::map<StepIndex, std::size_t> box_of_step_;
  std::vector<Reservation> reservations_;
  std::set<Relation> relations_;
  double lane_width_ = least_lane_width;
  /// Where the next thing is drawn.
  double y_ = 0;
};

}  // namespace

std::string to_dot(const model::Trace& trace, Title title) { return Painter(trace).paint(title); }

}  // namespace shmcheck::traces
