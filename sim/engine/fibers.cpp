// Switches go straight from context to context: Boost's ready queue costs four times as much.
// A jump to a fiber's base stays on its own stack, which the fortified longjmp cannot know.
#undef _FORTIFY_SOURCE

#include "shmcheck/sim/engine/fibers.hpp"

#include <boost/fiber/context.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/protected_fixedsize_stack.hpp>
#include <csetjmp>

namespace shmcheck::sim {

using boost::fibers::context;

struct Fibers::Fiber {
  boost::fibers::fiber handle;
  context* place = nullptr;
  std::jmp_buf base{};
  bool starts_over = false;
};

struct Fibers::Caller {
  context* place = context::active();
};

Fibers::Fibers(void (*entry)()) : entry_(entry), caller_(std::make_unique<Caller>()) {}

Fibers::~Fibers() {
  ending_ = true;
  for (const std::unique_ptr<Fiber>& fiber : fibers_) {
    if (!fiber) continue;
    fiber->starts_over = true;
    active_ = fiber.get();
    caller_->place->schedule(fiber->place);
    fiber->handle.join();
  }
}

void Fibers::restart(std::size_t fiber) {
  if (fiber >= fibers_.size()) fibers_.resize(fiber + 1);
  if (!fibers_[fiber]) {
    // Only the engine runs on this stack; the program has its own.
    constexpr std::size_t stack_bytes = std::size_t{2} << 20;
    Fiber& made = *(fibers_[fiber] = std::make_unique<Fiber>());
    made.handle = boost::fibers::fiber(boost::fibers::launch::dispatch, std::allocator_arg,
                                       boost::fibers::protected_fixedsize_stack(stack_bytes),
                                       [this, &made] { run(made); });
  }
  fibers_[fiber]->starts_over = true;
}

void Fibers::run(Fiber& fiber) {
  fiber.place = context::active();
  fiber.place->suspend();
  _setjmp(fiber.base);
  fiber.starts_over = false;
  if (!ending_) entry_();
}

void Fibers::resume(std::size_t fiber) {
  active_ = fibers_[fiber].get();
  active_->place->resume();
  after_switch();
}

void Fibers::resume_caller() {
  active_ = nullptr;
  caller_->place->resume();
  after_switch();
}

void Fibers::after_switch() {
  if (active_ != nullptr && active_->starts_over) _longjmp(active_->base, 1);
}

}  // namespace shmcheck::sim
