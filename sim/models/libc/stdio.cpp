// The functions of <stdio.h> that open, position, read and write streams without a format.
#include <fcntl.h>

#include <algorithm>
#include <optional>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/stream.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;

int status(bool succeeded) { return succeeded ? 0 : EOF; }

/// The flags of `open` for a mode such as `w+`; with `errno` set if there are none.
std::optional<int> open_flags(const char* mode_string, std::string_view operation) {
  const std::string_view mode = read_string(mode_string, operation);
  const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
  if (has(',')) unsupported(text("{} with the mode \"{}\"", operation, mode));
  int flags = has('+') ? O_RDWR : O_WRONLY;
  if (mode.starts_with('r')) {
    if (!has('+')) flags = O_RDONLY;
  } else if (mode.starts_with('w')) {
    flags |= O_CREAT | O_TRUNC;
  } else if (mode.starts_with('a')) {
    flags |= O_CREAT | O_APPEND;
  } else {
    errno = EINVAL;
    return std::nullopt;
  }
  return flags | (has('x') ? O_EXCL : 0) | (has('e') ? O_CLOEXEC : 0);
}

/// Opens `stream` on the descriptor, allocating a stream if it is null.
Stream* attach(Stream* stream, int descriptor, int flags) {
  if ((flags & O_APPEND) != 0 && (flags & O_ACCMODE) == O_WRONLY && !is_captured_output(descriptor)) {
    seek_descriptor(descriptor, 0, SEEK_END);
  }
  if (stream == nullptr) stream = static_cast<Stream*>(heap_allocate(sizeof(Stream)));
  stream->open(descriptor, flags & O_ACCMODE, Buffering::Full);
  return stream;
}

Stream* open_path(const char* path, const char* mode, Stream* reused) {
  const std::optional<int> flags = open_flags(mode, "fopen");
  const int descriptor = flags ? open_file(path, *flags, 0666) : -1;
  return flags && descriptor >= 0 ? attach(reused, descriptor, *flags) : nullptr;
}

Stream* open_descriptor(int descriptor, const char* mode) {
  const std::optional<int> flags = open_flags(mode, "fdopen");
  if (!flags) return nullptr;
  const int error = errno;
  if (!is_captured_output(descriptor) && seek_descriptor(descriptor, 0, SEEK_CUR) < 0 && errno == EBADF)
    return nullptr;
  errno = error;
  return attach(nullptr, descriptor, *flags);
}

/// Runs `action` on the stream, with its lock.
template <class Action>
auto with(Stream* pointer, std::string_view operation, Action action) {
  Stream& stream = Stream::checked(pointer, operation);
  return stream.locked([&] { return action(stream); });
}

/// As `with`, but a captured stream is not locked, so that printing does not order threads.
template <class Action>
int with_unless_captured(Stream* pointer, std::string_view operation, Action action) {
  return Stream::checked(pointer, operation).is_captured() ? action(*pointer)
                                                           : with(pointer, operation, action);
}

Stream* reopen(const char* path, const char* mode, Stream* pointer) {
  if (path == nullptr) unsupported("freopen without a path");
  return with(pointer, "freopen", [&](Stream& stream) {
    const int descriptor = stream.descriptor();
    stream.close();
    Stream* opened = open_path(path, mode, &stream);
    if (opened != nullptr && descriptor >= 0 && stream.descriptor() != descriptor)
      unsupported("freopen while a lower descriptor is free");
    return opened;
  });
}

int flush(Stream* pointer) {
  return status(pointer == nullptr ? Stream::flush_all(false) : Stream::checked(pointer, "fflush").flush());
}

/// The program's own buffer is not used.
int set_buffer(Stream* pointer, char* /*buffer*/, int mode) {
  if (mode != _IOFBF && mode != _IOLBF && mode != _IONBF) return EOF;
  const Buffering buffered = mode == _IOFBF ? Buffering::Full : Buffering::Line;
  return with_unless_captured(pointer, "setvbuf", [&](Stream& stream) {
    return status(stream.set_buffering(mode == _IONBF ? Buffering::None : buffered));
  });
}

int put_character(int character, Stream* pointer) {
  const auto byte = static_cast<char>(character);
  return Stream::checked(pointer, "fputc").write({&byte, 1}) == 1 ? static_cast<unsigned char>(byte) : EOF;
}

int put_text(const char* string, Stream* pointer) {
  const std::string_view content = read_string(string, "fputs");
  return Stream::checked(pointer, "fputs").write(content) == content.size() ? 1 : EOF;
}

int put_line(const char* string) {
  const std::string_view line = read_string(string, "puts");
  return with_unless_captured(&Stream::standard_output("puts"), "puts", [&](Stream& stream) {
    return stream.write(line) == line.size() && stream.write("\n") == 1 ? static_cast<int>(line.size() + 1)
                                                                        : EOF;
  });
}

size_t write_items(const char* items, size_t size, size_t count, Stream* pointer) {
  if (size * count == 0) return 0;
  check_read(items, size * count, "fwrite");
  return Stream::checked(pointer, "fwrite").write({items, size * count}) / size;
}

int get_character(Stream* pointer) {
  return with(pointer, "fgetc", [](Stream& stream) {
    const std::string_view input = stream.peek();
    if (input.empty()) return EOF;
    stream.skip(1);
    return int{static_cast<unsigned char>(input[0])};
  });
}

int unget_character(int character, Stream* pointer) {
  return with(pointer, "ungetc", [&](Stream& stream) {
    return character != EOF && stream.push_back(static_cast<char>(character))
               ? static_cast<unsigned char>(character)
               : EOF;
  });
}

/// Hands pieces of input to `take(offset, piece)`, up to `limit` bytes or through `delimiter`.
template <class Take>
size_t read_pieces(Stream& stream, size_t limit, std::optional<char> delimiter, Take take) {
  size_t done = 0;
  while (done < limit) {
    std::string_view piece = stream.peek().substr(0, limit - done);
    const size_t found = delimiter ? piece.find(*delimiter) : std::string_view::npos;
    if (found != std::string_view::npos) piece = piece.substr(0, found + 1);
    if (piece.empty() || !take(done, piece)) break;
    stream.skip(piece.size());
    done += piece.size();
    if (found != std::string_view::npos) break;
  }
  return done;
}

size_t read_into(char* buffer, size_t limit, std::optional<char> delimiter, Stream* pointer,
                 std::string_view operation) {
  return with(pointer, operation, [&](Stream& stream) {
    return read_pieces(stream, limit, delimiter, [&](size_t offset, std::string_view piece) {
      put_bytes(buffer + offset, piece.data(), piece.size(), operation);
      return true;
    });
  });
}

size_t read_items(char* items, size_t size, size_t count, Stream* pointer) {
  return size == 0 ? 0 : read_into(items, size * count, std::nullopt, pointer, "fread") / size;
}

char* get_line(char* buffer, int room, Stream* pointer) {
  if (room <= 0) return nullptr;
  const size_t length = read_into(buffer, room - 1, '\n', pointer, "fgets");
  if (length == 0 && room > 1) return nullptr;
  write_object(buffer + length, '\0', "fgets");
  return buffer;
}

ssize_t get_delimited(char** line, size_t* room, int delimiter, Stream* pointer) {
  if (line == nullptr || room == nullptr) return fail_with(EINVAL);
  bool has_room = true;
  const auto take = [&](size_t offset, std::string_view piece) {
    const size_t needed = offset + piece.size() + 1;
    if (read_object(line, "getline") == nullptr || read_object(room, "getline") < needed) {
      auto* grown = static_cast<char*>(reallocate(*line, 2 * needed, "getline"));
      has_room = grown != nullptr;
      if (!has_room) return false;
      write_object(line, grown, "getline");
      write_object(room, 2 * needed, "getline");
    }
    put_string(*line + offset, piece, "getline");
    return true;
  };
  const size_t length = with(pointer, "getline", [&](Stream& stream) {
    return stream.failed() ? 0 : read_pieces(stream, SIZE_MAX, static_cast<char>(delimiter), take);
  });
  return has_room && length != 0 ? static_cast<ssize_t>(length) : -1;
}

int seek(Stream* pointer, off_t offset, int whence) {
  return with(pointer, "fseek", [&](Stream& stream) { return status(stream.seek(offset, whence)); });
}

off_t tell(Stream* pointer) {
  return with(pointer, "ftell", [](Stream& stream) { return stream.position(); });
}

void clear_indicators(Stream* pointer) {
  with_unless_captured(pointer, "clearerr", [](Stream& stream) {
    stream.clear_indicators();
    return 0;
  });
}

int descriptor_of(Stream* pointer) {
  const int descriptor = Stream::checked(pointer, "fileno").descriptor();
  return descriptor >= 0 ? descriptor : fail_with(EBADF);
}

void add_control_imports(Imports& imports) {
  imports.model({"fopen", "fopen64"},
                [](const char* path, const char* mode) { return open_path(path, mode, nullptr); });
  imports.model({"freopen", "freopen64"}, reopen);
  imports.model({"tmpfile", "tmpfile64"}, [] {
    const int descriptor = open_temporary_file();
    return descriptor < 0 ? nullptr : attach(nullptr, descriptor, O_RDWR);
  });
  imports.model("fdopen", open_descriptor);
  imports.model("fclose", [](Stream* pointer) {
    return with(pointer, "fclose", [](Stream& stream) { return status(stream.close()); });
  });
  imports.model({"fflush", "fflush_unlocked"}, flush);
  imports.model("setvbuf", set_buffer);
  imports.model({"setbuf", "setbuffer"}, [](Stream* pointer, char* buffer) {
    set_buffer(pointer, buffer, buffer != nullptr ? _IOFBF : _IONBF);
  });
  imports.model("setlinebuf", [](Stream* pointer) { set_buffer(pointer, nullptr, _IOLBF); });
  imports.model({"fileno", "fileno_unlocked"}, descriptor_of);
  imports.model({"fseek", "fseeko", "fseeko64"}, seek);
  imports.model({"ftell", "ftello", "ftello64"}, tell);
  imports.model("rewind", [](Stream* pointer) {
    seek(pointer, 0, SEEK_SET);
    clear_indicators(pointer);
  });
  imports.model({"clearerr", "clearerr_unlocked"}, clear_indicators);
  imports.model({"feof", "feof_unlocked"}, [](Stream* pointer) {
    return with_unless_captured(pointer, "feof", [](Stream& stream) { return stream.at_end() ? 1 : 0; });
  });
  imports.model({"ferror", "ferror_unlocked"}, [](Stream* pointer) {
    return with_unless_captured(pointer, "ferror", [](Stream& stream) { return stream.failed() ? 1 : 0; });
  });
  imports.model("flockfile", [](Stream* pointer) { Stream::checked(pointer, "flockfile").lock(); });
  imports.model("ftrylockfile", [](Stream* pointer) {
    return Stream::checked(pointer, "ftrylockfile").lock(false) ? 0 : EBUSY;
  });
  imports.model("funlockfile", [](Stream* pointer) { Stream::checked(pointer, "funlockfile").unlock(); });
}

void add_transfer_imports(Imports& imports) {
  imports.model({"fputc", "putc", "fputc_unlocked", "putc_unlocked", "_IO_putc"}, put_character);
  imports.model({"putchar", "putchar_unlocked"},
                [](int character) { return put_character(character, &Stream::standard_output("putchar")); });
  imports.model("__overflow",
                [](Stream* pointer, int character) { return put_character(character, pointer); });
  imports.model({"fputs", "fputs_unlocked"}, put_text);
  imports.model("puts", put_line);
  imports.model({"fwrite", "fwrite_unlocked"}, write_items);
  imports.model({"fgetc", "getc", "fgetc_unlocked", "getc_unlocked", "_IO_getc", "__uflow"}, get_character);
  imports.model({"getchar", "getchar_unlocked"},
                [] { return get_character(&Stream::standard_input("getchar")); });
  imports.model("ungetc", unget_character);
  imports.model({"fread", "fread_unlocked"}, read_items);
  imports.model("__fread_chk", [](char* items, size_t /*room*/, size_t size, size_t count, Stream* pointer) {
    return read_items(items, size, count, pointer);
  });
  imports.model({"fgets", "fgets_unlocked"}, get_line);
  imports.model("__fgets_chk", [](char* buffer, size_t /*real_room*/, int room, Stream* pointer) {
    return get_line(buffer, room, pointer);
  });
  imports.model({"getdelim", "__getdelim"}, get_delimited);
  imports.model("getline", [](char** line, size_t* room, Stream* pointer) {
    return get_delimited(line, room, '\n', pointer);
  });
}

}  // namespace

void add_stdio_imports(Imports& imports) {
  add_control_imports(imports);
  add_transfer_imports(imports);
}

}  // namespace shmcheck::sim::libc
