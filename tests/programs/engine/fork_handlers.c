/* Registers a handler, as libraries do, and forks if it has an argument. */
#include <pthread.h>
#include <unistd.h>

static void in_child(void) {}

int main(int argc, char** argv) {
  if (pthread_atfork(NULL, NULL, in_child) != 0) return 1;
  return argc > 1 && fork() < 0;
}
