/* A reader races with the first write of a block. With a second argument the block is set beforehand. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pair {
  long first, second;
};

static struct pair* block;
static const char* way;
static atomic_int is_written;

static void* write_block(void* unused) {
  static struct pair source = {4, 4};
  if (strcmp(way, "assigned") == 0) block->first = 4;
  if (strcmp(way, "copied") == 0) memcpy(block, &source, sizeof source);
  if (strcmp(way, "filled") == 0) memset(block, 4, sizeof *block);
  atomic_store_explicit(&is_written, 1, memory_order_relaxed);
  return unused;
}

int main(int argc, char** argv) {
  way = argv[1];
  block = malloc(sizeof *block);
  if (argc > 2) memset(block, 0xc1, sizeof *block);
  pthread_t writer;
  pthread_create(&writer, NULL, write_block, NULL);
#ifdef AFTER_FLAG
  if (!atomic_load_explicit(&is_written, memory_order_relaxed)) return pthread_join(writer, NULL);
#endif
  if (block->first == 7) puts("seven");
  return pthread_join(writer, NULL);
}
