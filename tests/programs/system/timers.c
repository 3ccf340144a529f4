/* Alarms, interval timers and timerfd. */
#include "common.h"

#include <stdint.h>
#include <sys/time.h>
#include <sys/timerfd.h>

static void arm(long first_us, long interval_us) {
  assert(setitimer(ITIMER_REAL, &(struct itimerval){{0, interval_us}, {0, first_us}}, NULL) == 0);
}

/* With `--faults timeouts` the alarm can come before the call that it is meant to end. */
static void ends_a_read(void) {
  int ends[2];
  assert(pipe(ends) == 0);
  handle(SIGALRM, count_signal, is_wrong ? SA_RESTART : 0);
  arm(50000, 0);
  assert(FAILS_WITH(EINTR, get_byte(ends[0])) && handled == 1);
}

static void cancelled(void) {
  handle(SIGALRM, count_signal, 0);
  assert(alarm(5) == 0);
  alarm(0);
  const int before = handled;
  signal(SIGALRM, SIG_DFL);
  usleep(1000);
  assert(handled == before);
}

static void watchdog(void) {
  assert(alarm(10) == 0 && alarm(1) == 10);
  if (is_wrong) pause();
}

static void ends_a_sleep(void) {
  handle(SIGALRM, count_signal, 0);
  arm(300000, 0);
  struct timespec left;
  assert(FAILS_WITH(EINTR, nanosleep(&(struct timespec){5}, &left)) && left.tv_sec < 5 && handled == 1);
}

static void ends_a_count(void) {
  handle(SIGALRM, count_signal, 0);
  arm(10000, 0);
  unsigned long turns = 0;
  while (!handled) turns++;
}

static void ticks(void) {
  handle(SIGALRM, count_signal, 0);
  const sigset_t open = change_mask(SIG_BLOCK, SIGALRM);
  arm(1000, is_wrong ? 0 : 1000);
  while (handled < 3) sigsuspend(&open);
}

static void is_never_late(void) {
  handle(SIGALRM, count_signal, 0);
  change_mask(SIG_BLOCK, SIGALRM);
  arm(is_wrong ? 900000 : 10000, 0);
  usleep(50000);
  change_mask(SIG_UNBLOCK, SIGALRM);
  assert(handled == 1);
}

static void with_value(void) {
  change_mask(SIG_BLOCK, SIGUSR2);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR2, .sigev_value.sival_int = 7};
  assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  struct itimerspec setting = {.it_value = in_ms(CLOCK_MONOTONIC, 5)};
  assert(timer_settime(timer, TIMER_ABSTIME, &setting, NULL) == 0);
  const sigset_t set = only(SIGUSR2);
  siginfo_t info;
  assert(sigwaitinfo(&set, &info) == SIGUSR2 && info.si_code == SI_TIMER && info.si_value.sival_int == 7);
  assert(timer_gettime(timer, &setting) == 0 && setting.it_value.tv_nsec == 0);
  assert(timer_delete(timer) == 0 && FAILS_WITH(EINVAL, timer_delete(timer)));
}

static void through_descriptor(void) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  assert(timerfd_settime(timer, 0, &(struct itimerspec){{0, 10000000}, {0, 10000000}}, NULL) == 0);
  usleep(35000);
  uint64_t count;
  assert(read(timer, &count, sizeof count) == sizeof count && count >= 3);
  if (is_wrong) timerfd_settime(timer, 0, &(struct itimerspec){0}, NULL);
  assert(poll(&(struct pollfd){timer, POLLIN}, 1, -1) == 1);
}

static void of_processor_time(void) { setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL); }

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  SCENARIO_OF(ends_a_read);
  SCENARIO_OF(cancelled);
  SCENARIO_OF(watchdog);
  SCENARIO_OF(ends_a_sleep);
  SCENARIO_OF(ends_a_count);
  SCENARIO_OF(ticks);
  SCENARIO_OF(is_never_late);
  SCENARIO_OF(with_value);
  SCENARIO_OF(through_descriptor);
  SCENARIO_OF(of_processor_time);
  abort();
}
