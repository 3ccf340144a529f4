// A trace names a source as the compiler was given it, so a relative name is looked for where that ran.
#include "shmcheck/traces/viewer/excerpts.hpp"

#include <dwarf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/host/elf_file.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

constexpr std::uint32_t lines_around = 3;
constexpr std::size_t most_line_bytes = 300;
constexpr off_t most_source_bytes = 64 << 20;

/// Nothing if the program is gone.
void add_build_folders(const std::string& program, std::set<std::string>& folders) {
  const std::optional<ElfFile> file = ElfFile::try_open(program);
  if (!file) return;
  for (Dwarf_Die entry : file->compile_units()) {
    Dwarf_Attribute attribute;
    if (const char* folder = dwarf_formstring(dwarf_attr(&entry, DW_AT_comp_dir, &attribute)))
      folders.insert(folder);
  }
}

bool is_source(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= most_source_bytes &&
         access(path.c_str(), R_OK) == 0;
}

std::string source_text(const std::string& name, const std::set<std::string>& folders) {
  for (const std::string& folder : folders) {
    if (!name.starts_with('/') && is_source(folder + "/" + name)) return read_file(folder + "/" + name);
  }
  return is_source(name) ? read_file(name) : "";
}

}  // namespace

Excerpts source_excerpts(const model::Trace& trace) {
  std::set<std::string> folders;
  for (const model::Command& command : trace.job.commands) add_build_folders(command.program, folders);
  std::map<std::string, std::set<std::uint32_t>> wanted;
  for (const model::Step& step : trace.steps) wanted[step.site.file].insert(step.site.line);
  wanted.erase("");

  Excerpts excerpts;
  for (const auto& [file, numbers] : wanted) {
    const std::string text = source_text(file, folders);
    const std::vector<std::string_view> lines = lines_of(text);
    for (const std::uint32_t centre : numbers) {
      const std::size_t last = std::min(std::size_t{centre} + lines_around, lines.size());
      for (std::uint32_t number = std::max(centre, lines_around + 1) - lines_around; number <= last;
           ++number) {
        excerpts[file][number] =
            boost::replace_all_copy(std::string(lines[number - 1].substr(0, most_line_bytes)), "\t", "    ");
      }
    }
  }
  return excerpts;
}

}  // namespace shmcheck::traces
