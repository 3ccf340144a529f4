#include "shmcheck/sim/models/libc/bytes.hpp"

#include <cstring>

namespace shmcheck::sim::libc {

void put_bytes(void* target, const void* source, std::size_t size, std::string_view operation) {
  if (size != 0) copy_bytes(target, source, size, operation);
}

char* put_string(char* target, std::string_view string, std::string_view operation) {
  check_write(target, string.size() + 1, operation);
  std::memmove(target, string.data(), string.size());
  target[string.size()] = '\0';
  return target + string.size();
}

void put_truncated(char* target, std::size_t room, std::string_view string, std::string_view operation) {
  if (room != 0) put_string(target, string.substr(0, room - 1), operation);
}

void fill_bytes(void* target, int byte, std::size_t size, std::string_view operation) {
  if (size == 0) return;
  check_write(target, size, operation);
  std::memset(target, byte, size);
}

}  // namespace shmcheck::sim::libc
