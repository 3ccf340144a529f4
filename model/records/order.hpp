// Memory orders and the memory models that give them meaning.
#pragma once

#include <cstdint>

namespace shmcheck::model {

/// A C11 memory order. `consume` is treated as `Acquire`, as every compiler does.
enum class Order : std::uint8_t { Relaxed, Acquire, Release, AcquireRelease, SeqCst };

constexpr bool acquires(Order order) { return order != Order::Relaxed && order != Order::Release; }
constexpr bool releases(Order order) { return order != Order::Relaxed && order != Order::Acquire; }

enum class MemoryModel : std::uint8_t { Rc11, Tso, Sc };

}  // namespace shmcheck::model
