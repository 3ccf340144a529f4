/* A thread races with the owner of a local struct, who names the member and never takes its address. */
#include <pthread.h>

struct pair {
  int first, second;
};

static void* set_second(void* pair) {
  ((struct pair*)pair)->second = 1;
  return NULL;
}

int main(void) {
  struct pair local = {0, 0};
  pthread_t thread;
  pthread_create(&thread, NULL, set_second, &local);
  local.second = 2;
  return pthread_join(thread, NULL);
}
