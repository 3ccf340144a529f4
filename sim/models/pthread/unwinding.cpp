// Cancellation and clean-up handlers, as far as a program can use them without a thread being unwound.
// `pthread_cancel` is not modelled, so the settings for it are only remembered.
#include <pthread.h>

#include <utility>

#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/arch/landing_pads.hpp"
#include "shmcheck/sim/models/pthread/objects.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

struct Cancellation {
  int state;
  int type;
  /// The number of clean-up handlers pushed by C code. Code with exceptions uses landing pads instead.
  std::uint32_t handlers;
};

static_assert(PTHREAD_CANCEL_ENABLE == 0 && PTHREAD_CANCEL_DEFERRED == 0);
ThreadLocal<Cancellation> cancellation;

template <int Cancellation::*Setting>
int exchange_setting(int value, int* old) {
  if (value != 0 && value != 1) return EINVAL;
  const int before = std::exchange(cancellation.get().*Setting, value);
  if (old != nullptr) write_object(old, before, "write of a cancellation setting");
  return 0;
}

void push_handler(void*) { ++cancellation.get().handlers; }
void pop_handler(void*) { --cancellation.get().handlers; }
void test_cancel() {}

/// Whether a frame up to the thread's routine has a landing pad. True too if the frame chain is broken.
bool frames_may_clean_up() {
  const Image& image = this_image();
  const Program& program = image.program();
  std::uint64_t return_address = caller_registers().rip;
  std::uint64_t lowest = caller_registers().rsp;
  for (std::uint64_t frame = caller_registers().rbp;;) {
    const std::uint64_t call = return_address - 1 - image.bias();
    if (call < program.code.begin || call >= program.code.end) return is_in_callback();
    if (landing_pad(program.file, call) != 0) return true;
    if (frame < lowest || frame > own_stack_top() - 16 || frame % 8 != 0) return true;
    const auto* words = reinterpret_cast<const std::uint64_t*>(frame);
    lowest = frame + 16;
    frame = words[0];
    return_address = words[1];
  }
}

}  // namespace

void require_nothing_to_unwind() {
  if (cancellation.get().handlers != 0 || frames_may_clean_up()) {
    unsupported("leaving a thread whose stack has destructors or clean-up handlers to run");
  }
}

void add_unwinding_imports(Imports& imports) {
  imports.model("pthread_setcancelstate", exchange_setting<&Cancellation::state>);
  imports.model("pthread_setcanceltype", exchange_setting<&Cancellation::type>);
  imports.model("pthread_testcancel", test_cancel);
  imports.model("__pthread_register_cancel", push_handler);
  imports.model("__pthread_unregister_cancel", pop_handler);
}

}  // namespace shmcheck::sim
