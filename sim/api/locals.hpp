// Where models keep their state, so that it starts afresh in each execution and is part of each checkpoint.
// Define these at namespace scope.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <new>
#include <type_traits>
#include <utility>

namespace shmcheck::sim {

/// Memory that lasts until the execution ends. Destructors are never run.
std::pmr::memory_resource* arena();
/// The same, but what is given back is handed out again. It is for what each of very many calls needs.
std::pmr::memory_resource* pool();

/// For the engine only. Grows with each execution that does not start from a checkpoint, and is never 0.
inline constinit std::uint64_t execution_number = 1;
void forget_execution_locals();
/// Logs `number`, so that going back to a checkpoint restores it.
void save_execution_number(std::uint64_t& number);

template <class T, class... Arguments>
T& make(Arguments&&... arguments) {
  return *new (arena()->allocate(sizeof(T), alignof(T))) T{std::forward<Arguments>(arguments)...};
}

/// One `T` per execution, made in the arena on first use. Its containers must use `arena()` too.
template <class T>
class ExecutionLocal {
 public:
  bool is_made() const { return made_in_ == execution_number; }

  T& get() {
    if (made_in_ != execution_number) [[unlikely]] {
      value_ = &make<T>();
      save_execution_number(made_in_);
      made_in_ = execution_number;
    }
    return *value_;
  }

 private:
  T* value_ = nullptr;
  std::uint64_t made_in_ = 0;
};

enum class Scope : std::uint8_t { Process, Thread };

std::size_t reserve_local(Scope scope, std::size_t size, std::size_t alignment) noexcept;
std::size_t local_bytes(Scope scope);
/// For the engine only: where the running thread's locals are, indexed by `Scope`.
inline constinit std::array<std::byte*, 2> local_bases{};

/// One zero-filled `T` per process or thread, in memory that the program may be given pointers to.
/// `fork` copies it. Keep it small: it is cleared for each execution.
template <class T, Scope Owner>
class Local {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  T& get() const { return *reinterpret_cast<T*>(local_bases[static_cast<std::size_t>(Owner)] + offset_); }
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_ = reserve_local(Owner, sizeof(T), alignof(T));
};

template <class T>
using ProcessLocal = Local<T, Scope::Process>;
template <class T>
using ThreadLocal = Local<T, Scope::Thread>;

}  // namespace shmcheck::sim
