/* Ends as its argument says, or not at all. With any other argument it prints that and fails. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  if (strcmp(argv[1], "passes") == 0) return open("/absent", O_RDONLY) < 0 && errno == ENOENT ? 0 : 1;
  if (strcmp(argv[1], "spins") == 0) {
    /* Its machine code has a way out, so only the limit of silence shows that it has none. */
    for (volatile int is_done = 0; !is_done;) continue;
  }
  if (strcmp(argv[1], "allocates") == 0) {
    while (malloc(16) != NULL) continue;
  }
  if (strcmp(argv[1], "prints") == 0) {
    for (;;) putchar('x');
  }
  puts(argv[1]);
  abort();
}
