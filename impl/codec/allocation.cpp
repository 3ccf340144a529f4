// The codec's only `catch`. It is not in the header, which must also compile with -fno-exceptions.
#include "shmcheck/impl/codec/allocation.hpp"

#include <new>

namespace shmcheck::codec::detail {

bool call_catching_bad_alloc(void (*function)(const void*), const void* argument) {
  try {
    function(argument);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace shmcheck::codec::detail
