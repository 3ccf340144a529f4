// Streams buffer and lock as glibc's do, so that other processes see output no sooner than on Linux.
#include "shmcheck/sim/models/libc/stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;

constexpr size_t buffer_bytes = 4096;
constexpr size_t push_back_bytes = 16;
constexpr std::uint32_t open_mark = 0x46494c45;
constexpr std::uint32_t closed_mark = open_mark + 1;

ProcessLocal<std::array<Stream, 3>> standard_streams;
ProcessLocal<Stream*> input_variable;
ProcessLocal<Stream*> output_variable;
ProcessLocal<Stream*> error_variable;
/// The head of a list of the streams that have ever buffered output. Streams are never freed.
ProcessLocal<Stream*> written_streams;

Target written_streams_word() { return {&written_streams.get(), sizeof(void*)}; }

size_t write_fully(int descriptor, const char* program_bytes, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = write_descriptor(descriptor, program_bytes + done, size - done);
    if (count < 0) break;
    done += count;
  }
  return done;
}

}  // namespace

size_t write_text(int descriptor, std::string_view text) {
  if (is_captured_output(descriptor)) {
    // Counts as an access, so that a loop that only prints meets the watchdog, which cannot stop a model.
    check_read(text.data(), 0, "write");
    write_captured(descriptor, text);
    return text.size();
  }
  if (text.empty()) return 0;
  auto* copy = static_cast<char*>(heap_allocate(text.size()));
  text.copy(copy, text.size());
  const size_t written = write_fully(descriptor, copy, text.size());
  heap_free(copy, "write");
  return written;
}

Stream& Stream::checked(Stream* pointer, std::string_view operation) {
  const bool whole = readable_bytes(pointer, sizeof(Stream), operation) == sizeof(Stream);
  if (whole && pointer->mark_ == open_mark) return *pointer;
  const bool closed = whole && pointer->mark_ == closed_mark;
  end_with_finding(
      model::BugKind::BadAccess,
      text("{} on {}", operation, closed ? "a stream that was closed" : "something that is no stream"));
}

Stream& Stream::standard_input(std::string_view operation) {
  return checked(input_variable.get(), operation);
}
Stream& Stream::standard_output(std::string_view operation) {
  return checked(output_variable.get(), operation);
}
Stream& Stream::standard_error(std::string_view operation) {
  return checked(error_variable.get(), operation);
}

bool Stream::flush_all(bool at_exit) {
  const bool shared = process_is_threaded();
  Stream* stream = written_streams.get();
  if (shared) {
    begin_call("fflush", Visibility::Observes);
    describe("(NULL)");
    stream = reinterpret_cast<Stream*>(load(written_streams_word(), Order::Acquire));
  }
  bool flushed = true;
  for (; stream != nullptr; stream = stream->next_written_) {
    if (shared && !stream->lock(!at_exit)) continue;
    flushed &= stream->drain();
    if (shared) stream->unlock();
  }
  return flushed;
}

void Stream::open(int descriptor, int access, Buffering buffering) {
  static_assert(offsetof(Stream, mark_) == offsetof(FILE, _IO_buf_base));
  flags_ = 0;
  mark_ = open_mark;
  descriptor_ = descriptor;
  readable_ = access != O_WRONLY;
  writable_ = access != O_RDONLY;
  buffering_ = buffering;
}

bool Stream::close() {
  const bool flushed = drain();
  const bool closed = close_descriptor(descriptor_) == 0;
  start_ = end_ = 0;
  readable_ = writable_ = false;
  descriptor_ = -1;
  // The standard streams outlive `fclose`; calls on them fail.
  const auto& standard = standard_streams.get();
  if (std::none_of(standard.begin(), standard.end(), [&](const Stream& one) { return &one == this; }))
    mark_ = closed_mark;
  return flushed && closed;
}

bool Stream::lock(bool wait) {
  if (holder_ != thread_key() + 1) {
    begin_call(wait ? "flockfile" : "ftrylockfile", Visibility::Observes,
               {reinterpret_cast<std::uintptr_t>(this)});
    const auto attempt = [&] {
      return update({&lock_word_, sizeof lock_word_}, Order::Acquire,
                    [](Value held) { return held == 0 ? std::optional<Value>(1) : std::nullopt; }) == 0;
    };
    describe("(stream of descriptor {})", descriptor_);
    if (wait) {
      await(attempt);
    } else if (!attempt()) {
      return false;
    }
    holder_ = thread_key() + 1;
  }
  ++lock_depth_;
  return true;
}

void Stream::unlock() {
  if (holder_ != thread_key() + 1) unsupported("funlockfile of a stream that the thread has not locked");
  if (--lock_depth_ != 0) return;
  holder_ = 0;
  begin_call("funlockfile", Visibility::Observes, {reinterpret_cast<std::uintptr_t>(this)});
  describe("(stream of descriptor {})", descriptor_);
  store({&lock_word_, sizeof lock_word_}, 0, Order::Release);
}

void Stream::make_buffer() {
  if (buffer_ == nullptr) buffer_ = static_cast<char*>(heap_allocate(buffer_bytes + push_back_bytes));
}

void Stream::join_written_streams() {
  listed_ = true;
  if (!process_is_threaded()) {
    next_written_ = written_streams.get();
    write_object(&written_streams.get(), this, "fwrite");
    return;
  }
  begin_call("fwrite", Visibility::Observes);
  describe("(first output to the stream of descriptor {})", descriptor_);
  update(written_streams_word(), Order::AcquireRelease, [&](Value head) {
    next_written_ = reinterpret_cast<Stream*>(head);
    return std::optional<Value>(reinterpret_cast<std::uintptr_t>(this));
  });
}

bool Stream::begin_writing() {
  if (!writable_) {
    flags_ |= _IO_ERR_SEEN;
    errno = EBADF;
    return false;
  }
  if (writing_) return true;
  give_back_input();
  start_ = end_ = 0;
  writing_ = true;
  return true;
}

size_t Stream::write(std::string_view text) {
  if (is_captured()) return write_text(descriptor_, text);
  return text.empty() ? 0 : locked([&] { return write_locked(text); });
}

void Stream::append(std::string_view text) {
  if (text.empty()) return;
  make_buffer();
  if (!listed_) join_written_streams();
  end_ += text.copy(buffer_ + end_, text.size());
  note_private_change();
}

size_t Stream::write_locked(std::string_view text) {
  if (!begin_writing()) return 0;
  size_t done = 0;
  const auto write_directly = [&](size_t count) {
    const size_t written = write_text(descriptor_, text.substr(done, count));
    done += written;
    if (written != count) flags_ |= _IO_ERR_SEEN;
    return written == count;
  };
  if (buffering_ == Buffering::None) {
    write_directly(text.size());
    return done;
  }
  if (text.size() > buffer_bytes - end_) {
    if (end_ != 0) done = buffer_bytes - end_;
    append(text.substr(0, done));
    if (!drain()) return 0;
    if (!write_directly((text.size() - done) / buffer_bytes * buffer_bytes)) return done;
  }
  const size_t lines_end = buffering_ == Buffering::Line ? text.rfind('\n') + 1 : 0;
  if (lines_end > done) {
    append(text.substr(done, lines_end - done));
    if (!drain()) return done;
    done = lines_end;
  }
  append(text.substr(done));
  return text.size();
}

bool Stream::drain() {
  if (!writing_) return true;
  const size_t size = std::exchange(end_, 0);
  if (write_fully(descriptor_, buffer_, size) == size) return true;
  flags_ |= _IO_ERR_SEEN;
  return false;
}

/// Moves the descriptor back over what was read ahead. A pipe cannot move, and keeps its input.
void Stream::give_back_input() {
  if (writing_ || start_ == end_) return;
  const int error = errno;
  if (seek_descriptor(descriptor_, -static_cast<off_t>(end_ - start_), SEEK_CUR) >= 0) start_ = end_ = 0;
  errno = error;
}

bool Stream::flush() {
  return is_captured() || locked([&] {
           give_back_input();
           return drain();
         });
}

std::string_view Stream::peek(size_t wanted) {
  if (!readable_) {
    flags_ |= _IO_ERR_SEEN;
    errno = EBADF;
    return {};
  }
  if (!drain()) return {};
  writing_ = false;
  make_buffer();
  while (end_ - start_ < wanted && !at_end()) {
    std::memmove(buffer_, buffer_ + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    const size_t size =
        (buffering_ == Buffering::None ? std::min(wanted, buffer_bytes) : buffer_bytes) - end_;
    const ssize_t count = read_descriptor(descriptor_, buffer_ + end_, size);
    if (count <= 0) {
      flags_ |= count == 0 ? _IO_EOF_SEEN : _IO_ERR_SEEN;
      break;
    }
    end_ += count;
  }
  return {buffer_ + start_, end_ - start_};
}

void Stream::skip(size_t count) {
  start_ += count;
  if (count != 0) note_private_change();
}

bool Stream::push_back(char byte) {
  if (!readable_ || !drain()) return false;
  writing_ = false;
  make_buffer();
  if (start_ == 0) {
    if (end_ == buffer_bytes + push_back_bytes) return false;
    std::memmove(buffer_ + 1, buffer_, end_++);
    start_ = 1;
  }
  buffer_[--start_] = byte;
  flags_ &= ~_IO_EOF_SEEN;
  note_private_change();
  return true;
}

bool Stream::seek(off_t offset, int whence) {
  if (!drain()) return false;
  if (whence == SEEK_CUR) offset -= static_cast<off_t>(end_ - start_);
  if (seek_descriptor(descriptor_, offset, whence) < 0) return false;
  start_ = end_ = 0;
  flags_ &= ~_IO_EOF_SEEN;
  return true;
}

off_t Stream::position() {
  const off_t offset = seek_descriptor(descriptor_, 0, SEEK_CUR);
  const auto buffered = static_cast<off_t>(end_ - start_);
  if (offset < 0) return -1;
  return writing_ ? offset + buffered : offset - buffered;
}

bool Stream::set_buffering(Buffering buffering) {
  buffering_ = buffering;
  return drain();
}

void start_streams() {
  auto& [input, output, error] = standard_streams.get();
  input.open(STDIN_FILENO, O_RDONLY, Buffering::Full);
  output.open(STDOUT_FILENO, O_WRONLY, Buffering::Full);
  error.open(STDERR_FILENO, O_WRONLY, Buffering::None);
  input_variable.get() = &input;
  output_variable.get() = &output;
  error_variable.get() = &error;
}

void add_stream_imports(Imports& imports) {
  imports.datum("stdin", input_variable);
  imports.datum("stdout", output_variable);
  imports.datum("stderr", error_variable);
}

}  // namespace shmcheck::sim::libc

void shmcheck::sim::flush_streams() { libc::Stream::flush_all(true); }
