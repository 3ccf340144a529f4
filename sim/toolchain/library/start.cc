// Where Linux starts a program that is run directly. It becomes `shmcheck start PROGRAM ARGS`.
//
// Nothing has been relocated and no library is loaded, so this is assembly. The link names the command in the
// program's DT_AUXILIARY entry, which means nothing to a program.
asm(R"(
  .pushsection .text.__shmcheck_start, "ax", @progbits
  .globl __shmcheck_start
  .hidden __shmcheck_start, __ehdr_start, _DYNAMIC
  .type __shmcheck_start, @function
__shmcheck_start:
  # The command's path is at DT_STRTAB + DT_AUXILIARY in the file.
  lea __ehdr_start(%rip), %rdi
  lea _DYNAMIC(%rip), %rax
1:
  cmpq $5, (%rax)
  je 2f
  cmpq $0x7ffffffd, (%rax)
  jne 3f
2:
  add 8(%rax), %rdi
3:
  add $16, %rax
  cmpq $0, (%rax)
  jne 1b

  # On the stack are argc, the arguments, the environment, and pairs of which AT_EXECFN is this program's path.
  pop %rax
  lea 8(%rsp, %rax, 8), %rdx
  mov %rdx, %rax
4:
  add $8, %rax
  cmpq $0, -8(%rax)
  jne 4b
5:
  add $16, %rax
  cmpq $31, -16(%rax)
  jne 5b
  mov -8(%rax), %rax
  mov %rax, (%rsp)
  lea 6f(%rip), %rax
  push %rax
  push %rdi
  mov %rsp, %rsi
  mov $59, %eax  # execve
  syscall

  mov $2, %edi
  lea 7f(%rip), %rsi
  mov $(8f - 7f), %edx
  mov $1, %eax  # write
  syscall
  mov $231, %eax  # exit_group, with 2 still in edi
  syscall
  .size __shmcheck_start, . - __shmcheck_start

  .section .rodata.__shmcheck_start, "a", @progbits
6:
  .asciz "start"
7:
  .ascii "shmcheck: the command that linked this program is gone: link it again, or use `shmcheck check`\n"
8:
  .popsection
)");
