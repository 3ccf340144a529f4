// Where a program's functions are.
#include "shmcheck/sim/machine/function_ranges.hpp"

#include "shmcheck/sim/machine/elf_file.hpp"

namespace shmcheck::sim {

std::vector<AddressRange> function_ranges(const std::string& program_path) {
  const ElfFile file(program_path);
  std::vector<AddressRange> ranges;
  for (const ElfFile::Function& function : file.functions()) ranges.push_back(function.range);
  return ranges;
}

}  // namespace shmcheck::sim
