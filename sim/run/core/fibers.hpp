// The fibers that threads run on. They live as long as the simulator, and start over for each execution.
//
// A fiber calls Boost only from the top of its stack, and has its thread's frames further down. So those
// frames are plain bytes, which can be dropped, or saved and put back.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "shmcheck/sim/base/undo_log.hpp"

namespace shmcheck::sim {

class Fibers {
 public:
  /// `entry` never returns.
  explicit Fibers(void (*entry)());
  ~Fibers();
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;

  /// Makes the fiber start at `entry` when next resumed. Its frames are dropped without unwinding.
  void restart(std::size_t fiber);

  /// Both return when something resumes the caller.
  void resume(std::size_t fiber);
  void resume_caller();

  /// Calls `function` on a side stack, with the active fiber's frames laid out as if it were suspended.
  void call_aside(void (*function)(void*), void* argument);
  /// Logs the fiber's frames. After an undo, resuming it returns from the call in which it is suspended here.
  void save(std::size_t fiber, UndoLog& log);

  bool is_inside() const { return active_ != nullptr; }

 private:
  struct Fiber;
  struct Caller;

  void (*entry_)();
  std::unique_ptr<Caller> caller_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  Fiber* active_ = nullptr;
};

}  // namespace shmcheck::sim
