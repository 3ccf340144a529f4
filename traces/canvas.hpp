// Boxes, text and lines at fixed positions, written in the DOT language.
#pragma once

#include <string>
#include <vector>

namespace shmcheck::traces {

/// In points from the top left corner.
struct Point {
  double x = 0;
  double y = 0;
};

/// A line of printable text.
struct Text {
  std::string text;
  const char* colour = "black";
  bool bold = false;
  double size = 11;
};

/// The room that text takes. The font is monospaced so that this is known without asking Graphviz.
double width_of(const Text& line);

struct BoxStyle {
  const char* fill;
  const char* border;
  double pen = 1;
};

struct LineStyle {
  const char* colour;
  const char* dashes;
  double pen = 1;
  bool has_arrow = true;
};

class Canvas {
 public:
  /// Returns the node's name, for `line`. An `id` becomes that of its element in SVG.
  std::string box(Point centre, double width, double height, const std::vector<Text>& lines,
                  const BoxStyle& style, const std::string& id = {});
  /// `start` is the middle of the text's left edge.
  std::string text(Point start, const Text& line);
  /// A line between two nodes that passes through `corners`, of which there are at least two.
  void line(const std::string& from, const std::string& to, std::vector<Point> corners,
            const LineStyle& style);

  [[nodiscard]] std::string dot() const;

 private:
  std::string statements_;
  std::size_t nodes_ = 0;
};

}  // namespace shmcheck::traces
