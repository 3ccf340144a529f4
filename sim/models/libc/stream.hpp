// What a program's `FILE*` points to: a descriptor, a buffer and a lock.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string_view>

#include "shmcheck/sim/api/threads.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"

namespace shmcheck::sim::libc {

enum class Buffering : std::uint8_t { Full, Line, None };

/// Lives in the program's memory, and starts as zeros. Members need the lock unless they say otherwise.
class Stream {
 public:
  /// Ends the execution with a finding unless the program's `pointer` is an open stream.
  static Stream& checked(Stream* pointer, std::string_view operation);
  /// The streams that the program's `stdin`, `stdout` and `stderr` point to.
  static Stream& standard_input(std::string_view operation);
  static Stream& standard_output(std::string_view operation);
  static Stream& standard_error(std::string_view operation);
  /// As `fflush(NULL)`. At exit it passes over streams that other threads hold.
  static bool flush_all(bool at_exit);

  /// `access` is `O_RDONLY`, `O_WRONLY` or `O_RDWR`.
  void open(int descriptor, int access, Buffering buffering);
  bool close();

  // These need no lock.
  int descriptor() const { return descriptor_; }
  /// Output to such a stream bypasses buffer and lock, so that it orders nothing.
  bool is_captured() const { return writable_ && is_captured_output(descriptor_); }
  /// Returns how much was taken. `text` can be anywhere; it is not checked.
  std::size_t write(std::string_view text);
  bool flush();

  /// As `flockfile`, or without `wait` as `ftrylockfile`.
  bool lock(bool wait = true);
  void unlock();

  /// Runs `action` with the lock, which a process without threads need not take.
  template <class Action>
  auto locked(Action action) {
    const bool shared = process_is_threaded();
    if (shared) lock();
    const auto result = action();
    if (shared) unlock();
    return result;
  }

  /// The unread input, after trying to make it at least `wanted` bytes, which is far less than a buffer.
  std::string_view peek(std::size_t wanted = 1);
  void skip(std::size_t count);
  bool push_back(char byte);

  bool seek(off_t offset, int whence);
  off_t position();
  bool set_buffering(Buffering buffering);

  bool at_end() const { return (flags_ & _IO_EOF_SEEN) != 0; }
  bool failed() const { return (flags_ & _IO_ERR_SEEN) != 0; }
  void clear_indicators() { flags_ = 0; }

 private:
  void make_buffer();
  bool begin_writing();
  void join_written_streams();
  std::size_t write_locked(std::string_view text);
  void append(std::string_view text);
  bool drain();
  void give_back_input();

  // glibc's inline functions read these two members. Null pointers make them call `__uflow` and `__overflow`.
  int flags_;
  [[maybe_unused]] std::array<char*, 6> glibc_pointers_;

  std::uint32_t mark_;
  int descriptor_;
  bool readable_;
  bool writable_;
  Buffering buffering_;
  /// Whether the bytes from `start_` to `end_` are output, not input.
  bool writing_;
  bool listed_;
  std::uint32_t lock_word_;
  /// One more than the number of the thread that has the lock.
  std::uint32_t holder_;
  std::uint32_t lock_depth_;
  char* buffer_;
  std::size_t start_;
  std::size_t end_;
  Stream* next_written_;
};

/// Writes all of `text`, which can be anywhere, unless an error stops it. Returns how much was written.
std::size_t write_text(int descriptor, std::string_view text);

}  // namespace shmcheck::sim::libc
