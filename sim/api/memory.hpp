// Plain accesses to the program's memory. Each is checked for validity and for races before it is made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "shmcheck/sim/base/unset_pattern.hpp"

namespace shmcheck::sim {

/// The program's own accesses. The address of the text tells them from the system calls of those names.
inline constexpr char own_read_text[] = "read";
inline constexpr char own_write_text[] = "write";
inline constexpr std::string_view own_read = own_read_text;
inline constexpr std::string_view own_write = own_write_text;

/// A model calls these before it reads or writes through a pointer that the program gave it.
/// `operation` is what the trace calls the access, such as `memcpy`. A size of 0 is always fine. The access
/// must follow before the model makes any event.
void check_read(const void* address, std::size_t size, std::string_view operation);
void check_write(void* address, std::size_t size, std::string_view operation);

/// How many bytes from `address` on, at most `limit`, are readable; if none, ends with a bad access. It is
/// not an access, so a model can scan for an end first and then `check_read` just the bytes that it needed.
std::size_t readable_bytes(const void* address, std::size_t limit, std::string_view operation);

/// Checks and returns a C string, of which no more than `limit` bytes are read.
std::string_view read_string(const char* string, std::string_view operation, std::size_t limit = SIZE_MAX);

// Reading uninitialised bytes is no fault, since a model may only copy them. After `check_read`, these say
// that the call depends on them.
void check_set(const void* address, std::size_t size, std::string_view operation);
/// For bytes that are compared up to their first difference. Two copies of one unset byte are equal.
void check_compared(const void* left, const void* right, std::size_t size, std::string_view operation);
/// The slow parts of `check_object_set`.
void check_suspect_word(const void* address, std::size_t size, std::string_view operation);
void check_suspect_object(const void* address, std::size_t size, std::string_view operation);

/// An object may have padding and unused members, so only one that is wholly unset is a fault. A word that is
/// partly so is followed, since an atomic's hook hands it to the program.
template <class T>
void check_object_set(const T* object, std::string_view operation) {
  if constexpr (requires { object->tv_sec; }) {
    check_set(object, sizeof(T), operation);
  } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, __uint128_t>) {
    if (looks_partly_unset(*object)) check_suspect_word(object, sizeof(T), operation);
  } else if (*reinterpret_cast<const unsigned char*>(object) == unset_byte) {
    check_suspect_object(object, sizeof(T), operation);
  }
}

/// For the program's own check, which has loaded something like the pattern with these registers.
void note_suspect_load(std::uint64_t rip, std::uint64_t rsp, std::uint64_t rbp);

/// A checked write of bytes that need no check themselves. Those that are unset stay so. The two may overlap.
void copy_bytes(void* target, const void* source, std::size_t size, std::string_view operation);

template <class T>
T read_object(const T* object, std::string_view operation) {
  check_read(object, sizeof(T), operation);
  check_object_set(object, operation);
  return *object;
}

template <class T>
void write_object(T* object, const T& value, std::string_view operation) {
  check_write(object, sizeof(T), operation);
  *object = value;
}

/// A run of readable bytes of one kind of memory, or why there is none. Asking reports no bad access.
struct Extent {
  std::uint64_t bytes;
  std::string_view problem;
};
Extent readable_extent(std::uint64_t address, std::uint64_t limit);

/// False for the host's memory, such as `errno` and the C library's constants.
bool is_simulated(const void* address);
/// Whether neither another thread nor a signal's handler can reach the address. Such memory needs no events.
bool is_private(const void* address);

/// Equal for two addresses, in any processes, iff they are the same byte of memory.
/// It differs between executions: look things up by it, but never put it in a cell.
std::uint64_t byte_identity(const volatile void* address);

/// Like `byte_identity`, but identifies the calling process's virtual address, whatever is mapped there.
std::uint64_t address_identity(const volatile void* address);

}  // namespace shmcheck::sim
