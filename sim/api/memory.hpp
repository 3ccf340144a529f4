// Plain accesses to the program's memory. Each is checked for validity and for races before it is made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace shmcheck::sim {

/// A model calls these before it reads or writes through a pointer that the program gave it.
/// `operation` is what the trace calls the access, such as `memcpy`. A size of 0 is always fine.
void check_read(const void* address, std::size_t size, std::string_view operation);
void check_write(void* address, std::size_t size, std::string_view operation);

/// How many bytes from `address` on, at most `limit`, can be read without a fault; at least one, or
/// the execution ends with a bad access. It is no access, so a search can find its end first and
/// then `check_read` exactly the bytes that it needed.
std::size_t readable_bytes(const void* address, std::size_t limit, std::string_view operation);

/// Checks and returns a C string, of which no more than `limit` bytes are read.
std::string_view read_string(const char* string, std::string_view operation, std::size_t limit = SIZE_MAX);

template <class T>
T read_object(const T* object, std::string_view operation) {
  check_read(object, sizeof(T), operation);
  return *object;
}

template <class T>
void write_object(T* object, const T& value, std::string_view operation) {
  check_write(object, sizeof(T), operation);
  *object = value;
}

/// How many bytes from `address` on, at most `limit`, are one kind of readable memory. If none, `problem`
/// says why. It is no access, and ends nothing.
struct Extent {
  std::uint64_t bytes;
  std::string_view problem;
};
Extent readable_extent(std::uint64_t address, std::uint64_t limit);

/// False for the host's memory, such as `errno` and the C library's constants.
bool is_simulated(const void* address);
/// Whether only the calling thread can reach it. Such memory needs no events.
bool is_private(const void* address);

/// Equal for two addresses, of whatever processes, just if they are the same byte of memory.
/// It differs between executions: look things up by it, but never put it in a cell.
std::uint64_t byte_identity(const volatile void* address);

/// The same for the calling process's address itself, whatever is mapped there.
std::uint64_t address_identity(const volatile void* address);

}  // namespace shmcheck::sim
