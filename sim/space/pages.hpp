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

  /// Adds pages up to the address `end`. Large areas grow as they are used, since `ulimit -v` counts
  /// untouched pages too.
  void reach(std::uint64_t end) {
    if (end > end_) grow(end);
  }

 private:
  void grow(std::uint64_t end);
  void map_up_to(std::uint64_t end);

  std::uint64_t begin_;
  std::uint64_t end_;
  int protection_;
};

/// Fills private memory with the `byte` that it held when it was mapped. A large range is handed back to the
/// host, so untouched pages cost nothing.
void refill_private(std::uint64_t address, std::uint64_t bytes, int byte);
inline void zero_private(std::uint64_t address, std::uint64_t bytes) { refill_private(address, bytes, 0); }

}  // namespace shmcheck::sim
