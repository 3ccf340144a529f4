// The fibers that threads run on. They live as long as the simulator, and start over for each execution.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace shmcheck::sim {

class Fibers {
 public:
  /// `entry` never returns.
  explicit Fibers(void (*entry)());
  ~Fibers();
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;

  /// Makes the fiber start at `entry` when it is next resumed. What it was doing is dropped
  /// without unwinding, as when a process is killed.
  void restart(std::size_t fiber);

  /// Both return when something resumes the caller.
  void resume(std::size_t fiber);
  void resume_caller();

  bool is_inside() const { return active_ != nullptr; }

 private:
  struct Fiber;
  struct Caller;

  void run(Fiber& fiber);
  void after_switch();

  void (*entry_)();
  std::unique_ptr<Caller> caller_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  Fiber* active_ = nullptr;
  bool ending_ = false;
};

}  // namespace shmcheck::sim
