/* No launcher: a parent forks two children over an anonymous shared mapping. */
#include <assert.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int inherited;

int main(void) {
  int* result = mmap(NULL, 2 * sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  inherited = 10;
  for (int child = 0; child < 2; child++) {
    if (fork() == 0) {
      result[child] = ++inherited;
      _exit(0);
    }
  }
  wait(NULL);
#ifndef NO_WAIT
  wait(NULL);
#endif
  assert(result[0] == 11 && result[1] == 11 && inherited == 10);
  return 0;
}
