// A bug is a `failure`; a check that could not do what was asked is an `error`.
#include "shmcheck/traces/junit.hpp"

#include <fmt/core.h>

#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/summary_text.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {

void write_junit(const model::Summary& summary, const std::string& name, const Explanations& explanations,
                 const std::string& path) {
  using boost::property_tree::ptree;
  const std::string verdict_text = summary_text(summary);
  const auto seconds = [](double time) { return fmt::format("{:.3f}", time); };
  ptree root;
  ptree& suite = root.add("testsuites.testsuite", "");
  std::map<std::string, int> counts{{"test", 0}, {"failure", 0}, {"error", 0}};

  const auto add_case = [&](const std::string& case_name) -> ptree& {
    ptree& test = suite.add("testcase", "");
    test.put("<xmlattr>.classname", "shmcheck");
    test.put("<xmlattr>.name", case_name);
    test.put("<xmlattr>.time", seconds(counts["test"]++ == 0 ? summary.seconds : 0));
    return test;
  };
  const auto add_problem = [&](ptree& test, const char* element, const std::string& type,
                               const std::string& message, const std::string& text) {
    ptree& problem = test.add(element, text);
    problem.put("<xmlattr>.type", type);
    problem.put("<xmlattr>.message", message);
    ++counts[element];
  };

  // The first case always has the same name, so that a service can follow it from run to run.
  for (const model::FindingSummary& finding : summary.findings) {
    const std::string line = finding_line(finding);
    const auto explanation = explanations.find(line);
    add_problem(add_case(printable(name) + (counts["test"] == 0 ? "" : ": " + line)),
                finding.kind == model::BugKind::Unsupported ? "error" : "failure", spelling(finding.kind),
                line, explanation == explanations.end() ? verdict_text : explanation->second);
  }
  if (summary.findings.empty()) {
    ptree& test = add_case(printable(name));
    if (!summary.unfinished.empty())
      add_problem(test, "error", "unfinished", printable(summary.unfinished), verdict_text);
  }
  suite.add("system-out", verdict_text);
  suite.put("<xmlattr>.name", "shmcheck");
  suite.put("<xmlattr>.time", seconds(summary.seconds));
  for (const auto& [element, count] : counts) suite.put("<xmlattr>." + element + "s", std::to_string(count));

  std::ostringstream xml;
  boost::property_tree::write_xml(xml, root,
                                  boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  write_file(path, xml.str());
}

}  // namespace shmcheck::traces
