// Calls a hook for an instruction of the compiled C++ library, and keeps the registers and flags. The loader
// writes the callers (sim/arch/hook_calls.cpp), which set rdi, rsi and rdx and leave this on the stack:
//
//   176  the red zone of the library's function
//    64  room for the x87 state
//    56  room for the hook's result
//    48  room for the address that an atomic instruction is then to work on
//    24  the function's rdx, rsi and rdi
//    16  the hook
//     8  the address in the file of the instruction's second byte
//     0  the return address
//
// It is part of the program for the sake of its call frame information, which leads from a hook to the
// library's original instruction, and from there to the user's line. It has no symbol of a function, so the
// analysis of waiting loops takes all that it saves to be live.
asm(R"(
  .pushsection .shmcheck.library.hook, "ax", @progbits
  .globl __shmcheck_library_hook
  .hidden __shmcheck_library_hook
__shmcheck_library_hook:
  .cfi_startproc
  .cfi_def_cfa %rsp, 304
  .cfi_offset %rip, -296
  mov %rdi, 48(%rsp)
  push %rax
  lahf
  seto %al
  push %rax
  .cfi_adjust_cfa_offset 16

  # Constants cannot race, and the library's own variables are its own business.
  lea __shmcheck_library_data_end(%rip), %rax
  cmp %rax, %rdi
  lea __ehdr_start(%rip), %rax
  jae 1f
  cmp %rax, %rdi
  jae 2f

1:
  add %rax, 24(%rsp)
  # A frame as the compiler makes them, so that a call's context has the instruction in it.
  .cfi_remember_state
  push 24(%rsp)
  push %rbp
  mov %rsp, %rbp
  .cfi_def_cfa %rbp, 336
  .cfi_offset %rbp, -336
  .irp register, rcx, r8, r9, r10, r11
  push %\register
  .endr
  sub $256, %rsp
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups %xmm\number, 16 * \number(%rsp)
  .endr
  # A compare-exchange has two more arguments: the orders acq_rel and acquire.
  mov $4, %ecx
  mov $2, %r8d
  call *48(%rbp)
  mov %rax, 88(%rbp)
  lea 88(%rbp), %rax
  mov %rax, 80(%rbp)
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups 16 * \number(%rsp), %xmm\number
  .endr
  add $256, %rsp
  .irp register, r11, r10, r9, r8, rcx, rbp, rax
  pop %\register
  .endr
  .cfi_restore_state

2:
  pop %rax
  add $127, %al
  sahf
  pop %rax
  .cfi_adjust_cfa_offset -16
  mov 24(%rsp), %rdx
  mov 32(%rsp), %rsi
  mov 40(%rsp), %rdi
  ret $40
  .cfi_endproc
  .popsection

  # The linker warns if the library's variables start with one that has no content in the file.
  .pushsection .shmcheck.library.data, "aw", @progbits
  .byte 0
  .popsection
)");
