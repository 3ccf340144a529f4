/* One function per kind of access that must reach the simulator. Tests read the calls that each makes. */
#include <stdatomic.h>
#include <string.h>

struct record {
  long words[40];
};

void copy_struct(struct record* to, const struct record* from) { *to = *from; }
void small_memcpy(char* to, const char* from) { memcpy(to, from, 8); }
void builtin_memcpy(char* to, const char* from) { __builtin_memcpy(to, from, 8); }
void builtin_memset(char* to) { __builtin_memset(to, 0, 8); }
int builtin_memcmp(const char* left, const char* right) { return __builtin_memcmp(left, right, 4) == 0; }
void increment(int* word) { ++*word; }
void volatile_copy(volatile int* to, const volatile int* from) { *to = *from; }
void release_store(atomic_int* word) { atomic_store_explicit(word, 1, memory_order_release); }
int sync_add(volatile int* word) { return __sync_fetch_and_add(word, 1); }
int sync_swap(void** word) { return __sync_bool_compare_and_swap(word, NULL, word); }
int sync_lock(int* word) { return __sync_lock_test_and_set(word, 1); }

void vector_loop(int* restrict to, const int* restrict from) {
  for (int index = 0; index < 8; index++) to[index] = from[index] + 1;
}

/* A built-in is still a constant where the language needs one. */
unsigned long length = __builtin_strlen("four");
