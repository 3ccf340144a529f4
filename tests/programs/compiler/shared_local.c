/* A peer writes a local, which its owner uses in a way that the thread sanitizer gives no hook. */
#include <pthread.h>

struct wide {
  long first, rest[3];
};

static void* change(void* local) {
  ((struct wide*)local)->first = 1;
  return NULL;
}

__attribute__((noinline)) long take(struct wide copy) { return copy.first; }

int main(void) {
  struct wide shared = {0};
  pthread_t peer;
  pthread_create(&peer, NULL, change, &shared);
#if defined(ARGUMENT)
  const volatile long seen = take(shared);
#elif defined(OPERAND)
  __asm__ volatile("incq %0" : "+m"(shared.first));
#elif defined(BESIDE_FENCE)
  __asm__ volatile("incq (%0); lock; addl $0, (%%rsp)" : : "r"((unsigned long)&shared) : "memory");
#elif defined(STRING)
  unsigned long address = (unsigned long)&shared, count = 8;
  __asm__ volatile("rep stosb" : "+D"(address), "+c"(count) : "a"(0) : "memory");
#else
  short control = 0;
  __asm__ volatile("fnstcw %0" : "=m"(control));
  __asm__ goto("jmp %l0" : : : : joining);
joining:
#endif
  pthread_join(peer, NULL);
}
