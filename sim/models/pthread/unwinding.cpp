// Leaving a thread in the middle of its routine, with its destructors and clean-up handlers.
//
// As in glibc, a handler in C is a `setjmp` that is jumped back to, and anything else is a landing pad for
// the program's own unwinder. That shows each frame to `stop_unwinding` first, which keeps the two kinds in
// order.
#include <pthread.h>
#include <unwind.h>

#include <algorithm>

#include "shmcheck/sim/api/heap.hpp"
#include "shmcheck/sim/api/locals.hpp"
#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/arch/landing_pads.hpp"
#include "shmcheck/sim/models/libc/libc.hpp"
#include "shmcheck/sim/models/pthread/cancellation.hpp"
#include "shmcheck/sim/models/pthread/lifecycle.hpp"
#include "shmcheck/sim/models/pthread/parts.hpp"

namespace shmcheck::sim {
namespace {

/// glibc's `__pthread_unwind_buf_t`, which it declares only for C.
struct CleanUpHandler {
  __jmp_buf registers;
  int saves_mask;
  CleanUpHandler* outer;
  std::uint64_t result;

  std::uint64_t stack_pointer() const {
    return libc::stack_pointer_in(*reinterpret_cast<const __jmp_buf_tag*>(this));
  }
};

ThreadLocal<CleanUpHandler*> innermost_handler;

void push_handler(CleanUpHandler* handler) {
  handler->outer = std::exchange(innermost_handler.get(), handler);
}
void pop_handler(const CleanUpHandler* handler) { innermost_handler.get() = handler->outer; }

/// 0 if the program has none of that name.
std::uint64_t function_named(std::string_view name) {
  const std::vector<ElfFile::Symbol>& functions = this_image().program().functions;
  const auto found = std::ranges::find(functions, name, &ElfFile::Symbol::name);
  return found == functions.end() ? 0 : this_image().bias() + found->range.begin;
}

/// Whether a frame up to the thread's routine has a landing pad. True too if the frame chain is broken.
bool frames_may_clean_up() {
  const Image& image = this_image();
  const Program& program = image.program();
  std::uint64_t return_address = caller_registers().rip;
  std::uint64_t lowest = caller_registers().rsp;
  for (std::uint64_t frame = caller_registers().rbp;;) {
    const std::uint64_t call = return_address - 1 - image.bias();
    if (call >= program.cxx_library().end()) return false;
    if (!program.code.contains(call) || landing_pad(program.file, call) != 0) return true;
    if (frame < lowest || frame > own_stack_top() - 16 || frame % 8 != 0) return true;
    const auto* words = reinterpret_cast<const std::uint64_t*>(frame);
    lowest = frame + 16;
    frame = words[0];
    return_address = words[1];
  }
}

[[noreturn]] void run_handler_or_end(std::uint64_t result) {
  CleanUpHandler* const handler = innermost_handler.get();
  if (handler == nullptr) end_routine(result);
  pop_handler(handler);
  handler->result = result;
  replace_call(address_of_import("longjmp"), {layout::address(handler), 1});
}

_Unwind_Reason_Code stop_unwinding(int /*version*/, int actions, std::uint64_t /*kind*/, void* /*exception*/,
                                   std::uint64_t context, std::uint64_t result) {
  const CleanUpHandler* const handler = innermost_handler.get();
  if ((actions & _UA_END_OF_STACK) != 0 ||
      (handler != nullptr &&
       call_program(layout::pointer(function_named("_Unwind_GetCFA")), context) >= handler->stack_pointer()))
    run_handler_or_end(result);
  return _URC_NO_REASON;
}

}  // namespace

void leave_thread(std::uint64_t result) {
  if (is_in_callback())
    unsupported("leaving a thread from a signal's handler, or a callback of the C library,");
  end_cancellation();
  const std::uint64_t unwinder = frames_may_clean_up() ? function_named("_Unwind_ForcedUnwind") : 0;
  if (unwinder == 0) run_handler_or_end(result);
  // A `catch (...)` that does not throw it on destroys the exception, and glibc then aborts.
  auto* exception = static_cast<_Unwind_Exception*>(heap_allocate(sizeof(_Unwind_Exception)));
  exception->exception_cleanup = reinterpret_cast<_Unwind_Exception_Cleanup_Fn>(address_of_import("abort"));
  replace_call(unwinder,
               {layout::address(exception), address_of_import("__shmcheck_stop_unwinding"), result});
}

void add_unwinding_imports(Imports& imports) {
  imports.model("__pthread_register_cancel", push_handler);
  imports.model("__pthread_unregister_cancel", pop_handler);
  imports.model("__pthread_unwind_next",
                [](const CleanUpHandler* handler) { leave_thread(handler->result); });
  imports.model("__shmcheck_stop_unwinding", stop_unwinding);
}

}  // namespace shmcheck::sim
