/* The futex calls on two words. */
#include "common.h"

static atomic_int gate, second;

static long on_both(int operation, int wakes, long others, int last) {
  return syscall(SYS_futex, &gate, operation | FUTEX_PRIVATE_FLAG, wakes, others, &second, last);
}

static void* pass_gate(void* unused) {
  while (gate == 0) futex(&gate, FUTEX_WAIT_PRIVATE, 0, NULL, 0);
  return unused;
}

/* A waiter that has been moved is woken only on its new word. */
static void moves_waiters(void) {
  const pthread_t one = start(pass_gate, NULL), other = start(pass_gate, NULL);
  gate = 1;
  assert(FAILS_WITH(EAGAIN, on_both(FUTEX_CMP_REQUEUE, 1, INT_MAX, 0)));
  const long taken = on_both(FUTEX_CMP_REQUEUE, 1, INT_MAX, 1);
  const long woken = futex(is_wrong ? &gate : &second, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, 0);
  assert(is_wrong || woken == (taken == 2));
  finish(one), finish(other);
}

static void* wait_briefly(void* unused) {
  return futex(&gate, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){.tv_nsec = 1000000}, 0), unused;
}

static void keeps_deadline(void) {
  const pthread_t thread = start(wait_briefly, NULL);
  on_both(FUTEX_REQUEUE, 0, 1, 0);
  finish(thread);
  assert(futex(&second, FUTEX_WAKE_PRIVATE, 1, NULL, 0) == 0);
}

static void* pass_second(void* unused) {
  while (second == 0) futex(&second, FUTEX_WAIT_PRIVATE, 0, NULL, 0);
  return unused;
}

static void changes_and_wakes(void) {
  const pthread_t one = start(pass_gate, NULL), other = start(pass_second, NULL);
  gate = 1;
  on_both(FUTEX_WAKE_OP, 1, 1, FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_EQ, is_wrong));
  finish(one), finish(other);
  assert(second == 5);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  SCENARIO_OF(moves_waiters);
  SCENARIO_OF(keeps_deadline);
  SCENARIO_OF(changes_and_wakes);
  abort();
}
