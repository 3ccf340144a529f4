// Writes a trace file: a line for each lane and step, without the members that have their defaults.
#include <fmt/format.h>

#include <boost/algorithm/hex.hpp>
#include <boost/locale/utf.hpp>
#include <nlohmann/json.hpp>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/trace_file.hpp"
#include "shmcheck/traces/trace_format.hpp"

namespace shmcheck::traces {
namespace {

using Json = nlohmann::ordered_json;

bool is_utf8(const std::string& text) {
  namespace utf = boost::locale::utf;
  for (auto next = text.begin(); next != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) return false;
  }
  return true;
}

/// A JSON string holds only Unicode, but paths and a program's output are any bytes.
Json encode(const std::string& bytes) {
  if (is_utf8(bytes)) return bytes;
  return Json::object({{"hex", boost::algorithm::hex_lower(bytes)}});
}

Json encode(model::Fault fault) { return spelling(fault); }
Json encode(model::Orders orders) {
  return Json::array({spelling(orders.order), spelling(orders.on_failure)});
}
Json encode(const model::Choice& choice) { return Json::array({choice.thread, choice.pick}); }
Json encode(const model::Source& source) {
  return {{"step", source.step}, {"synchronises", source.synchronises}};
}
Json encode(const model::Note& note) {
  Json object{{"text", encode(note.text)}};
  if (note.step) object["step"] = *note.step;
  return object;
}
Json encode(const model::Interval& interval) {
  Json object{{"text", encode(interval.text)}, {"step", interval.step}, {"begin", interval.begin}};
  if (interval.end) object["end"] = *interval.end;
  return object;
}
Json encode(const model::Suppression& rule) {
  return {{"kind", spelling(rule.kind)}, {"by", spelling(rule.by)}, {"pattern", encode(rule.pattern)}};
}
Json encode(const model::Command& command);
Json encode(const model::Step& step);
Json encode(const model::Lane& lane);

template <class Item>
Json encode(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(encode(item));
  return array;
}

template <class Value>
void add_unless_empty(Json& object, const char* key, const Value& value) {
  if (!value.empty()) object[key] = encode(value);
}

Json encode(const model::Command& command) {
  return {{"program", encode(command.program)},
          {"arguments", encode(command.arguments)},
          {"ranks", command.ranks}};
}

Json encode(const model::Job& job) {
  const model::Limits& limits = job.limits;
  Json object{
      {"commands", encode(job.commands)},
      {"environment", encode(job.environment)},
      {"memory_model", spelling(job.memory_model)},
      {"faults", encode(job.faults)},
      {"max_faults", job.max_faults},
      {"leaks", spelling(job.leaks)},
      {"keep", encode(job.keep)},
      {"nodes", job.nodes},
      {"cpus", job.cpus},
      {"seed", job.seed},
      {"limits",
       {{"loop_turns", limits.loop_turns}, {"events", limits.events}, {"silence_ms", limits.silence_ms}}}};
  if (job.strict_rma) object["strict_rma"] = true;
  add_unless_empty(object, "suppressions", job.suppressions);
  if (!job.refinements.word_sizes.empty()) object["word_sizes"] = job.refinements.word_sizes;
  for (const model::FreedBlocks& blocks : job.refinements.reused)
    object["reused"].push_back(
        {{"process", blocks.process}, {"size", blocks.size}, {"thread", blocks.thread}});
  for (const auto& [site, to] : job.changed_orders.value_or(model::OrderChanges())) {
    object["changed_orders"].push_back({{"file", encode(site.line.path)},
                                        {"line", site.line.number},
                                        {"operation", site.operation},
                                        {"from", encode(site.written)},
                                        {"to", encode(to)}});
  }
  if (job.refinements.reuses_at_once) object["reuses_at_once"] = true;
  if (!job.refinements.choices.empty()) object["optional_choices"] = job.refinements.choices;
  if (const model::Interruptions& known = job.refinements.interruptions; known != model::Interruptions()) {
    object["interruptions"] = {{"process_signals", known.process_signals},
                               {"thread_signals", known.thread_signals},
                               {"pauses_threads", known.pauses_threads},
                               {"words", known.words},
                               {"has_all_words", known.has_all_words}};
    if (known.cancels_threads) object["interruptions"]["cancels_threads"] = true;
  }
  if (job.refinements.counts_edges) object["counts_edges"] = true;
  if (job.refinements.keeps_errno) object["keeps_errno"] = true;
  if (job.refinements.lists_directories) object["lists_directories"] = true;
  if (job.is_in_build) object["is_in_build"] = true;
  add_unless_empty(object, "input", job.input);
  return object;
}

Json encode(const model::Lane& lane) {
  Json object{{"name", encode(lane.name)}, {"process", lane.process}};
  add_unless_empty(object, "output", lane.output);
  return object;
}

Json encode(const model::Step& step) {
  Json object{{"lane", step.lane}, {"kind", spelling(step.kind)}, {"operation", encode(step.operation)}};
  add_unless_empty(object, "detail", step.detail);
  if (step.site != model::Site{}) {
    object["site"] = {
        {"file", encode(step.site.file)}, {"line", step.site.line}, {"function", encode(step.site.function)}};
  }
  if (const auto& place = step.place) {
    object["place"] = {{"object", encode(place->object)}, {"offset", place->offset}, {"size", place->size}};
    add_unless_empty(object["place"], "name", place->name);
  }
  if (step.order) object["order"] = spelling(*step.order);
  add_unless_empty(object, "read", step.read);
  add_unless_empty(object, "written", step.written);
  add_unless_empty(object, "sources", step.sources);
  if (step.missed) object["missed"] = *step.missed;
  if (step.turns != 1) object["turns"] = step.turns;
  if (step.epoch) object["epoch"] = {{"name", encode(step.epoch->name)}};
  if (step.epoch && step.epoch->end) object["epoch"]["end"] = *step.epoch->end;
  if (step.in_epoch) object["in_epoch"] = *step.in_epoch;
  if (step.writers) object["writers"] = *step.writers;
  return object;
}

Json encode(const std::optional<model::Finding>& finding) {
  if (!finding) return nullptr;
  Json object{
      {"kind", spelling(finding->kind)}, {"message", encode(finding->message)}, {"steps", finding->steps}};
  add_unless_empty(object, "notes", finding->notes);
  add_unless_empty(object, "intervals", finding->intervals);
  return object;
}

template <class Item>
std::string one_per_line(const std::vector<Item>& items) {
  std::string text;
  for (const Item& item : items) text += (text.empty() ? "\n    " : ",\n    ") + encode(item).dump();
  return "[" + text + "\n  ]";
}

}  // namespace

std::map<std::string, std::string> job_members(const model::Job& job) {
  const Json object = encode(job);
  std::map<std::string, std::string> members;
  for (const auto& [name, value] : object.items())
    members[name] = value.is_string() ? value.get<std::string>() : value.dump();
  return members;
}

void write_trace(const model::Trace& trace, const std::string& path) {
  const std::string long_execution =
      trace.long_execution ? fmt::format("\n  \"long_execution\": {},", *trace.long_execution) : "";
  write_file(
      path, fmt::format(R"({{
  "shmcheck": "{}",
  "format": {},
  "job": {},
  "build_ids": {},
  "finding": {},
  "choices": {},{}
  "lanes": {},
  "steps": {}
}}
)",
                        trace_marker, trace.version, encode(trace.job).dump(), encode(trace.build_ids).dump(),
                        encode(trace.finding).dump(), encode(trace.choices).dump(), long_execution,
                        one_per_line(trace.lanes), one_per_line(trace.steps)));
}

}  // namespace shmcheck::traces
