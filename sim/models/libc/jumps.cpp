// `setjmp` and `longjmp`. They must run on the program's stack, which host functions do and models do not.
#include <bit>
#include <csetjmp>

#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

// The host's `sigsetjmp` saves the host's mask, so this one first puts the program's beside it. It cannot
// have a frame of its own, and so is not C++.
extern "C" int shmcheck_sigsetjmp(__jmp_buf_tag* buffer, int saves_mask);
asm(R"(
        .pushsection .text
        .type shmcheck_sigsetjmp, @function
shmcheck_sigsetjmp:
        pushq %rdi
        pushq %rsi
        pushq %rsi
        call shmcheck_keep_mask
        popq %rsi
        popq %rsi
        popq %rdi
        jmp __sigsetjmp@PLT
        .size shmcheck_sigsetjmp, . - shmcheck_sigsetjmp
        .popsection
)");

namespace shmcheck::sim::libc {
namespace {

/// glibc uses only the first words of a buffer's mask.
constexpr int word_of_program_mask = 15;

[[noreturn]] void jump_back(__jmp_buf_tag* buffer, int value) {
  if (buffer->__mask_was_saved != 0) set_signal_mask(buffer->__saved_mask.__val[word_of_program_mask]);
  leave_handlers_below(stack_pointer_in(*buffer));
  ::_longjmp(buffer, value);
}

}  // namespace

// glibc stores it mangled with the thread's pointer guard (sysdeps/unix/sysv/linux/x86_64/sysdep.h).
std::uint64_t stack_pointer_in(const __jmp_buf_tag& buffer) {
  constexpr int stack_pointer_word = 6;
  constexpr int rotation = 17;
  std::uint64_t guard = 0;
  asm("movq %%fs:0x30, %0" : "=r"(guard));
  return std::rotr(static_cast<std::uint64_t>(buffer.__jmpbuf[stack_pointer_word]), rotation) ^ guard;
}

extern "C" [[gnu::used]] void shmcheck_keep_mask(__jmp_buf_tag* buffer, int saves_mask) {
  if (saves_mask != 0) buffer->__saved_mask.__val[word_of_program_mask] = signal_mask();
}

void add_jump_imports(Imports& imports) {
  for (const char* name : {"setjmp", "_setjmp"}) imports.host(name, ::_setjmp);
  imports.host("__sigsetjmp", shmcheck_sigsetjmp);
  for (const char* name : {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"})
    imports.host(name, jump_back);
}

}  // namespace shmcheck::sim::libc
