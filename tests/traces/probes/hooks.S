/* The instrumentation's hooks. Each hands its caller's registers, an address and a size to `on_access`. */
.macro hook name, size
  .globl \name
\name:
  mov $\size, %esi
  jmp report
.endm

.macro ignore name
  .globl \name
\name:
  ret
.endm

  .text
.irp size, 1, 2, 4, 8, 16
  hook __tsan_read\size, \size
  hook __tsan_write\size, \size
  hook __tsan_unaligned_read\size, \size
  hook __tsan_unaligned_write\size, \size
.endr
.irp operation, load, store, fetch_add, compare_exchange_strong, compare_exchange_val
  hook __tsan_atomic32_\operation, 4
.endr
.irp name, init, func_entry, func_exit, vptr_read, vptr_update, read_range, write_range, atomic64_load, atomic_thread_fence
  ignore __tsan_\name
.endr
.irp name, memset, memcpy, memmove
  .globl __tsan_\name
__tsan_\name:
  jmp \name@PLT
.endr

/* void touch(const void* address, size_t size) stands for a call such as memset. */
  .globl touch
touch:
report:
  lea 8(%rsp), %rax
  push (%rsp)
  push %rax
  push %r15
  push %r14
  push %r13
  push %r12
  push %rbp
  push %rbx
  mov %rsp, %rdx
  push %rax
  mov on_access@GOTPCREL(%rip), %rax
  call *(%rax)
  add $72, %rsp
  xor %eax, %eax
  ret

  .bss
  .globl on_access
  .type on_access, @object
  .size on_access, 8
on_access:
  .zero 8

  .section .note.GNU-stack, "", @progbits
