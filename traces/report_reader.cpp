// Reads a report. Users' tests link this file too, so it needs no library at link time.
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/traces/json_depth.hpp"
#include "shmcheck/traces/report_file.hpp"

namespace shmcheck::traces {
namespace {

using nlohmann::json;

/// Checks the type of a member, as `get` does not: that would take -1 or 0.5 for a count.
const json& member(const json& object, const char* key, json::value_t type) {
  if (!object.contains(key) || object[key].type() != type)
    throw std::invalid_argument(std::string(key) + " is missing, or has the wrong type");
  return object[key];
}

template <class Number = std::uint64_t>
Number count_at(const json& object, const char* key) {
  const auto count = member(object, key, json::value_t::number_unsigned).get<std::uint64_t>();
  if (count > std::numeric_limits<Number>::max())
    throw std::invalid_argument(std::string(key) + " is too large");
  return static_cast<Number>(count);
}

bool flag_at(const json& object, const char* key) { return member(object, key, json::value_t::boolean); }

/// Null is the empty string.
std::string text_at(const json& object, const char* key) {
  if (object.contains(key) && object[key].is_null()) return "";
  return member(object, key, json::value_t::string);
}

const json& list_at(const json& object, const char* key) { return member(object, key, json::value_t::array); }

template <class Enum>
Enum name_at(const json& object, const char* key) {
  if (const auto value = model::from_spelling<Enum>(text_at(object, key))) return *value;
  throw std::invalid_argument(key + (" must be one of " + model::all_spellings<Enum>(", ")));
}

model::Site site_at(const json& object, const char* key) {
  const std::string location = text_at(object, key);
  const std::size_t colon = location.rfind(':');
  if (colon == std::string::npos) return {};
  return {location.substr(0, colon),
          static_cast<std::uint32_t>(std::strtoul(&location[colon + 1], nullptr, 10))};
}

void read_shard(const json& shard, model::Summary& summary) {
  summary.shard = {{count_at<std::uint32_t>(shard, "index"), count_at<std::uint32_t>(shard, "count")},
                   flag_at(shard, "exhausted"),
                   text_at(shard, "partition")};
  if (summary.shard->index >= summary.shard->count) throw std::invalid_argument("index must be below count");
  member(shard, "settings", json::value_t::object).get_to(summary.settings);
}

model::Coverage read_coverage(const json& lines) {
  model::Coverage coverage;
  for (const json& line : lines) {
    coverage[{text_at(line, "file"), count_at<std::uint32_t>(line, "line")}] = {
        text_at(line, "function"), flag_at(line, "reached"), flag_at(line, "met")};
  }
  return coverage;
}

model::Summary read_summary(const json& root) {
  model::Summary summary{.verdict = name_at<model::Verdict>(root, "verdict"),
                         .executions = count_at(root, "executions"),
                         .blocked = count_at(root, "blocked"),
                         .seconds = root.at("seconds"),
                         .assumptions = list_at(root, "assumptions"),
                         .unfinished = text_at(root, "unfinished")};
  // The first reports had no such members.
  if (root.contains("spurious")) summary.spurious = count_at(root, "spurious");
  if (root.contains("cuts")) list_at(root, "cuts").get_to(summary.cuts);
  if (root.contains("coverage")) summary.coverage = read_coverage(list_at(root, "coverage"));
  for (const json& site : list_at(root, "fault_sites")) {
    summary.fault_sites.push_back({name_at<model::Fault>(site, "fault"), text_at(site, "operation"),
                                   site_at(site, "location"), count_at(site, "reached"),
                                   count_at(site, "fired")});
  }
  for (const json& finding : list_at(root, "findings")) {
    summary.findings.push_back({name_at<model::BugKind>(finding, "kind"), text_at(finding, "message"),
                                list_at(finding, "locations"), text_at(finding, "trace"),
                                text_at(finding, "picture")});
  }
  const bool has_failed =
      summary.verdict == model::Verdict::Bug || summary.verdict == model::Verdict::Unsupported;
  if (has_failed == summary.findings.empty())
    throw std::invalid_argument("its verdict does not fit its findings");
  for (const json& mark : list_at(root, "marks"))
    summary.marks.push_back({text_at(mark, "name"), flag_at(mark, "required"), flag_at(mark, "reached")});
  for (const json& use : list_at(root, "suppressions"))
    summary.suppressions.push_back({text_at(use, "rule"), flag_at(use, "used")});
  if (!root.at("shard").is_null()) read_shard(root["shard"], summary);
  return summary;
}

}  // namespace

model::Summary parse_report(const std::string& text, const std::string& name) try {
  if (text.empty()) throw std::runtime_error(name + " is empty");
  if (is_nested_too_deeply(text))
    throw std::invalid_argument("its JSON is nested more than " + std::to_string(most_json_levels) + " deep");
  const json root = json::parse(text);
  if (!root.contains("shmcheck") || root["shmcheck"] != "report")
    throw std::runtime_error(name + " is not a shmcheck report");
  if (const std::uint64_t format = count_at(root, "format"); format != report_format) {
    throw std::runtime_error(name + " is a report of format " + std::to_string(format) +
                             ", but this shmcheck reads format " + std::to_string(report_format));
  }
  return read_summary(root);
} catch (const json::exception& error) {
  // The library's text starts with its own number for the error.
  const std::string reason = error.what();
  throw std::runtime_error(name + " is a damaged report:" + reason.substr(reason.find(']') + 1));
} catch (const std::invalid_argument& error) {
  throw std::runtime_error(name + " is a damaged report: " + error.what());
}

}  // namespace shmcheck::traces
