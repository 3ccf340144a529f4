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
// library's original instruction, and from there to the user's line.
//
// A dead register may hold what the simulator left there, which differs between runs and so must not decide
// whether a loop is waiting. Therefore the saved registers are wiped afterwards, and meanwhile lie beside a
// count that makes the stack differ from every earlier one. There is no symbol of a function, so the analysis
// of waiting loops takes that count to be live.
asm(R"(
  .pushsection .shmcheck.library.data, "aw", @progbits
  .p2align 3
.Lhooks_called:
  .quad 0
  .popsection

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
  incq .Lhooks_called(%rip)
  push .Lhooks_called(%rip)
  sub $256, %rsp
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups %xmm\number, 16 * \number(%rsp)
  .endr
  # A compare-exchange has two more arguments: the orders acq_rel and acquire.
  mov $4, %ecx
  mov $2, %r8d
  cmp $1, %rdx
  je 3f
  call *48(%rbp)
  jmp 4f
3:
  # The instruction reads the bytes that it writes. The engine tells that from the code after a hook's call.
  call *48(%rbp)
  mov %rsp, %rcx
  orb $0, (%rcx)
4:
  mov %rax, 88(%rbp)
  lea 88(%rbp), %rax
  mov %rax, 80(%rbp)

  .set .Lslot, 0
  .irp register, rcx, r8, r9, r10, r11
  .set .Lslot, .Lslot - 8
  mov .Lslot(%rbp), %\register
  .endr
  pxor %xmm0, %xmm0
  .irp number, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movups 16 * \number(%rsp), %xmm\number
  .endr
  .irp number, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
  movups %xmm0, 16 * \number(%rsp)
  .endr
  movups (%rsp), %xmm0
  movq $0, (%rsp)
  movq $0, 8(%rsp)
  leave
  pop %rax
  .cfi_restore_state

2:
  mov (%rsp), %rax
  add $127, %al
  sahf
  .set .Lslot, 40
  .irp register, rdx, rsi, rdi
  mov .Lslot(%rsp), %\register
  movq $0, .Lslot(%rsp)
  .set .Lslot, .Lslot + 8
  .endr
  mov 8(%rsp), %rax
  movq $0, (%rsp)
  movq $0, 8(%rsp)
  lea 16(%rsp), %rsp
  .cfi_adjust_cfa_offset -16
  ret $40
  .cfi_endproc
  .popsection
)");
