/* What the programs of this folder share. A second argument picks a scenario's mistake. */
#include "../sync/common.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

static int is_wrong;

#define SPAWN(...)                         \
  ({                                       \
    const pid_t child = fork();            \
    if (child == 0) __VA_ARGS__, _exit(0); \
    child;                                 \
  })

static inline int status_of(pid_t child) {
  int status;
  while (waitpid(child, &status, 0) != child) assert(errno == EINTR);
  return status;
}

static inline void* shared_page(void) {
  return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static inline sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

/* Returns the mask as it was. */
static inline sigset_t change_mask(int how, int signal) {
  sigset_t set = only(signal), before;
  sigemptyset(&before);
  assert(pthread_sigmask(how, &set, &before) == 0);
  return before;
}

static inline void handle(int signal, void (*handler)(int), int flags) {
  assert(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) == 0);
}

static volatile sig_atomic_t handled;

static inline void count_signal(int signal) { handled += signal != 0; }

static inline void put_byte(int descriptor) { assert(write(descriptor, "x", 1) == 1); }

static inline long get_byte(int descriptor) {
  char byte;
  return read(descriptor, &byte, 1);
}
