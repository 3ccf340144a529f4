/* Inline assembly, in the order that the test expects. */
int word;

void hidden(void) {
  __asm__ volatile(
      "lock xaddl %%eax, (%0); xchgl %%eax, (%0); mfence; lfence; sfence\n"
      "lock addl $0, (%%rsp); lock orq $0, -8(%%rsp); lock addl $1, (%%rsp); lock addl $0, (%0)\n"
      "movnti %%eax, (%0); movntdq %%xmm0, (%0); syscall; int $0x80\n"
      "rdtsc; rdtscp; rdrand %%eax; rdseed %%eax; rdpid %%rax; pause"
      :
      : "D"(&word)
      : "rax", "rcx", "rdx", "r11", "memory");
}

void harmless(void) {
  __asm__ volatile("cpuid; prefetchw (%0); xchg %%ax, %%ax; xchg %%ecx, %%edx; mov $0xf0aef00f, %%eax"
                   :
                   : "D"(&word)
                   : "rax", "rbx", "rcx", "rdx");
}

__attribute__((visibility("hidden"))) void discarded(void) {
  __asm__ volatile(".fill 9000, 1, 0x90; mfence");
}
