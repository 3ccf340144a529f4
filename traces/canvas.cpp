// Writes DOT with every position given, which Graphviz's `nop2` engine draws as it stands. The `dot`
// engine cannot be made to keep lanes straight and steps in order.
#include "shmcheck/traces/canvas.hpp"

#include <fmt/format.h>

#include <cmath>

#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

constexpr double points_per_inch = 72;
constexpr double character_width_em = 0.62;
constexpr double arrow_length = 9;

/// Inside an HTML-like label. Graphviz expands `\N` and its kin even there.
std::string escaped(const std::string& text) {
  std::string result;
  for (const char character : text) {
    switch (character) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case ']': result += "&#93;"; break;  // Graphviz loses a text that is only a bracket.
      case '\\': result += "\\\\"; break;
      default: result += character;
    }
  }
  return result;
}

std::string label(const std::vector<Text>& lines, double width, const char* alignment) {
  std::string rows;
  for (const Text& line : lines) {
    // Empty tags are a syntax error.
    const std::string text = line.text.empty() ? " " : escaped(line.text);
    rows += fmt::format(
        R"(<TR><TD WIDTH="{:.0f}" ALIGN="{}"><FONT COLOR="{}" POINT-SIZE="{}">{}</FONT></TD></TR>)", width,
        alignment, line.colour, line.size, line.bold ? "<B>" + text + "</B>" : text);
  }
  return R"(<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="1">)" + rows + "</TABLE>>";
}

/// Graphviz's y runs upwards.
std::string position(Point point) { return fmt::format("{:.1f},{:.1f}", point.x, -point.y); }

}  // namespace

double width_of(const Text& line) {
  // Characters of three bytes and more are mostly twice as wide.
  const std::size_t characters = length(line.text);
  const std::size_t columns = characters + (line.text.size() - characters) / 2;
  return static_cast<double>(columns) * character_width_em * line.size;
}

std::string Canvas::box(Point centre, double width, double height, const std::vector<Text>& lines,
                        const BoxStyle& style, const std::string& id) {
  std::string name = fmt::format("n{}", nodes_++);
  statements_ += fmt::format(
      R"(  {} [pos="{}", width={:.3f}, height={:.3f}, fillcolor="{}", color="{}", penwidth={}, label={}{}];)"
      "\n",
      name, position(centre), width / points_per_inch, height / points_per_inch, style.fill, style.border,
      style.pen, label(lines, 0, "CENTER"), id.empty() ? "" : ", id=\"" + id + "\"");
  return name;
}

std::string Canvas::text(Point start, const Text& line) {
  std::string name = fmt::format("n{}", nodes_++);
  const double width = width_of(line) + 4;
  statements_ += fmt::format(R"(  {} [pos="{}", shape=plain, style=filled, fillcolor=white, label={}];)"
                             "\n",
                             name, position({start.x + width / 2, start.y}), label({line}, width, "LEFT"));
  return name;
}

void Canvas::line(const std::string& from, const std::string& to, std::vector<Point> corners,
                  const LineStyle& style) {
  std::string spline;
  if (style.has_arrow) {
    // The spline ends where the arrowhead begins.
    Point& tip = corners.back();
    const Point before = corners[corners.size() - 2];
    spline = "e," + position(tip) + " ";
    const double share = arrow_length / std::hypot(tip.x - before.x, tip.y - before.y);
    tip = {tip.x - (tip.x - before.x) * share, tip.y - (tip.y - before.y) * share};
  }
  spline += position(corners.front());
  for (std::size_t corner = 1; corner < corners.size(); ++corner) {
    // A Bezier curve whose control points are its ends is straight.
    spline += fmt::format(" {0} {1} {1}", position(corners[corner - 1]), position(corners[corner]));
  }
  statements_ += fmt::format(R"(  {} -> {} [pos="{}", color="{}", style={}, penwidth={}, dir={}];)"
                             "\n",
                             from, to, spline, style.colour, style.dashes, style.pen,
                             style.has_arrow ? "forward" : "none");
}

std::string Canvas::dot() const {
  return R"(digraph execution {
  graph [layout=nop2, outputorder=edgesfirst, pad=0.3];
  node [shape=box, style="filled,rounded", margin=0, fontname="monospace"];
)" + statements_ +
         "}\n";
}

}  // namespace shmcheck::traces
