/* Calls functions under the names that newer compilers and C libraries give them. */
#include <assert.h>
#include <pthread.h>
#include <stddef.h>

void* __tsan_memcpy(void*, const void*, size_t);
void* __tsan_memmove(void*, const void*, size_t);
void* __tsan_memset(void*, int, size_t);
long __isoc23_strtol(const char*, char**, int);
int __isoc23_sscanf(const char*, const char*, ...);

static char text[8];

static void* clear(void* unused) { return __tsan_memset(text, 0, sizeof text) == text ? NULL : unused; }

int main(int argc, char** argv) {
  pthread_t peer;
  pthread_create(&peer, NULL, clear, argv);
  if (argc == 1) pthread_join(peer, NULL);
  __tsan_memcpy(text, "12", 2);
  __tsan_memmove(text + 1, text, 2);
  int number = 0;
  assert(__isoc23_strtol(text, NULL, 10) == 112 && __isoc23_sscanf(text, "%d", &number) == 1 &&
         number == 112);
  if (argc != 1) pthread_join(peer, NULL);
}
