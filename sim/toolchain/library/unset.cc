// The program's side of the search for uninitialised memory (docs/memory.md): it fills locals with a pattern,
// and tells the simulator when a loaded value looks like that. The plugin makes GCC do both in line, and
// calls the rest of this. Clang calls `__fentry__` and the callbacks of its coverage sanitizer.
asm(R"(
  .set unset_byte, 0xc1

  .macro begin_function name
  .globl \name
  .hidden \name
  .type \name, @function
\name:
  .cfi_startproc
  .endm

  .macro end_function name
  .cfi_endproc
  .size \name, . - \name
  .endm

  # The simulator takes whatever is loaded from this for unset.
  .pushsection .rodata.__shmcheck_unset, "a", @progbits
  .p2align 4
  .globl __shmcheck_unset_pattern
  .hidden __shmcheck_unset_pattern
  .type __shmcheck_unset_pattern, @object
__shmcheck_unset_pattern:
  .fill 80, 1, unset_byte
  .size __shmcheck_unset_pattern, . - __shmcheck_unset_pattern
  .set .Laggregate, __shmcheck_unset_pattern + 16
  .popsection

  .pushsection .text.__shmcheck_unset, "ax", @progbits

  # Takes an address and a size.
  begin_function __shmcheck_fill_unset
  mov .Laggregate(%rip), %rax
  mov %rsi, %rcx
  shr $3, %rcx
  rep stosq
  mov %esi, %ecx
  and $7, %ecx
  rep stosb
  ret
  end_function __shmcheck_fill_unset

  # Keeps every register but the flags, so that a check needs none. It passes on the caller's rip, rsp and rbp.
  begin_function __shmcheck_looks_unset
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  push %\register
  .endr
  # The hook leaves the upper halves of the vector registers alone.
  sub $512, %rsp
  and $-16, %rsp
  fxsave (%rsp)
  emms
  mov 8(%rbp), %rdi
  lea 16(%rbp), %rsi
  mov (%rbp), %rdx
  call __shmcheck_suspect@PLT
  fxrstor (%rsp)
  lea -72(%rbp), %rsp
  .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
  pop %\register
  .endr
  .cfi_def_cfa %rsp, 8
  ret
  end_function __shmcheck_looks_unset

  .popsection

  .pushsection .text.__shmcheck_unset_for_clang, "ax", @progbits

  # The simulator knows a check by this jump: see sim/arch/unset_checks.hpp.
  .macro call_if_equal
  .byte 0x3e, 0x75, 5
  call __shmcheck_looks_unset
  .endm

  begin_function __sanitizer_cov_load1
  cmpb $unset_byte, (%rdi)
  call_if_equal
  ret
  end_function __sanitizer_cov_load1

  begin_function __sanitizer_cov_load2
  cmpw $unset_byte * 0x101, (%rdi)
  call_if_equal
  ret
  end_function __sanitizer_cov_load2

  begin_function __sanitizer_cov_load4
  mov (%rdi), %eax
  shr $8, %eax
  cmp $unset_byte * 0x10101, %eax
  call_if_equal
  ret
  end_function __sanitizer_cov_load4

  # A wide load may be a small struct, so each word of four bytes counts.
  .macro check_words bytes, offsets:vararg
  begin_function __sanitizer_cov_load\bytes
  .irp offset, \offsets
  cmpl $unset_byte * 0x1010101, \offset(%rdi)
  call_if_equal
  .endr
  ret
  end_function __sanitizer_cov_load\bytes
  .endm

  check_words 8, 0, 4
  check_words 16, 0, 4, 8, 12

  # The loader sends each call of this to the least of the following routines that covers the caller's frame.
  begin_function __fentry__
  ret
  end_function __fentry__

  # The frame will end at the caller's return address, just above the routine's own.
  .macro fill_frame bytes
  begin_function __shmcheck_fill_frame_\bytes
  movaps .Laggregate(%rip), %xmm15
  .if \bytes <= 256
  .set .Loffset, -\bytes
  .rept \bytes / 16
  movups %xmm15, .Loffset(%rsp)
  .set .Loffset, .Loffset + 16
  .endr
  .else
  # Downwards, so that an overflow meets the guard page.
  xor %r11d, %r11d
1:
  .irp offset, -16, -32, -48, -64
  movups %xmm15, \offset(%rsp, %r11)
  .endr
  sub $64, %r11
  cmp $-\bytes, %r11
  jg 1b
  .endif
  ret
  end_function __shmcheck_fill_frame_\bytes
  .endm

  .irp bytes, 16, 32, 48, 64, 80, 96, 128, 160, 192, 256, 384
  fill_frame \bytes
  .endr
  .altmacro
  .set .Lbytes, 512
  .rept 13
  fill_frame %.Lbytes
  fill_frame %(.Lbytes / 4 * 5)
  fill_frame %(.Lbytes / 2 * 3)
  .set .Lbytes, .Lbytes * 2
  .endr
  .noaltmacro
  .popsection
)");
