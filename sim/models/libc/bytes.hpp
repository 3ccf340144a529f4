// Checked copies, fills and searches in the program's memory, which touch just the bytes they need.
#pragma once

#include <cstddef>
#include <string_view>

#include "shmcheck/sim/api/memory.hpp"

namespace shmcheck::sim::libc {

/// Writes bytes that need no check themselves into the program's memory. The two may overlap.
void put_bytes(void* target, const void* source, std::size_t size, std::string_view operation);

/// Writes `string` and a terminator; returns the terminator's address.
char* put_string(char* target, std::string_view string, std::string_view operation);

/// Writes as much of `string` as fits in `room` bytes together with a terminator.
void put_truncated(char* target, std::size_t room, std::string_view string, std::string_view operation);

void fill_bytes(void* target, int byte, std::size_t size, std::string_view operation);

/// The index of the first element that `stops`, or `limit`. It reads up to and including that element.
template <class Element, class Predicate>
std::size_t find_first(const Element* start, std::size_t limit, std::string_view operation, Predicate stops) {
  constexpr std::size_t stride_bytes = 256;
  std::size_t index = 0;
  std::size_t readable = 0;
  for (; index < limit; ++index) {
    while (readable < (index + 1) * sizeof(Element)) {
      readable += readable_bytes(reinterpret_cast<const char*>(start) + readable, stride_bytes, operation);
    }
    if (stops(start[index])) break;
  }
  const std::size_t bytes = (index < limit ? index + 1 : limit) * sizeof(Element);
  check_read(start, bytes, operation);
  check_set(start, bytes, operation);
  return index;
}

}  // namespace shmcheck::sim::libc
