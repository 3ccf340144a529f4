// The host's memory behind the simulated address space.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

/// Zero-filled pages at a fixed address, for as long as this object lives.
class Pages {
 public:
  /// Throws `std::system_error` if the range is taken, as by another simulator in this process.
  Pages(std::uint64_t address, std::uint64_t bytes, int protection);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

 private:
  std::uint64_t address_;
  std::uint64_t bytes_;
};

/// Fills private memory with the `byte` that it held when it was mapped. A large range is handed back to the
/// host, so untouched pages cost nothing.
void refill_private(std::uint64_t address, std::uint64_t bytes, int byte);
inline void zero_private(std::uint64_t address, std::uint64_t bytes) { refill_private(address, bytes, 0); }

}  // namespace shmcheck::sim
