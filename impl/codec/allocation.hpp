// Turns the standard containers' `std::bad_alloc` into a value, since the runtime throws nothing.
#pragma once

namespace shmcheck::codec::detail {

bool call_catching_bad_alloc(void (*function)(const void*), const void* argument);

/// Runs `work`. False if it ran out of memory.
template <class Work>
[[nodiscard]] bool has_memory_for(const Work& work) {
  return call_catching_bad_alloc([](const void* erased) { (*static_cast<const Work*>(erased))(); }, &work);
}

}  // namespace shmcheck::codec::detail
