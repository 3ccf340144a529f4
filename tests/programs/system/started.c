/* What a build may run: probes, generators and tests. */
#include "common.h"

#include <ctype.h>
#include <sys/stat.h>

static char** words;
static int counter;
static atomic_int winner;

static void* count(void* unused) { return counter++, unused; }
static void* compete(void* index) { return atomic_store(&winner, index != NULL), NULL; }

static void write_file(const char* path, const char* mode) {
  FILE* file = fopen(path, mode);
  assert(file != NULL && fputs("new", file) >= 0 && fclose(file) == 0);
}

static void echo(void) {
  for (char** word = words + 2; *word != NULL; word++) printf("%s|", *word);
  fprintf(stderr, "%s", getenv("STARTED_GREETING"));
}

static void generate(void) {
  for (int letter; (letter = getchar()) != EOF;) putchar(toupper(letter));
  assert(mkdir("made", 0777) == 0 && unlink("stale") == 0);
  write_file("made/file", "w"), write_file("data", "a");
}

static void writes_among_threads(void) {
  together(compete, compete, NULL);
  write_file("data", "a");
  char text[8] = "";
  assert(read(open("data", O_RDONLY), text, 7) == 6);
  puts(text);
}

static void races(void) {
  for (int line = 0; line < 30; line++) printf("line %d\n", line);
  together(count, count, NULL);
}

static void skips(void) {
  together(compete, compete, NULL);
  puts("no such device");
  exit(77);
}

static void sometimes_skips(void) {
  together(compete, compete, NULL);
  exit(winner ? 77 : 0);
}

static void* add_until_there_is_a_winner(void* unused) {
  static atomic_long turns;
  while (!winner) turns++;
  return unused;
}

static void* use_counter(void* unused) {
  static int counter, other;
  counter++;
  if (counter == 3) return NULL;
  other = counter;
  return other == 0 ? unused : NULL;
}

static void races_twice(void) { together(use_counter, use_counter, NULL); }

static void* add_many(void* unused) {
  static atomic_long sum;
  for (long turn = 0; turn < 1000000000; turn++) sum++;
  return unused;
}

static void stresses(void) { together(add_many, add_many, NULL); }
static void spins_alone(void) { add_until_there_is_a_winner(NULL); }

static void* may_forget_to_win(void* unused) {
  static atomic_int arrived;
  const int before = arrived;
  arrived = before + 1;
  if (before == 1) winner = 1;
  return unused;
}

static void sometimes_spins(void) {
  together(may_forget_to_win, may_forget_to_win, NULL);
  add_until_there_is_a_winner(NULL);
}

static void by_prefix(void) {
  char name[32] = "";
  for (const char* part = words[2]; *part != '\0'; part++) name[strlen(name)] = (char)toupper(*part);
  printf("%s%s", "started_", getenv(name));
}

static void reads_many(void) {
  for (int number = 0; number < 1100; number++) {
    char name[16];
    sprintf(name, "%d", number);
    const int file = open(name, O_RDONLY);
    assert(get_byte(file) == 1 && close(file) == 0);
  }
}

static void ranks(void) { assert(atoi(getenv("PMI_SIZE")) == 3); }

int main(int argc, char** argv) {
  words = argv;
  SCENARIO_OF(echo);
  SCENARIO_OF(generate);
  SCENARIO_OF(writes_among_threads);
  SCENARIO_OF(races);
  SCENARIO_OF(races_twice);
  SCENARIO_OF(skips);
  SCENARIO_OF(sometimes_skips);
  SCENARIO_OF(stresses);
  SCENARIO_OF(spins_alone);
  SCENARIO_OF(sometimes_spins);
  SCENARIO_OF(by_prefix);
  SCENARIO_OF(reads_many);
  SCENARIO_OF(ranks);
  abort();
}
