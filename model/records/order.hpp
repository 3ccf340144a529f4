// Memory orders and the memory models that give them meaning.
#pragma once

#include <cstdint>

namespace shmcheck::model {

/// A C11 memory order. `consume` is treated as `Acquire`, as every compiler does.
enum class Order : std::uint8_t { Relaxed, Acquire, Release, AcquireRelease, SeqCst };

constexpr bool acquires(Order order) { return order != Order::Relaxed && order != Order::Release; }
constexpr bool releases(Order order) { return order != Order::Relaxed && order != Order::Acquire; }

/// `X86` is `Tso` in which plain accesses are atomic too, so that a race is no bug.
enum class MemoryModel : std::uint8_t { Rc11, Tso, Sc, X86 };

}  // namespace shmcheck::model
