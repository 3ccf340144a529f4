// The records are those that lcov's geninfo(1) describes. Each line has one branch: to meet another thread.
#include "shmcheck/traces/coverage_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

using CoveredLine = model::Coverage::const_iterator;

std::ptrdiff_t count_of(CoveredLine begin, CoveredLine end, bool model::LineCoverage::*flag) {
  return std::count_if(begin, end, [flag](const auto& line) { return line.second.*flag; });
}

std::string function_records(CoveredLine begin, CoveredLine end) {
  // Each with its first line that counts, and whether any was reached.
  std::map<std::string, std::pair<std::uint32_t, bool>> functions;
  for (auto line = begin; line != end; ++line) {
    // A comma ends the name, and those of templates have some.
    const std::string name =
        printable(line->second.function.substr(0, line->second.function.find_first_of("<,")));
    if (!name.empty())
      functions.try_emplace(name, line->first.number, false).first->second.second |= line->second.reached;
  }
  std::string places;
  std::string counts;
  int reached = 0;
  for (const auto& [name, function] : functions) {
    places += fmt::format("FN:{},{}\n", function.first, name);
    counts += fmt::format("FNDA:{:d},{}\n", function.second, name);
    reached += function.second ? 1 : 0;
  }
  return fmt::format("{}{}FNF:{}\nFNH:{}\n", places, counts, functions.size(), reached);
}

std::string file_record(CoveredLine begin, CoveredLine end) {
  std::string branches;
  std::string lines;
  for (auto line = begin; line != end; ++line) {
    const auto& [where, state] = *line;
    // lcov 2 refuses a reached line none of whose branches was taken.
    branches += state.reached ? fmt::format("BRDA:{0},0,0,1\nBRDA:{0},0,1,{1:d}\n", where.number, state.met)
                              : fmt::format("BRDA:{0},0,0,-\nBRDA:{0},0,1,-\n", where.number);
    lines += fmt::format("DA:{},{:d}\n", where.number, state.reached);
  }
  const std::string& path = begin->first.path;
  const std::ptrdiff_t count = std::distance(begin, end);
  const std::ptrdiff_t reached = count_of(begin, end, &model::LineCoverage::reached);
  return fmt::format("TN:\nSF:{}\n{}{}BRF:{}\nBRH:{}\n{}LF:{}\nLH:{}\nend_of_record\n",
                     contains(path, "\n") ? printable(path) : path, function_records(begin, end), branches,
                     2 * count, reached + count_of(begin, end, &model::LineCoverage::met), lines, count,
                     reached);
}

}  // namespace

std::string coverage_line(const model::Coverage& coverage) {
  return fmt::format("coverage: {} of {} reached, {} met another thread\n",
                     count_of(coverage.begin(), coverage.end(), &model::LineCoverage::reached),
                     counted(coverage.size(), "atomic and synchronising line"),
                     count_of(coverage.begin(), coverage.end(), &model::LineCoverage::met));
}

void write_lcov(const model::Coverage& coverage, const std::string& path) {
  std::string text;
  for (auto begin = coverage.begin(); begin != coverage.end();) {
    const auto end = coverage.upper_bound({begin->first.path, UINT32_MAX});
    text += file_record(begin, end);
    begin = end;
  }
  write_file(path, text);
}

}  // namespace shmcheck::traces
