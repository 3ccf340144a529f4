// The part of libpmix's binary interface that start-up needs. The library is loaded at run time, and its
// headers are not needed, so that one build of the runtime serves hosts with and without it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace shmcheck::pmi::pmix {

inline constexpr int success = 0;
inline constexpr std::uint32_t whole_job = UINT32_MAX - 1;
inline constexpr std::uint8_t global_scope = 3;

enum class Type : std::uint16_t { Flag = 1, Text = 3, Number = 14 };

struct Process {
  std::array<char, 256> job;
  std::uint32_t rank;
};

struct Value {
  Type type;
  union {
    bool flag;
    const char* text;
    std::uint32_t number;
    std::array<std::byte, 24> largest;
  };
};

struct Info {
  std::array<char, 512> key;
  std::uint32_t directives;
  Value value;
};
static_assert(sizeof(Process) == 260 && sizeof(Value) == 32 && sizeof(Info) == 552);

struct Functions {
  int (*init)(Process* self, const Info* options, std::size_t count);
  int (*finalize)(const Info* options, std::size_t count);
  int (*abort)(int status, const char* message, const Process* processes, std::size_t count);
  int (*put)(std::uint8_t scope, const char* key, const Value* value);
  int (*commit)();
  int (*fence)(const Process* processes, std::size_t process_count, const Info* options, std::size_t count);
  int (*get)(const Process* owner, const char* key, const Info* options, std::size_t count, Value** found);
};

}  // namespace shmcheck::pmi::pmix
