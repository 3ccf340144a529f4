/* Each function touches just the bytes that it needs. While one thread calls it, another writes a byte.
 * With a function's name as the argument that is the last byte needed: a race. Without one, it is the
 * byte after that, for every function. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char text[16];
static volatile size_t twelve = 12;

static void call_strlen(void) { assert(strlen(text) == 9); }
static void call_strcmp(void) { assert(strcmp(text, "12 x") < 0); }
static void call_memcmp(void) { assert(memcmp(text, "13 abcdef   ", twelve) < 0); }
static void call_memchr(void) { assert(memchr(text, 'b', twelve) == text + 4); }
static void call_strstr(void) { assert(strstr(text, "abc") == text + 3); }
static void call_strtol(void) { assert(strtol(text, NULL, 10) == 12); }
static void call_strncpy(void) { strncpy(text, "a", twelve); }
static void call_printf(void) { printf("%f %.*s\n", 1.0, 7, text); }
static void call_snprintf(void) { snprintf(text, twelve, "%d", 123); }
static void call_sscanf(void) { assert(sscanf("5 word", "%*d%s", text) == 1); }
static void call_count(void) { printf("%hhn", (signed char*)text + 2); }

static const struct {
  const char* name;
  void (*call)(void);
  int bytes;
} functions[] = {
    {"strlen", call_strlen, 10},   {"strcmp", call_strcmp, 4}, {"memcmp", call_memcmp, 2},
    {"memchr", call_memchr, 5},    {"strstr", call_strstr, 6}, {"strtol", call_strtol, 3},
    {"strncpy", call_strncpy, 12}, {"printf", call_printf, 7}, {"snprintf", call_snprintf, 4},
    {"sscanf", call_sscanf, 5},    {"count", call_count, 3},
};

static const char content[16] = "12 abcdef";

static void* rewrite(void* byte) {
  *(char*)byte = content[(char*)byte - text];
  return NULL;
}

int main(int argc, char** argv) {
  for (size_t index = 0; index < sizeof functions / sizeof *functions; ++index) {
    if (argc > 1 && strcmp(argv[1], functions[index].name) != 0) continue;
    memcpy(text, content, sizeof text);
    pthread_t writer;
    pthread_create(&writer, NULL, rewrite, text + functions[index].bytes - (argc > 1));
    functions[index].call();
    pthread_join(writer, NULL);
  }
}
