/* Ways in which a program goes wrong by itself. None may take the checker down. */
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <sys/syscall.h>

#include "scenarios.h"

struct shared {
  int zero, *pointer;
  void (*function)(int*);
};

static int global;
static void harmless(int* word) { *word = 0; }

static int recurse(int depth) {
  volatile char frame[200] = {0};
  return depth == INT_MAX ? 0 : recurse(depth + 1) + frame[depth % 200];
}

SCENARIO(null_write) { *s->pointer = 1; }
SCENARIO(null_call) { s->function(&s->zero); }
SCENARIO(null_string) { s->zero = (int)strlen((char*)s->pointer); }
SCENARIO(wild_write) { *(int*)(0x7f0000001000 + s->zero) = 1; }
SCENARIO(wild_read) { s->zero = *(int*)(0x7f0000001000 + s->zero); }
/* An optimiser drops a write to what it knows to be a constant. */
static char* volatile constant = "text";
SCENARIO(constant_write) { constant[s->zero] = 1; }
SCENARIO(division) { s->zero = (rank + 7) / s->zero; }
SCENARIO(deep_stack) { s->zero = recurse(0); }
SCENARIO(huge_frame) { memset(__builtin_alloca((1 << 28) + s->zero), 1, 8); }
SCENARIO(past_mapping) { ((char*)s)[4096 + s->zero] = 1; }

SCENARIO(after_unmap) {
  munmap(s, sizeof *s);
  s->zero = 1;
}

SCENARIO(after_free) {
  s->pointer = malloc(sizeof(int));
  free(s->pointer);
  *s->pointer = 1;
}

SCENARIO(double_free) {
  s->pointer = malloc(sizeof(int));
  free(s->pointer);
  free(s->pointer);
}

SCENARIO(past_block) {
  s->pointer = malloc(3 * sizeof(int));
  s->pointer[3] = 1;
}

SCENARIO(peers_global) {
  if (rank == 0) s->pointer = &global;
  PMI_Barrier();
  if (rank == 1) *s->pointer = 1;
}

SCENARIO(peers_function) {
  if (rank == 0) s->function = harmless;
  PMI_Barrier();
  if (rank == 1) s->function(&s->zero);
}

SCENARIO(aborts) { abort(); }
/* The loader writes such a table, so the file has it among the data. */
static int* const constant_pointers[] = {&global, NULL};
SCENARIO(relocated_constant_write) { *(int* volatile*)&constant_pointers[1] = &global; }

SCENARIO(traps) { __builtin_trap(); }
SCENARIO(exits_badly) { exit(rank); }
SCENARIO(exits_well) { exit(0); }
SCENARIO(signals_itself) { raise(SIGTERM); }

SCENARIO(loops_silently) {
  for (;;) continue;
}

SCENARIO(loops_on_private_memory) {
  for (;;) global += (int)strlen(getenv("PMI_RANK"));
}

SCENARIO(sleeps_for_ever) {
  for (;;) sleep(1);
}

SCENARIO(pauses) { pause(); }
SCENARIO(loads_library) { dlopen("libz.so", RTLD_NOW); }
SCENARIO(raw_call) { syscall(SYS_inotify_init); }

SCENARIO(large_and_untouched) {
  char* memory = mmap(NULL, 1UL << 33, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  char* block = calloc(1, 1UL << 32);
  assert(memory[1UL << 32]++ == 0 && block[1UL << 31]++ == 0);
}

SCENARIOS(ENTRY(null_write), ENTRY(null_call), ENTRY(null_string), ENTRY(wild_write), ENTRY(wild_read),
          ENTRY(constant_write), ENTRY(relocated_constant_write), ENTRY(division), ENTRY(deep_stack),
          ENTRY(huge_frame), ENTRY(past_mapping), ENTRY(after_unmap), ENTRY(after_free), ENTRY(double_free),
          ENTRY(past_block), ENTRY(peers_global), ENTRY(peers_function), ENTRY(aborts), ENTRY(traps),
          ENTRY(exits_badly), ENTRY(exits_well), ENTRY(signals_itself), ENTRY(loops_silently),
          ENTRY(loops_on_private_memory), ENTRY(sleeps_for_ever), ENTRY(pauses), ENTRY(loads_library),
          ENTRY(raw_call), ENTRY(large_and_untouched))
