/* Optional calls for a C or C++ program that shmcheck checks. Outside the simulator they do nothing and
 * need no library, so a project may keep a copy of this file. docs/test-api.md describes them. */
#ifndef SHMCHECK_H
#define SHMCHECK_H

/* Not <limits.h>, which would fix the C library's features before the program has defined _GNU_SOURCE. */
#define SHMCHECK_LEAST_LONG (-(long)(~0UL >> 1) - 1)

/* Results that are no values: one that is not compared; that of a pop or a get that finds nothing; and, from
 * a specification only, that the operation cannot take effect in this state. */
#define SHMCHECK_ANY SHMCHECK_LEAST_LONG
#define SHMCHECK_NONE (SHMCHECK_LEAST_LONG + 1)
#define SHMCHECK_BLOCKS (SHMCHECK_LEAST_LONG + 2)

/* An operation on an object that must be linearizable. docs/linearizability.md describes those. */
struct shmcheck_operation { /* NOLINT(readability-identifier-naming): it is C's */
  char name[32];
  long first, second;
  /* What it returned in the execution; SHMCHECK_ANY if it was killed. */
  long result;
};

/* Makes the operation take effect on `state`, and returns its result. It may use nothing else that changes.
 */
typedef long shmcheck_specification(void* state, const struct shmcheck_operation* operation);

/* Reads the next operation of a generated plan, such as "push:1,put:2:3,pop", and moves `*plan` past it.
 * Returns 0 at its end. */
static inline int shmcheck_next_operation(const char** plan, struct shmcheck_operation* operation) {
  const char* next = *plan;
  unsigned length = 0;
  int arguments = 0;
  if (*next == '\0') return 0;
  for (; *next != '\0' && *next != ':' && *next != ','; ++next) {
    if (length + 1 < sizeof operation->name) operation->name[length++] = *next;
  }
  operation->name[length] = '\0';
  operation->first = operation->second = 0;
  operation->result = SHMCHECK_ANY;
  for (; *next != '\0' && *next != ','; ++next) {
    long* argument = arguments < 2 ? &operation->first : &operation->second;
    if (*next == ':') ++arguments;
    if (*next != ':') *argument = 10 * *argument + (*next - '0');
  }
  *plan = *next == ',' ? next + 1 : next;
  return 1;
}

#ifdef SHMCHECK_SIMULATED

#ifdef __cplusplus
extern "C" {
#endif

/* Any number below `count`; the search tries each. On real processes, 0. */
unsigned shmcheck_choose(unsigned count);

/* Executions in which `condition` is 0 here are left out. */
void shmcheck_assume(int condition);

/* A step of the caller, under this name, in reports and pictures. */
void shmcheck_step(const char* name);

/* The report lists the names that some execution has reached. */
void shmcheck_reached(const char* name);

/* The object of that name is a "queue", "stack", "set", "map", "register" or "lock". `parameter` is the
 * capacity of a queue or a stack, 0 for none, or a register's first value. One process must say this, and any
 * may. */
void shmcheck_specify(const char* object, const char* kind, long parameter);

/* The same for any other object, whose state is at first the `size` bytes at `initial`. */
void shmcheck_specify_by(const char* object, shmcheck_specification* apply, const void* initial,
                         unsigned long size);

/* The calling thread begins an operation on the object. */
void shmcheck_call(const char* object, const char* operation, long argument);
void shmcheck_call2(const char* object, const char* operation, long first, long second);

/* Its latest open operation ends with this result; or it has had no effect, and is left out. */
void shmcheck_return(long result);
void shmcheck_cancel(void);

#ifdef __cplusplus
}
#endif

/* As shmcheck_reached, but the check fails if no execution gets here. `name` is a string literal. The
 * prefix lets shmcheck find it in the program's file. */
#define SHMCHECK_MUST_REACH(name)                                                                \
  do {                                                                                           \
    static const char shmcheck_mark[] __attribute__((used, retain)) = "\177must reach\177" name; \
    shmcheck_reached(name);                                                                      \
  } while (0)

#else

static inline unsigned shmcheck_choose(unsigned count) { return 0 * count; }
static inline void shmcheck_assume(int condition) { (void)condition; }
static inline void shmcheck_step(const char* name) { (void)name; }
static inline void shmcheck_reached(const char* name) { (void)name; }
static inline void shmcheck_specify(const char* object, const char* kind, long parameter) {
  (void)object, (void)kind, (void)parameter;
}
static inline void shmcheck_specify_by(const char* object, shmcheck_specification* apply, const void* initial,
                                       unsigned long size) {
  (void)object, (void)apply, (void)initial, (void)size;
}
static inline void shmcheck_call(const char* object, const char* operation, long argument) {
  (void)object, (void)operation, (void)argument;
}
static inline void shmcheck_call2(const char* object, const char* operation, long first, long second) {
  (void)object, (void)operation, (void)first, (void)second;
}
static inline void shmcheck_return(long result) { (void)result; }
static inline void shmcheck_cancel(void) {}
#define SHMCHECK_MUST_REACH(name) shmcheck_reached("" name)

#endif
#endif
