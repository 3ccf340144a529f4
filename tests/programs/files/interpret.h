/* The loop and the output of a program that makes the system calls that its arguments spell.
 *
 * A call is a name and up to four numbers. The program ends with status 3 unless its output is $EXPECTED, so
 * a simulated run that differs leaves a trace. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CALLS = 1000, DIFFERENT = 3 };

#define IS(wanted) (strcmp(call, wanted) == 0)

static void perform(const char* call, long a, long b, long c, long d);

/* Shared, so that forked children add to it. */
static struct {
  size_t length;
  char text[200 * MOST_CALLS];
  int segment_count;
  int segments[MOST_CALLS];
} * record;

static void say(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  record->length +=
      vsnprintf(record->text + record->length, sizeof record->text - record->length, format, arguments);
  va_end(arguments);
}

static long show(long result) {
  if (result < 0)
    say(" %s", strerrorname_np(errno));
  else
    say(" ok %ld", result);
  return result;
}

static void interpret(char** calls, int count);

struct share {
  char** calls;
  int count;
};

static _Thread_local int is_second_thread;

static void* interpret_share(void* share) {
  is_second_thread = 1;
  interpret(((struct share*)share)->calls, ((struct share*)share)->count);
  return NULL;
}

/* `fork N` has a child make the next N calls while its parent waits, and `thread N` a thread. */
static void interpret(char** calls, int count) {
  for (int index = 0; index < count; index++) {
    char call[32] = "";
    long a = 0, b = 0, c = 0, d = 0;
    sscanf(calls[index], "%31s %ld %ld %ld %ld", call, &a, &b, &c, &d);
    const int taken = a < count - index - 1 ? a : count - index - 1;
    if (IS("thread") || (IS("fork") && is_second_thread)) {
      pthread_t thread;
      pthread_create(&thread, NULL, interpret_share, &(struct share){calls + index + 1, taken});
      pthread_join(thread, NULL);
      index += taken;
    } else if (IS("fork")) {
      if (fork() == 0) {
        interpret(calls + index + 1, taken);
        _exit(0);
      }
      wait(NULL);
      index += taken;
    } else {
      say("%s:", calls[index]);
      perform(call, a, b, c, d);
      say("\n");
    }
  }
}

static void start_interpreter(void) {
  for (int descriptor = 3; descriptor < 64; descriptor++) close(descriptor);
  umask(022);
  signal(SIGPIPE, SIG_IGN);
  record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static int end_interpreter(void) {
  fputs(record->text, stdout);
  const char* expected = getenv("EXPECTED");
  return expected && strcmp(expected, record->text) == 0 ? 0 : DIFFERENT;
}
