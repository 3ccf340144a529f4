// Fibers on Boost.Fiber. Switches go straight between contexts: Boost's ready queue costs four times as much.
#include "shmcheck/sim/run/core/fibers.hpp"

#include <boost/fiber/context.hpp>
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/protected_fixedsize_stack.hpp>
#include <cerrno>
#include <utility>

#include "shmcheck/sim/arch/gate.hpp"
#include "shmcheck/sim/space/host_limits.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

using boost::fibers::context;

namespace {

void resume_context(void* place) { static_cast<context*>(place)->resume(); }

}  // namespace

struct Fibers::Fiber {
  /// The body of the Boost fiber. It returns once `frames` is set back to `own_frames`.
  void run(std::size_t number) {
    constexpr std::uint64_t own_bytes = layout::kib;
    constexpr std::uint64_t aside_bytes = 64 * layout::kib;
    place = context::active();
    aside = layout::round_up(layout::address(__builtin_frame_address(0)) - own_bytes, 16) -
            layout::colour(static_cast<ThreadId>(number));
    frames_top = aside - aside_bytes - own_bytes;
    const auto wait_for_first_turn = [](void* fiber) {
      auto& self = *static_cast<Fiber*>(fiber);
      self.own_frames = self.frames;
      self.place->suspend();
    };
    shmcheck_call_aside(&frames, aside, wait_for_first_turn, this);
  }

  /// The stack pointer of the thread, while it is suspended.
  std::uint64_t frames = 0;
  std::uint64_t frames_top = 0;
  std::uint64_t aside = 0;
  context* place = nullptr;
  std::uint64_t own_frames = 0;
  boost::fibers::fiber handle;
};

struct Fibers::Caller {
  context* place = context::active();
};

Fibers::Fibers(void (*entry)()) : entry_(entry), caller_(std::make_unique<Caller>()) {}

Fibers::~Fibers() {
  for (const std::unique_ptr<Fiber>& fiber : fibers_) {
    if (!fiber) continue;
    fiber->frames = fiber->own_frames;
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
    try {
      made.handle = boost::fibers::fiber(boost::fibers::launch::dispatch, std::allocator_arg,
                                         boost::fibers::protected_fixedsize_stack(stack_bytes),
                                         [&made, fiber] { made.run(fiber); });
    } catch (const std::bad_alloc&) {
      exit_for_lack_of_memory(ENOMEM);
    }
  }
  Fiber& restarted = *fibers_[fiber];
  restarted.frames = restarted.frames_top - sizeof(AsideFrame) - sizeof(std::uint64_t);
  layout::pointer<AsideFrame>(restarted.frames)->returns_to = entry_;
}

void Fibers::resume(std::size_t fiber) {
  Fiber& next = *fibers_[fiber];
  Fiber* self = std::exchange(active_, &next);
  if (self == nullptr) return next.place->resume();
  shmcheck_call_aside(&self->frames, self->aside, resume_context, next.place);
}

void Fibers::resume_caller() {
  Fiber& self = *std::exchange(active_, nullptr);
  shmcheck_call_aside(&self.frames, self.aside, resume_context, caller_->place);
}

void Fibers::call_aside(void (*function)(void*), void* argument) {
  shmcheck_call_aside(&active_->frames, active_->aside, function, argument);
}

void Fibers::save(std::size_t fiber, UndoLog& log) {
  Fiber& saved = *fibers_[fiber];
  log.save(saved.frames);
  log.save_bytes(layout::pointer(saved.frames), saved.frames_top - saved.frames);
}

}  // namespace shmcheck::sim
