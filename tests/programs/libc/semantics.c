/* What the C library's functions return. It passes on real processes too, so glibc is the reference. */
#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <sched.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#define SAME(left, right) assert(strcmp(left, right) == 0)

static void allocation(void) {
  volatile size_t huge = SIZE_MAX / 2 + 1;
  assert(malloc(huge) == NULL && errno == ENOMEM);
  assert(calloc(huge, 2) == NULL && reallocarray(NULL, huge, 4) == NULL);
  char* block = realloc(strndup("abcdef", 3), 100);
  SAME(block, "abc");
  assert(realloc(block, huge) == NULL && block[2] == 'c');
  assert(realloc(block, 0) == NULL);
  void* aligned = NULL;
  assert(posix_memalign(&aligned, 24, 8) == EINVAL);
  assert(posix_memalign(&aligned, 4096, 8) == 0 && (uintptr_t)aligned % 4096 == 0);
  free(aligned);
  assert((uintptr_t)aligned_alloc(256, 256) % 256 == 0 && malloc(0) != NULL);
}

static void strings(void) {
  char text[64] = "0123456789abcdefghijklmnopqrstuv";
  memmove(text + 1, text, 20);
  SAME(text, "00123456789abcdefghijlmnopqrstuv");
  memmove(text, text + 2, 20);
  SAME(text, "123456789abcdefghijljlmnopqrstuv");
  assert(stpncpy(text, "ab", 5) == text + 2 && memcmp(text,
                                                      "ab\0\0\0"
                                                      "6",
                                                      6) == 0);
  SAME(strncat(strcat(text, "cd"), "efgh", 2), "abcdef");
  assert(memccpy(text, "xy:z", ':', 4) == text + 3 && memccpy(text, "ab", ':', 2) == NULL);
  assert(strcmp("a", "\xe9") < 0 && memcmp("\xe9", "a", 1) > 0 && strcmp("ab", "a") > 0);
  assert(strncmp("abc", "abd", 2) == 0 && strcasecmp("aBc", "AbC") == 0 && strncasecmp("a", "B", 9) < 0);

  const char* path = "/usr/lib/libc.so";
  assert(strchr(path, 'l') == path + 5 && strchr(path, 0) == path + 16 && strchr(path, 'z') == NULL);
  assert(strrchr(path, 'l') == path + 9 && memrchr(path, 'l', 9) == path + 5 && strnlen(path, 3) == 3);
  assert(strstr(path, "libc") == path + 9 && strstr(path, "") == path && strstr(path, "sox") == NULL);
  assert(strcasestr(path, "LIB") == path + 5 && memmem("a\0b", 3, "\0b", 2) != NULL);
  assert(strspn(path, "/su") == 3 && strcspn(path, ".") == 13 && strpbrk(path, "xy") == NULL);
  SAME(basename(path), "libc.so");

  strcpy(text, ",a,,b");
  SAME(strtok(text, ","), "a");
  SAME(strtok(NULL, ","), "b");
  assert(strtok(NULL, ",") == NULL);
  char* rest = strcpy(text, "a,,b");
  SAME(strsep(&rest, ","), "a");
  SAME(strsep(&rest, ","), "");
  SAME(strsep(&rest, ","), "b");
  assert(rest == NULL);
  assert(wcslen(L"four") == 4 && wcscmp(L"a", L"b") < 0);
  assert(isdigit('7') && !isalpha(0xe9) && toupper('a') == 'A' && tolower(EOF) == EOF);
  SAME(strerror(ENOENT), "No such file or directory");
  SAME(strerror(4000), "Unknown error 4000");
  SAME(setlocale(LC_ALL, "C"), "C");
}

static int by_tens(const void* left, const void* right) {
  return *(const int*)left / 10 - *(const int*)right / 10;
}

static void numbers(void) {
  char* end = NULL;
  const char* text = "  -0x1f, x";
  assert(strtol(text, &end, 0) == -31 && *end == ',');
  assert(strtol(text + 8, &end, 10) == 0 && end == text + 8);
  assert(strtoul("99999999999999999999", NULL, 10) == ULONG_MAX && errno == ERANGE);
  assert(strtod("1.5e3s", &end) == 1500 && *end == 's' && strtold("0.25", NULL) == 0.25L && atoi("42") == 42);

  volatile double two = 2;
  int exponent = 0;
  assert(pow(two, 10) == 1024 && lround(two + 0.5) == 3 && sqrtl(two * 8) == 4);
  assert(frexp(two * 3, &exponent) == 0.75 && exponent == 3 && frexpl(two, &exponent) == 0.5L);

  int values[] = {31, 12, 50, 11, 30, 40, 2};
  qsort(values, 7, sizeof(int), by_tens);
  assert(memcmp(values, (int[]){2, 12, 11, 31, 30, 40, 50}, sizeof values) == 0);
  assert(bsearch(&(int){44}, values, 7, sizeof(int), by_tens) == values + 5);
  assert(bsearch(&(int){22}, values, 7, sizeof(int), by_tens) == NULL);
}

static void formats(void) {
  char text[64];
  short count = 0;
  assert(sprintf(text, "%d %.1f %.*s%hn %Lg %%s %s", 7, 0.5, 2, "abc", &count, 2.0L, "z") == 15 &&
         count == 8);
  SAME(text, "7 0.5 ab 2 %s z");
  sprintf(text, "%d%d%d%d%d%d%d%s", 1, 2, 3, 4, 5, 6, 7, "8");
  SAME(text, "12345678");
  sprintf(text, "%2$s %1$d", 1, "b");
  SAME(text, "b 1");
  volatile size_t room = 4;
  assert(snprintf(text, room, "%s", "abcdef") == 6 && snprintf(NULL, 0, "%d", 100) == 3);
  SAME(text, "abc");
  char* wide = NULL;
  assert(asprintf(&wide, "%2000d", 1) == 2000 && wide[1999] == '1');
  assert(printf("%s\n", "printed") == 8 && fputs("text", stderr) >= 0 && putchar_unlocked('\n') == '\n');

  struct {
    signed char small, guard;
  } pair = {0, 9};
  long number = 0;
  double real = 0;
  int used = 0;
  char letter = 0;
  assert(sscanf("-3 ff=2.5 ab-c]d!", "%hhd %lx=%lf %[]a-c-]%c%n", &pair.small, &number, &real, text, &letter,
                &used) == 5);
  assert(pair.small == -3 && pair.guard == 9 && number == 255 && real == 2.5 && letter == 'd' && used == 16);
  SAME(text, "ab-c]");
  assert(sscanf("12345 word", "%2ld%*d%3s", &number, text) == 2 && number == 12);
  SAME(text, "wor");
  assert(sscanf(" ", "%d", &used) == EOF && sscanf("x", "%d", &used) == 0 &&
         sscanf("1", "%d %d", &used, &used) == 1);
}

static void files(void) {
  char path[64];
  char text[64];
  sprintf(path, "/dev/shm/libc-semantics-%d", getpid());
  assert(fopen(path, "r") == NULL && errno == ENOENT);
  FILE* writer = fopen(path, "w");
  FILE* reader = fopen(path, "r");
  FILE* appender = fopen(path, "a");
  assert(fopen(path, "wx") == NULL && errno == EEXIST);
  unlink(path);

  fprintf(writer, "one %d\ntwo\n", 1);
  assert(ftell(writer) == 10 && fgetc(reader) == EOF && feof_unlocked(reader));
  assert(fflush(NULL) == 0 && fgetc(reader) == EOF);
  clearerr(reader);
  int number = 0;
  assert(fscanf(reader, "%s %d\n", text, &number) == 2 && number == 1 && ftell(reader) == 6);
  assert(getc_unlocked(reader) == 't' && ungetc('T', reader) == 'T');
  SAME(fgets(text, sizeof text, reader), "Two\n");
  assert(fputc('x', reader) == EOF && ferror(reader) && errno == EBADF);

  /* A full buffer goes out, in the middle of a line if need be. */
  static char line[6000];
  memset(line, '-', sizeof line);
  assert(fwrite(line, 1000, 3, appender) == 3 && fwrite(line, 1000, 3, appender) == 3);
  assert(fseek(reader, 0, SEEK_END) == 0 && ftell(reader) == 10 + 4096);
  assert(fclose(appender) == 0 && fclose(writer) == 0 && fseek(reader, 10, SEEK_SET) == 0);
  char* grown = NULL;
  size_t room = 0;
  assert(getline(&grown, &room, reader) == -1);
  clearerr(reader);
  assert(getline(&grown, &room, reader) == 6000 && grown[5999] == '-' &&
         getline(&grown, &room, reader) == -1);
  rewind(reader);
  assert(fread(line, 1000, 6, reader) == 6 && fread(line, 4, 9, reader) == 2 && fclose(reader) == 0);

  int ends[2];
  assert(pipe(ends) == 0 && fdopen(999, "r") == NULL && errno == EBADF);
  writer = fdopen(ends[1], "w");
  setlinebuf(writer);
  fputs("line\npart", writer);
  dprintf(ends[1], "<%d>", 5);
  assert(read(ends[0], text, sizeof text) == 8 && memcmp(text, "line\n<5>", 8) == 0);
}

static void environment(void) {
  assert(getenv("PMI_RANK") != NULL && getenv("PMI_RAN") == NULL && getenv("LIBC_TEST") == NULL);
  assert(setenv("LIBC_TEST", "1", 0) == 0 && setenv("LIBC_TEST", "2", 0) == 0);
  SAME(getenv("LIBC_TEST"), "1");
  static char entry[] = "LIBC_TEST=3";
  assert(putenv(entry) == 0 && getenv("LIBC_TEST") == entry + 10);
  char** slot = environ;
  while (*slot != entry) assert(*slot++ != NULL);
  assert(unsetenv("LIBC_TEST") == 0 && getenv("LIBC_TEST") == NULL);
  assert(setenv("A=B", "", 1) == -1 && errno == EINVAL);

  struct utsname names;
  char host[65];
  assert(uname(&names) == 0 && gethostname(host, sizeof host) == 0);
  SAME(names.nodename, host);
  cpu_set_t cpus;
  assert(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_ISSET(sched_getcpu(), &cpus));
  CPU_ZERO(&cpus);
  assert(sched_setaffinity(0, sizeof cpus, &cpus) == -1 && errno == EINVAL);
  assert(sysconf(_SC_PAGESIZE) == getpagesize() && strchr(program_invocation_short_name, '/') == NULL);
}

static void options(void) {
  char* words[] = {"tool", "first", "-ab1", "--si=2", "second", "-x", "--flag", "-b", "3", "--", "-a", NULL};
  int flag = 0;
  const struct option names[] = {
      {"size", required_argument, NULL, 's'}, {"flag", no_argument, &flag, 7}, {0}};
  char seen[64] = "";
  opterr = 0;
  for (int found; (found = getopt_long(11, words, "ab:", names, NULL)) != -1;) {
    sprintf(seen + strlen(seen), "%c%s ", found != 0 ? found : '0', optarg != NULL ? optarg : "");
  }
  while (optind < 11) strcat(seen, words[optind++]);
  SAME(seen, "a b1 s2 ? 0 b3 firstsecond-a");
  assert(flag == 7 && optopt == 'x');
  optind = 1;
  assert(getopt(2, (char*[]){"tool", "-b", NULL}, ":b:") == ':' && optind == 2);
}

static void times(void) {
  struct timespec before, after;
  clock_gettime(CLOCK_MONOTONIC, &before);
  usleep(1500);
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &after);
  assert((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= 1500000);
  assert(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &before, NULL) == 0);
  assert(nanosleep(&(struct timespec){0, 1000000000}, NULL) == -1 && errno == EINVAL);
  assert(clock_gettime(77, &after) == -1 && errno == EINVAL);

  char text[64];
  struct tm date;
  strftime(text, sizeof text, "%F %T %Z %%s", gmtime_r(&(time_t){1000000000}, &date));
  SAME(text, "2001-09-09 01:46:40 GMT %s");
  assert(timegm(&date) == 1000000000 && strftime(text, 4, "%Y", &date) == 0);
}

static void randomness(void) {
  assert(rand() == 1804289383);
  srand(42);
  assert(rand() == 71876166 && random() == 708592740);
  srand48(1);
  assert(lrand48() == 89400484);
  uint64_t first = 0, second = 0;
  assert(getrandom(&first, 8, 0) == 8 && getentropy(&second, 8) == 0 && first != second);
}

static jmp_buf landing;
static void jump_from(int depth) {
  if (depth == 0) longjmp(landing, 5);
  if (depth > 0) jump_from(depth - 1);
}

int main(void) {
  allocation();
  strings();
  numbers();
  formats();
  files();
  environment();
  options();
  times();
  randomness();
  if (setjmp(landing) == 5) return 0;
  jump_from(3);
  return 1;
}
