/* A search whose weight hangs at the end of one thin path: 40 + 16^4 executions. */
#include <shmcheck.h>

int main(void) {
  for (int turning = 0; turning < 40; ++turning) {
    if (shmcheck_choose(2) == 0) return 0;
  }
  for (int level = 0; level < 4; ++level) shmcheck_choose(16);
  return 0;
}
