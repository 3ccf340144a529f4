// Whole files in and out. Uses stdio because streams do not promise to keep errno.
#include "shmcheck/traces/files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(const char* action, const std::string& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), action + printable(path));
}

}  // namespace

std::string read_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail("cannot read ", path);
  std::string content;
  std::array<char, 16'384> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    content.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail("cannot read ", path);
  return content;
}

void write_file(const std::string& path, std::string_view content) {
  const File file(std::fopen(path.c_str(), "wbe"));
  if (!file || std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
      std::fflush(file.get()) != 0) {
    fail("cannot write ", path);
  }
}

}  // namespace shmcheck::traces
