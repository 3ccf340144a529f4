// Reads a trace file, and checks every value so that its users need not.
#include <fmt/format.h>

#include <bit>
#include <boost/algorithm/hex.hpp>
#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/json_depth.hpp"
#include "shmcheck/traces/trace_file.hpp"
#include "shmcheck/traces/trace_format.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

using Json = nlohmann::ordered_json;

/// A value in the file that knows where it is, such as `steps[3].lane`, so that errors can say it.
class Field {
 public:
  Field(const Json& value, const std::string& file, std::string where)
      : value_(&value), file_(&file), where_(std::move(where)) {}

  [[noreturn]] void reject(std::string_view reason) const {
    throw std::runtime_error(fmt::format("{} is a damaged trace: {} {}", *file_, where_, reason));
  }

  /// None if the member is missing or null.
  [[nodiscard]] std::optional<Field> find(const char* key) const {
    if (!value_->is_object()) reject("must be an object");
    const auto member = value_->find(key);
    if (member == value_->end() || member->is_null()) return std::nullopt;
    return Field(*member, *file_, where_of(key));
  }

  Field operator[](const char* key) const {
    if (auto member = find(key)) return *member;
    Field(*value_, *file_, where_of(key)).reject("is missing");
  }

  [[nodiscard]] std::vector<Field> items() const {
    if (!value_->is_array()) reject("must be an array");
    std::vector<Field> items;
    for (const Json& item : *value_)
      items.emplace_back(item, *file_, fmt::format("{}[{}]", where_, items.size()));
    return items;
  }

  template <class Number = std::uint32_t>
  [[nodiscard]] Number number(std::uint64_t least = 0,
                              std::uint64_t most = std::numeric_limits<Number>::max()) const {
    if (!value_->is_number_unsigned() || value_->get<std::uint64_t>() < least ||
        value_->get<std::uint64_t>() > most) {
      reject(fmt::format("must be a whole number from {} to {}", least, most));
    }
    return value_->get<Number>();
  }

  [[nodiscard]] std::uint32_t index(std::size_t count, std::string_view noun) const {
    if (number() >= count) reject(fmt::format("is {}, but the trace has {}", number(), counted(count, noun)));
    return number();
  }

  [[nodiscard]] bool boolean() const {
    if (!value_->is_boolean()) reject("must be true or false");
    return value_->get<bool>();
  }

  [[nodiscard]] std::string bytes() const {
    if (value_->is_string()) return value_->get<std::string>();
    if (!value_->contains("hex") || !value_->at("hex").is_string()) reject("must be a string");
    try {
      return boost::algorithm::unhex(value_->at("hex").get<std::string>());
    } catch (const boost::algorithm::hex_decode_error&) {
      reject("must hold pairs of hexadecimal digits");
    }
  }

  [[nodiscard]] std::string bytes_or_empty(const char* key) const {
    const auto member = find(key);
    return member ? member->bytes() : "";
  }

  [[nodiscard]] std::vector<std::string> strings() const {
    std::vector<std::string> strings;
    for (const Field& item : items()) strings.push_back(item.bytes());
    return strings;
  }

  template <class Enum>
  [[nodiscard]] Enum one_of() const {
    if (const auto value = model::from_spelling<Enum>(bytes())) return *value;
    reject("must be one of " + model::all_spellings<Enum>(", "));
  }

 private:
  [[nodiscard]] std::string where_of(const char* key) const {
    return where_.empty() ? key : where_ + "." + key;
  }

  const Json* value_;
  const std::string* file_;
  std::string where_;
};

model::Orders read_orders(const Field& field) {
  const std::vector<Field> pair = field.items();
  if (pair.size() != 2) field.reject("must be a pair of orders");
  return {pair[0].one_of<model::Order>(), pair[1].one_of<model::Order>()};
}

model::OrderChanges read_changed_orders(const Field& field) {
  model::OrderChanges changes;
  for (const Field& change : field.items()) {
    const model::SourceLine line{change["file"].bytes(), change["line"].number()};
    changes[{line, change["operation"].bytes(), read_orders(change["from"])}] = read_orders(change["to"]);
  }
  return changes;
}

model::Job read_job(const Field& field) {
  model::Job job;
  std::uint64_t ranks = 0;
  for (const Field& command : field["commands"].items()) {
    job.commands.push_back({command["program"].bytes(), command["arguments"].strings(),
                            command["ranks"].number(1, model::max_ranks)});
    ranks += job.commands.back().ranks;
  }
  if (ranks < 1 || ranks > model::max_ranks) {
    field["commands"].reject(fmt::format("must have from 1 to {} ranks in all", model::max_ranks));
  }
  job.environment = field["environment"].strings();
  job.memory_model = field["memory_model"].one_of<model::MemoryModel>();
  for (const Field& fault : field["faults"].items()) job.faults.push_back(fault.one_of<model::Fault>());
  job.max_faults = field["max_faults"].number();
  job.leaks = field["leaks"].one_of<model::LeakPolicy>();
  job.keep = field["keep"].strings();
  job.nodes = field["nodes"].number(1);
  job.cpus = field["cpus"].number(1);
  job.seed = field["seed"].number<std::uint64_t>();
  const Field limits = field["limits"];
  job.limits = {limits["loop_turns"].number(), limits["events"].number(), limits["silence_ms"].number()};
  if (const auto strict = field.find("strict_rma")) job.strict_rma = strict->boolean();
  if (const auto rules = field.find("suppressions")) {
    for (const Field& rule : rules->items())
      job.suppressions.push_back({rule["kind"].one_of<model::BugKind>(), rule["by"].one_of<model::MatchBy>(),
                                  rule["pattern"].bytes()});
  }
  if (const auto sizes = field.find("word_sizes")) {
    for (const Field& entry : sizes->items()) {
      const std::vector<Field> pair = entry.items();
      if (pair.size() != 2 || !std::has_single_bit(pair[1].number(1, 16)))
        entry.reject("must be a site and a power of two");
      job.refinements.word_sizes[pair[0].number()] = pair[1].number<std::uint8_t>();
    }
  }
  if (const auto reused = field.find("reused")) {
    for (const Field& blocks : reused->items())
      job.refinements.reused.insert(
          {blocks["process"].number(), blocks["size"].number(), blocks["thread"].number()});
  }
  if (const auto at_once = field.find("reuses_at_once")) job.refinements.reuses_at_once = at_once->boolean();
  if (const auto choices = field.find("optional_choices")) {
    for (const Field& key : choices->items()) job.refinements.choices.insert(key.number());
  }
  if (const auto known = field.find("interruptions")) {
    model::Interruptions& interruptions = job.refinements.interruptions;
    interruptions.process_signals = (*known)["process_signals"].number<std::uint64_t>();
    interruptions.thread_signals = (*known)["thread_signals"].number<std::uint64_t>();
    interruptions.pauses_threads = (*known)["pauses_threads"].boolean();
    if (const auto cancels = known->find("cancels_threads"))
      interruptions.cancels_threads = cancels->boolean();
    for (const Field& word : (*known)["words"].items())
      interruptions.words.insert(word.number<std::uint64_t>());
    interruptions.has_all_words = (*known)["has_all_words"].boolean();
  }
  if (const auto edges = field.find("counts_edges")) job.refinements.counts_edges = edges->boolean();
  if (const auto keeps = field.find("keeps_errno")) job.refinements.keeps_errno = keeps->boolean();
  if (const auto lists = field.find("lists_directories"))
    job.refinements.lists_directories = lists->boolean();
  if (const auto in_build = field.find("is_in_build")) job.is_in_build = in_build->boolean();
  job.input = field.bytes_or_empty("input");
  if (const auto changes = field.find("changed_orders")) job.changed_orders = read_changed_orders(*changes);
  return job;
}

model::Step read_step(const Field& field, std::size_t lanes, std::size_t steps) {
  model::Step step{.lane = field["lane"].index(lanes, "lane"),
                   .kind = field["kind"].one_of<model::StepKind>(),
                   .operation = field["operation"].bytes(),
                   .detail = field.bytes_or_empty("detail"),
                   .read = field.bytes_or_empty("read"),
                   .written = field.bytes_or_empty("written")};
  if (const auto site = field.find("site")) {
    step.site = {(*site)["file"].bytes(), (*site)["line"].number(), (*site)["function"].bytes()};
  }
  if (const auto place = field.find("place")) {
    step.place = model::Place{(*place)["object"].bytes(), (*place)["offset"].number<std::uint64_t>(),
                              (*place)["size"].number<std::uint64_t>(), place->bytes_or_empty("name")};
  }
  if (const auto order = field.find("order")) step.order = order->one_of<model::Order>();
  if (const auto sources = field.find("sources")) {
    for (const Field& source : sources->items()) {
      step.sources.push_back({source["step"].index(steps, "step"), source["synchronises"].boolean()});
    }
  }
  if (const auto missed = field.find("missed")) step.missed = missed->index(steps, "step");
  if (const auto turns = field.find("turns")) step.turns = turns->number(1);
  if (const auto epoch = field.find("epoch")) {
    step.epoch = model::Epoch{(*epoch)["name"].bytes()};
    if (const auto end = epoch->find("end")) step.epoch->end = end->index(steps, "step");
  }
  if (const auto opening = field.find("in_epoch")) step.in_epoch = opening->index(steps, "step");
  if (const auto writers = field.find("writers")) {
    step.writers.emplace();
    for (const Field& writer : writers->items()) step.writers->push_back(writer.index(steps, "step"));
  }
  return step;
}

model::Finding read_finding(const Field& field, std::size_t steps) {
  model::Finding finding{field["kind"].one_of<model::BugKind>(), field["message"].bytes()};
  for (const Field& step : field["steps"].items()) finding.steps.push_back(step.index(steps, "step"));
  if (const auto notes = field.find("notes")) {
    for (const Field& note : notes->items()) {
      finding.notes.push_back({note["text"].bytes()});
      if (const auto step = note.find("step")) finding.notes.back().step = step->index(steps, "step");
    }
  }
  if (const auto intervals = field.find("intervals")) {
    for (const Field& interval : intervals->items()) {
      finding.intervals.push_back(
          {interval["text"].bytes(), interval["step"].index(steps, "step"), interval["begin"].number()});
      if (const auto end = interval.find("end"))
        finding.intervals.back().end = end->number(finding.intervals.back().begin + 1ULL);
    }
  }
  return finding;
}

model::Trace read_members(const Field& root) {
  model::Trace trace{read_job(root["job"]), root["build_ids"].strings()};
  if (trace.build_ids.size() != trace.job.commands.size())
    root["build_ids"].reject("must have one entry for each command");
  for (const Field& choice : root["choices"].items()) {
    const std::vector<Field> pair = choice.items();
    if (pair.size() != 2) choice.reject("must be a pair of thread and pick");
    trace.choices.push_back({pair[0].number(), pair[1].number()});
  }
  if (const auto number = root.find("long_execution")) trace.long_execution = number->number<std::uint64_t>();
  for (const Field& lane : root["lanes"].items()) {
    trace.lanes.push_back({lane["name"].bytes(), lane["process"].number(), lane.bytes_or_empty("output")});
  }
  const std::vector<Field> steps = root["steps"].items();
  for (const Field& step : steps) trace.steps.push_back(read_step(step, trace.lanes.size(), steps.size()));
  if (const auto finding = root.find("finding")) trace.finding = read_finding(*finding, steps.size());
  return trace;
}

Json parse(const std::string& text, const std::string& file) {
  if (text.empty()) throw std::runtime_error(file + " is empty");
  if (is_nested_too_deeply(text)) {
    throw std::runtime_error(fmt::format("{} is not a shmcheck trace: its JSON is nested more than {} deep",
                                         file, most_json_levels));
  }
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) throw std::runtime_error(file + " is truncated: its JSON ends early");
    throw std::runtime_error(
        fmt::format("{} is not a shmcheck trace: invalid JSON at byte {}", file, error.byte));
  } catch (const Json::out_of_range&) {
    throw std::runtime_error(file + " is not a shmcheck trace: it holds a number that is too large");
  }
}

}  // namespace

model::Trace read_trace(const std::string& path) {
  const std::string file = printable(path);
  const Json json = parse(read_file(path), file);
  if (!json.contains("shmcheck") || json.at("shmcheck") != trace_marker) {
    throw std::runtime_error(file + " is not a shmcheck trace");
  }
  const Field root(json, file, "");
  const std::uint32_t format = root["format"].number();
  if (format == 0 || format > model::trace_version) {
    throw std::runtime_error(
        fmt::format("{} is a trace of format {}, but this shmcheck reads formats 1 to {}", file, format,
                    model::trace_version));
  }
  model::Trace trace = read_members(root);
  trace.version = format;
  return trace;
}

}  // namespace shmcheck::traces
