#include "shmcheck/sim/models/kernel/futexes/object_calls.hpp"

#include <cstring>

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/memory.hpp"

namespace shmcheck::sim {

bool in_shared_memory(const void* address) { return byte_identity(address) != address_identity(address); }

void begin_call_on(const void* object, std::size_t size, std::string_view operation) {
  begin_call(operation, in_shared_memory(object) ? Visibility::Changes : Visibility::Observes,
             {reinterpret_cast<std::uintptr_t>(object)});
  describe_place(object, size);
  stay_in_user_mode();
}

std::string_view error_name(int error) { return error == 0 ? "0" : strerrorname_np(error); }

int conclude(int error) {
  describe("() = {}", error_name(error));
  return error;
}

}  // namespace shmcheck::sim
