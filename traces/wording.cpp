// The phrases that text and pictures share.
#include "shmcheck/traces/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shmcheck/model/records/spelling.hpp"

namespace shmcheck::traces {
namespace {

using model::StepKind;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

std::string values_text(const model::Step& step) {
  if (!step.read.empty() && !step.written.empty()) return printable(": " + step.read + " -> " + step.written);
  if (!step.read.empty() || !step.written.empty()) return printable(" = " + step.read + step.written);
  return "";
}

}  // namespace

std::string printable(std::string_view bytes) {
  // fmt would escape quotes and backslashes too, which makes `assert(c == "x")` harder to read.
  std::string text;
  while (!bytes.empty()) {
    const std::string_view run = bytes.substr(0, bytes.find_first_of("\"\\"));
    const std::string quoted = fmt::format("{:?}", run);
    text.append(quoted, 1, quoted.size() - 2).append(bytes.substr(run.size(), 1));
    bytes.remove_prefix(std::min(bytes.size(), run.size() + 1));
  }
  return text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

std::size_t length(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

std::string shortened(std::string_view text, std::size_t most) {
  constexpr std::string_view ellipsis = "...";
  if (length(text) <= most) return std::string(text);
  std::size_t end = 0;
  for (std::size_t room = most - ellipsis.size(); !starts_character(text[end]) || room > 0; ++end) {
    if (starts_character(text[end])) --room;
  }
  return std::string(text.substr(0, end)).append(ellipsis);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string short_site(const model::Site& site) {
  if (site.file.empty()) return "";
  return fmt::format("{}:{}", printable(site.file.substr(site.file.rfind('/') + 1)), site.line);
}

std::string at_site(const model::Site& site) {
  if (site.file.empty()) return "";
  return printable(
      fmt::format(" at {}:{}{}{}", site.file, site.line, site.function.empty() ? "" : " in ", site.function));
}

std::string place_name(const model::Place& place) {
  if (!place.name.empty()) return printable(place.name);
  return fmt::format("{}+{}", printable(place.object), place.offset);
}

std::string operation_name(const model::Step& step) {
  if (!step.order || step.operation.starts_with("volatile") || step.operation.starts_with("plain"))
    return printable(step.operation);
  return spelling(*step.order) + " " + printable(step.operation);
}

std::string step_text(const model::Step& step) {
  std::string text = step.kind == StepKind::Failure && !step.detail.empty() ? "" : operation_name(step);
  const bool is_access =
      step.kind != StepKind::Call && step.kind != StepKind::Fault && step.kind != StepKind::Failure;
  if (is_access && step.place) {
    const bool by_function = (step.kind == StepKind::PlainRead && step.operation != "read") ||
                             (step.kind == StepKind::PlainWrite && step.operation != "write");
    if (by_function) text += step.kind == StepKind::PlainRead ? " reads" : " writes";
    text += " " + place_name(*step.place) + values_text(step);
  }
  if (!step.detail.empty()) {
    const char* joint = step.kind == StepKind::Fault ? ": " : step.kind == StepKind::Failure ? "" : " ";
    text += (step.detail.starts_with('(') ? "" : joint) + printable(step.detail);
  }
  if (!is_access && step.place && !step.place->name.empty() &&
      step.detail.find(step.place->name) == std::string::npos) {
    text += " on " + place_name(*step.place);
  }
  if (step.turns > 1) text += fmt::format(" ({} times)", step.turns);
  return text;
}

std::string epoch_of(const model::Trace& trace, const model::Step& step) {
  if (!step.in_epoch) return "";
  const std::optional<model::Epoch>& epoch = trace.steps[*step.in_epoch].epoch;
  return epoch ? printable(epoch->name) : "";
}

std::string lane_name(const model::Trace& trace, std::uint32_t lane) {
  return printable(trace.lanes[lane].name);
}

std::string mention(const model::Trace& trace, std::uint32_t step) {
  const model::Step& mentioned = trace.steps[step];
  std::string text = lane_name(trace, mentioned.lane) + "'s " + operation_name(mentioned);
  if (mentioned.place && (mentioned.kind != StepKind::Call || !mentioned.place->name.empty())) {
    const bool is_store = mentioned.kind == StepKind::Store || mentioned.kind == StepKind::PlainWrite;
    const bool is_load = mentioned.kind == StepKind::Load || mentioned.kind == StepKind::PlainRead;
    text += is_store ? " to " : is_load ? " of " : " on ";
    text += place_name(*mentioned.place);
  }
  if (!mentioned.site.file.empty()) text += " (" + short_site(mentioned.site) + ")";
  return text;
}

}  // namespace shmcheck::traces
