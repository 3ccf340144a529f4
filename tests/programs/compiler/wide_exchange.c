/* cmpxchg16b in inline assembly, with each way of passing its registers that libraries use. */
#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

#include "../cases/job.h"
#include "../choose.h"

typedef union {
  _Alignas(16) uint64_t half[2];
  unsigned __int128 whole;
} pair;

struct shared {
  pair word;
  pair hint;
  long count;
};

static struct shared* s;

/* Each returns whether it has stored `next`. All but the first leave what they found in `seen`. */
typedef bool exchange(pair* word, pair* seen, pair next);

static bool by_moves(pair* word, pair* seen, pair next) {
  bool done;
  __asm__ volatile("movq (%[seen]), %%rax\n movq 8(%[seen]), %%rdx\n lock cmpxchg16b %[word]\n sete %[done]"
                   : [done] "=q"(done), [word] "+m"(*word)
                   : [seen] "r"(seen), "c"(next.half[1]), "b"(next.half[0])
                   : "rax", "rdx", "memory");
  return done;
}

static bool by_halves(pair* word, pair* seen, pair next) {
  char done;
  __asm__ volatile("lock; cmpxchg16b %1; setz %0"
                   : "=q"(done), "+m"(word->half[0]), "+m"(word->half[1]), "+d"(seen->half[1]),
                     "+a"(seen->half[0])
                   : "c"(next.half[1]), "b"(next.half[0]));
  return done;
}

static bool by_named_register(pair* word, pair* seen, pair next) {
  unsigned char done;
  __asm__ volatile("lock\n\tcmpxchg16b (%%rdi)\n\tsete %2"
                   : "=a"(seen->half[0]), "=d"(seen->half[1]), "=qm"(done)
                   : "D"(word), "0"(seen->half[0]), "1"(seen->half[1]), "b"(next.half[0]), "c"(next.half[1])
                   : "memory", "cc");
  return done;
}

static bool by_flag_and_register_pair(pair* word, pair* seen, pair next) {
  bool done;
  __asm__ volatile("lock cmpxchg16b (%2)"
                   : "=@ccz"(done), "+A"(seen->whole)
                   : "r"(word), "b"(next.half[0]), "c"(next.half[1])
                   : "memory");
  return done;
}

static pair load(pair* word) {
  pair seen;
  __asm__ volatile("mov %%rbx, %%rax; mov %%rcx, %%rdx; lock cmpxchg16b %1"
                   : "=&A"(seen.whole)
                   : "m"(*word)
                   : "memory");
  return seen;
}

static void values(void) {
  exchange* const forms[] = {by_moves, by_halves, by_named_register, by_flag_and_register_pair};
  for (uint64_t index = 0; index < 4; index++) {
    const pair now = load(&s->word), next = {{index + 1, ~index}};
    for (int wrong = 0; wrong < 2; wrong++) {
      pair seen = now;
      seen.half[wrong] ^= 1ULL << 40;
      assert(!forms[index](&s->word, &seen, next) && (index == 0 || seen.whole == now.whole));
    }
    pair seen = now;
    assert(forms[index](&s->word, &seen, next) && seen.whole == now.whole && s->word.whole == next.whole);
  }
}

static void spin_lock(void) {
  const pair open = {{0, 0}}, held = {{1, 2}};
  for (pair seen = open; !by_halves(&s->word, &seen, held);) seen = open;
  ++s->count;
  pair seen = held;
  assert(by_moves(&s->word, &seen, open));
}

/* A failure writes what it found, here to memory that both ranks use. */
static void shared_result(void) { by_halves(&s->word, &s->hint, (pair){{1, 2}}); }

static void lost_update(void) {
  pair seen = load(&s->word);
  assert(by_flag_and_register_pair(&s->word, &seen, (pair){{seen.half[0] + 1, 0}}));
}

int main(int argc, char** argv) {
  const struct job job = job_start();
  s = job_attach(job, sizeof *s);
  if (job.rank == 0) shm_unlink(job.segment);
  SCENARIO_OF(values);
  SCENARIO_OF(spin_lock);
  SCENARIO_OF(shared_result);
  SCENARIO_OF(lost_update);
  return 2;
}
