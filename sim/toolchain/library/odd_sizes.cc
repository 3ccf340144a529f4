// Clang's thread sanitizer hooks only loads and stores of 1, 2, 4, 8 or 16 bytes. Its address sanitizer
// announces every access, also `long double`, wide vectors and structs passed by value. These functions
// pass on those that the first one missed. They jump, so that a hook sees the user's return address.
asm(R"(
  .macro ignore name
  .globl \name
  .hidden \name
  .type \name, @function
\name:
  ret
  .size \name, . - \name
  .endm

  .macro pass_on name, hook, hooked_bytes
  .pushsection .text.\name, "ax", @progbits
  .globl \name
  .hidden \name
  .type \name, @function
\name:
  .cfi_startproc
  lea -1(%rsi), %rax
  test %rax, %rsi
  jnz \hook@PLT
  cmp $\hooked_bytes, %rsi
  ja \hook@PLT
  ret
  .cfi_endproc
  .size \name, . - \name
  .popsection
  .endm

  # A struct of 16 bytes is passed in memory once the registers are taken. A smaller read may be a
  # volatile one, which must not be announced again as a plain one.
  pass_on __tsan_read_or_write_loadN, __tsan_read_range, 8
  pass_on __tsan_read_or_write_storeN, __tsan_write_range, 16

  .pushsection .text.__asan_ignored, "ax", @progbits
  .cfi_startproc
  .irp bytes, 1, 2, 4, 8, 16
  ignore __tsan_read_or_write_load\bytes
  ignore __tsan_read_or_write_store\bytes
  ignore __sanitizer_cov_store\bytes
  .endr
  ignore __asan_handle_no_return
  # For code that notices the address sanitizer and talks to it.
  ignore __asan_poison_memory_region
  ignore __asan_unpoison_memory_region
  ignore __sanitizer_annotate_contiguous_container
  .cfi_endproc
  .popsection
)");
