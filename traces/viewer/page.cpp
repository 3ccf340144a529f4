// Puts a trace into the page as JSON. Its script shows all of that as text, never as markup.
#include "shmcheck/traces/viewer/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "shmcheck/traces/folding.hpp"
#include "shmcheck/traces/viewer/excerpts.hpp"
#include "shmcheck/traces/wording.hpp"
#include "viewer_files.hpp"

namespace shmcheck::traces {
namespace {

using Json = nlohmann::ordered_json;

class PageData {
 public:
  explicit PageData(const model::Trace& trace) : trace_(trace), history_(trace), cause_(explain(history_)) {}

  Json all() && {
    Json page{{"headline", cause_.headline},
              {"sentences", cause_.sentences},
              {"offending", trace_.finding ? trace_.finding->steps : std::vector<StepIndex>()},
              {"offence", trace_.finding ? offence_label(trace_.finding->kind) : ""},
              {"shown", Json::array()},
              {"lanes", Json::array()},
              {"steps", Json::array()},
              {"files", Json::object()}};
    for (const Row& row : fold(history_, cause_).rows) {
      if (row.folded.empty()) page["shown"].push_back(row.step);
    }
    for (const model::Lane& lane : trace_.lanes)
      page["lanes"].push_back({{"name", printable(lane.name)}, {"output", printable_lines(lane.output)}});
    for (StepIndex step = 0; step < history_.size(); ++step) page["steps"].push_back(step_data(step));
    for (const auto& [file, lines] : source_excerpts(trace_)) {
      for (const auto& [number, text] : lines)
        page["files"][printable(file)][std::to_string(number)] = printable(text);
    }
    return page;
  }

 private:
  static std::string printable_lines(std::string_view output) {
    std::string text;
    for (const std::string_view line : lines_of(output)) text += printable(line) + "\n";
    return text;
  }

  [[nodiscard]] bool waits_for_ever(StepIndex index) const {
    return trace_.finding && trace_.finding->kind == model::BugKind::Hang &&
           std::ranges::count(trace_.finding->steps, index) != 0;
  }

  /// The latest step of another lane that wrote or locked what a step waits on.
  [[nodiscard]] std::optional<StepIndex> holder_of(const model::Step& wait) const {
    return history_.latest(history_.size(), [&](const model::Step& step) {
      return step.lane != wait.lane && overlap(step, wait) &&
             !waits_for_ever(static_cast<StepIndex>(&step - trace_.steps.data())) &&
             (is_write(step) || is_waiting_call(step));
    });
  }

  [[nodiscard]] Json step_data(StepIndex index) const {
    const model::Step& step = history_[index];
    Json data{{"lane", step.lane}, {"text", step_text(step)}};
    const auto add_text = [&](const char* key, const std::string& text) {
      if (!text.empty()) data[key] = printable(text);
    };
    add_text("file", step.site.file);
    if (!step.site.file.empty()) data["line"] = step.site.line;
    add_text("function", step.site.function);
    add_text("read", step.read);
    add_text("written", step.written);
    if (const auto& place = step.place)
      add_text("place", fmt::format("{} at offset {} of {}", counted(place->size, "byte"), place->offset,
                                    place->object));

    for (const model::Source& source : step.sources)
      data["sources"].push_back({{"step", source.step}, {"synchronises", source.synchronises}});
    if (is_read(step) && step.sources.empty()) {
      data["sources"] = Json::array();
      if (const auto writer = history_.writer_seen_by(index)) data["sources"].push_back({{"step", *writer}});
    }
    if (step.epoch) add_text("epoch", "opens: " + step.epoch->name);
    if (step.missed) data["missed"] = *step.missed;
    if (step.kind == model::StepKind::Fault) data["fault"] = true;
    if (waits_for_ever(index)) {
      data["waits"] = "for ever";
      if (const auto holder = holder_of(step)) data["holder"] = *holder;
    } else if (step.turns > 1 || step.detail == "(waits)") {
      data["waits"] = "now";
    } else if (is_waiting_call(step)) {
      data["mayWait"] = true;
    }
    return data;
  }

  const model::Trace& trace_;
  History history_;
  Cause cause_;
};

}  // namespace

std::string to_html(const model::Trace& trace, const std::string& svg) {
  // Without a `<`, nothing in the data can end its element.
  const std::string data = boost::replace_all_copy(PageData(trace).all().dump(), "<", "\\u003c");
  return fmt::format(fmt::runtime(viewer_html), fmt::arg("style", viewer_css), fmt::arg("script", viewer_js),
                     fmt::arg("picture", svg.substr(std::min(svg.size(), svg.find("<svg")))),
                     fmt::arg("data", data));
}

}  // namespace shmcheck::traces
