/* Optional calls for a C or C++ program that shmcheck checks. Outside the simulator they do nothing and
 * need no library, so a project may keep a copy of this file. docs/test-api.md describes them. */
#ifndef SHMCHECK_H
#define SHMCHECK_H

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
#define SHMCHECK_MUST_REACH(name) shmcheck_reached("" name)

#endif
#endif
