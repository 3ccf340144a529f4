// A process's environment. It lives in the program's memory, so unsafe use by threads is a data race.
#include <algorithm>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

ProcessLocal<char**> environment;

bool defines(const char* entry, std::string_view name, std::string_view operation) {
  const std::size_t matched = find_first(entry, name.size() + 1, operation, [&](const char& byte) {
    const auto index = static_cast<std::size_t>(&byte - entry);
    return byte != (index < name.size() ? name[index] : '=');
  });
  return matched > name.size();
}

std::span<char*> entries(std::string_view operation) {
  char** first = read_object(&environment.get(), operation);
  if (first == nullptr) return {};
  return {first, find_first(first, SIZE_MAX, operation, [](const char* entry) { return entry == nullptr; })};
}

char** find_entry(std::string_view name, std::string_view operation) {
  for (char*& entry : entries(operation)) {
    if (defines(entry, name, operation)) return &entry;
  }
  return nullptr;
}

bool is_valid_name(std::string_view name) {
  return !name.empty() && name.find('=') == std::string_view::npos;
}

int put_entry(std::string_view name, char* entry, std::string_view operation) {
  if (char** slot = find_entry(name, operation)) {
    write_object(slot, entry, operation);
    return 0;
  }
  const std::span<char*> old = entries(operation);
  auto** grown = static_cast<char**>(heap_allocate((old.size() + 2) * sizeof(char*)));
  *std::copy(old.begin(), old.end(), grown) = entry;
  write_object(&environment.get(), grown, operation);
  return 0;
}

int remove_entries(std::string_view name, std::string_view operation) {
  if (!is_valid_name(name)) return fail_with(EINVAL);
  while (char** slot = find_entry(name, operation)) {
    for (; *slot != nullptr; ++slot) write_object(slot, slot[1], operation);
  }
  return 0;
}

int set_variable(const char* name_string, const char* value_string, int overwrite) {
  if (name_string == nullptr) return fail_with(EINVAL);
  const std::string_view name = read_string(name_string, "setenv");
  if (!is_valid_name(name)) return fail_with(EINVAL);
  if (overwrite == 0 && find_entry(name, "setenv") != nullptr) return 0;
  const std::string_view value = read_string(value_string, "setenv");
  auto* entry = static_cast<char*>(allocate(name.size() + value.size() + 2, "setenv"));
  if (entry == nullptr) return -1;
  char* equals = std::copy(name.begin(), name.end(), entry);
  *equals = '=';
  std::copy(value.begin(), value.end(), equals + 1);
  return put_entry(name, entry, "setenv");
}

int put_variable(char* entry) {
  const std::string_view definition = read_string(entry, "putenv");
  const std::size_t equals = definition.find('=');
  if (equals == std::string_view::npos) return remove_entries(definition, "putenv");
  return put_entry(definition.substr(0, equals), entry, "putenv");
}

}  // namespace

char** start_environment(std::span<const std::string_view> entries) {
  std::size_t bytes = (entries.size() + 1) * sizeof(char*);
  for (const std::string_view entry : entries) bytes += entry.size() + 1;
  auto** slot = static_cast<char**>(heap_allocate(bytes));
  environment.get() = slot;
  auto* characters = reinterpret_cast<char*>(slot + entries.size() + 1);
  for (const std::string_view entry : entries) {
    *slot++ = characters;
    characters = std::copy(entry.begin(), entry.end(), characters) + 1;
  }
  return environment.get();
}

char** current_environment(std::string_view operation) { return read_object(&environment.get(), operation); }

char* find_variable(std::string_view name, std::string_view operation) {
  char** entry = name.empty() ? nullptr : find_entry(name, operation);
  return entry == nullptr ? nullptr : *entry + name.size() + 1;
}

void add_environment_imports(Imports& imports) {
  for (const char* name : {"environ", "_environ", "__environ"}) imports.datum(name, environment);
  imports.model({"getenv", "secure_getenv"}, [](const char* variable) {
    return find_variable(read_string(variable, "getenv"), "getenv");
  });
  imports.model("setenv", set_variable);
  imports.model("putenv", put_variable);
  imports.model("unsetenv", [](const char* name) {
    return name == nullptr ? fail_with(EINVAL) : remove_entries(read_string(name, "unsetenv"), "unsetenv");
  });
  imports.model("clearenv", [] {
    write_object<char**>(&environment.get(), nullptr, "clearenv");
    return 0;
  });
}

}  // namespace shmcheck::sim::libc
