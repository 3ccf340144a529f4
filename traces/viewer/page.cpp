// Puts a trace into the page as JSON. Its script shows all of that as text, never as markup.
#include "shmcheck/traces/viewer/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "shmcheck/traces/folding.hpp"
#include "shmcheck/traces/intervals.hpp"
#include "shmcheck/traces/obstacles.hpp"
#include "shmcheck/traces/thread_states.hpp"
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
              {"intervals", interval_chart(history_)},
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
    const std::vector<std::vector<ThreadState>> states = thread_states(history_);
    for (std::size_t lane = 0; lane < states.size(); ++lane) {
      for (const ThreadState& state : states[lane])
        page["lanes"][lane]["states"].push_back(state_data(state));
    }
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

  [[nodiscard]] Json state_data(const ThreadState& state) const {
    // Both are in the order of their enumerations.
    constexpr std::array states{"unstarted", "runs", "waits", "hangs", "killed", "failed", "exited", "done"};
    constexpr std::array obstacles{"held since", "last written in", "not 0 since", "last called in"};
    Json data{{"from", state.from}, {"kind", states.at(static_cast<std::size_t>(state.kind))}};
    if (state.until) data["until"] = *state.until;
    if (!state.step) return data;
    data["step"] = *state.step;
    if (state.kind != ThreadState::Kind::WaitsForEver) return data;
    for (const auto& [kind, step] : obstacles_to(history_, *state.step))
      data["obstacles"].push_back({{"text", obstacles.at(static_cast<std::size_t>(kind))}, {"step", step}});
    return data;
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

    if (is_read(step)) data["sources"] = Json::array();
    for (const model::Source& source : history_.writes_seen_by(index))
      data["sources"].push_back({{"step", source.step}, {"synchronises", source.synchronises}});
    if (step.epoch) add_text("opens", step.epoch->name);
    if (const std::string epoch = epoch_of(trace_, step); step.in_epoch && !epoch.empty())
      data["epoch"] = {{"name", epoch}, {"step", *step.in_epoch}};
    if (step.missed) data["missed"] = *step.missed;
    if (step.kind == model::StepKind::Fault) data["fault"] = true;
    for (const std::string& weakness : weaknesses_of(cause_, index)) data["weaknesses"].push_back(weakness);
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
