/* Each execution makes a great many events, and takes its time over them. */
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

int main(void) {
  atomic_long* const shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (long step = 0;; ++step) {
    char text[32];
    for (int turn = 0; turn < 1000; ++turn) snprintf(text, sizeof text, "%d", turn);
    *shared = step;
  }
}
