// What the machine code does between the hook of a write and the next call.
#pragma once

#include <cstdint>

namespace shmcheck::sim {

struct StoreCode {
  /// The return address of a call that comes before the store, as the read hook of a struct copy does; or 0.
  std::uint64_t next_call = 0;
  /// The store's bytes are read first, with no hook of their own, as for a bit-field.
  bool reads_first = false;
};

/// `code` is the return address of a hook. Unless the store `is_to_stack`, writes to the frame are not it.
StoreCode read_store_code(std::uint64_t code, bool is_to_stack);

}  // namespace shmcheck::sim
