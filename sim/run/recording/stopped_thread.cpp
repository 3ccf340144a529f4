// The running thread as `model::Symbols` sees it, to find its line and the names of its variables.
#include <algorithm>

#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {

model::StoppedThread stopped_thread(const Thread& self) {
  const auto read = [](std::uint64_t address, std::span<std::byte> into) {
    if (!is_simulated_address(address) || find_region(address, into.size(), Use::Read).bytes != into.size())
      return false;
    std::copy_n(layout::pointer(address), into.size(), into.data());
    return true;
  };
  const std::uint64_t code = self.gate.registers.rip;
  const bool is_loaded = layout::is_in_a_slot(code) && layout::slot_of(code) < engine().thread_bound;
  const Image& image = *(is_loaded ? engine().thread(layout::slot_of(code)) : self).process->image;
  return {image.program().path, image.bias(), self.gate.registers, read};
}

}  // namespace shmcheck::sim
