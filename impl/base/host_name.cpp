// Asks the system for the host's name.
#include "shmcheck/impl/base/host_name.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <unistd.h>
#endif

#include <array>

namespace shmcheck {

HostName host_name() {
  std::array<char, 65> name{};
#ifdef _WIN32
  DWORD room = name.size();
  const bool known = GetComputerNameA(name.data(), &room) != 0;
#else
  const bool known = gethostname(name.data(), name.size()) == 0;
#endif
  return HostName::of(known ? name.data() : "unknown host");
}

}  // namespace shmcheck
