// Checked writes of many bytes, which a crash can interrupt.
#include "shmcheck/sim/libc/bytes.hpp"

#include <cstdint>
#include <cstring>

#include "shmcheck/sim/engine/calls.hpp"

namespace shmcheck::sim::libc {
namespace {

/// A process can be killed at each check of a write. Returns how much to write before a second check.
std::size_t first_part(std::size_t size) {
  constexpr std::size_t word_bytes = 8;
  if (size <= word_bytes || !fault_enabled(model::Fault::Crash)) return size;
  assume("a crash inside memcpy, memset and the like falls before the first byte or half-way");
  return (size / 2 + word_bytes - 1) / word_bytes * word_bytes;
}

}  // namespace

void put_bytes(void* target, const void* source, std::size_t size, std::string_view operation) {
  const auto put = [&](std::size_t from, std::size_t to) {
    if (from == to) return;
    check_write(static_cast<char*>(target) + from, to - from, operation);
    std::memmove(static_cast<char*>(target) + from, static_cast<const char*>(source) + from, to - from);
  };
  const std::size_t middle = first_part(size);
  const bool overwrites_source =
      reinterpret_cast<std::uintptr_t>(target) - reinterpret_cast<std::uintptr_t>(source) < size;
  if (overwrites_source) put(middle, size);
  put(0, middle);
  if (!overwrites_source) put(middle, size);
}

char* put_string(char* target, std::string_view string, std::string_view operation) {
  put_bytes(target, string.data(), string.size(), operation);
  write_object(target + string.size(), '\0', operation);
  return target + string.size();
}

void put_truncated(char* target, std::size_t room, std::string_view string, std::string_view operation) {
  if (room != 0) put_string(target, string.substr(0, room - 1), operation);
}

void fill_bytes(void* target, int byte, std::size_t size, std::string_view operation) {
  const auto fill = [&](std::size_t from, std::size_t to) {
    if (from == to) return;
    check_write(static_cast<char*>(target) + from, to - from, operation);
    std::memset(static_cast<char*>(target) + from, byte, to - from);
  };
  const std::size_t middle = first_part(size);
  fill(0, middle);
  fill(middle, size);
}

}  // namespace shmcheck::sim::libc
