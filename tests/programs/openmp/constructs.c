/* The first argument names a use of OpenMP, which is correct. With a second argument, it lacks what makes it
 * so. */
#include <assert.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { length = 5 };

static int is_broken, data, cells[length];
static int own;
#pragma omp threadprivate(own)

/* A broken case is to be found by its race. */
static void assert_each_is(int value) {
  for (int index = 0; index < length; ++index) assert(cells[index] == value || is_broken);
}

static void region(void) {
  assert(!omp_in_parallel() && omp_get_num_threads() == 1 && omp_get_level() == 0);
#pragma omp parallel num_threads(length)
  {
    assert(omp_in_parallel() && omp_get_num_threads() == length && omp_get_level() == 1);
    ++cells[is_broken ? 0 : omp_get_thread_num()];
  }
  assert_each_is(1);
#pragma omp parallel if (data != 0)
  assert(omp_get_num_threads() == 1 && !omp_in_parallel() && omp_get_level() == 1);
}

static void many_regions(void) {
  for (int step = 0; step < 2000; ++step) {
#pragma omp parallel for num_threads(3)
    for (int index = 0; index < length; ++index) ++cells[is_broken && step == 1999 ? 0 : index];
  }
  assert_each_is(2000);
}

static void nested(void) {
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  {
    const int outer = is_broken ? 0 : omp_get_thread_num();
#pragma omp parallel num_threads(2)
    {
      ++cells[2 * outer + omp_get_thread_num()];
#pragma omp parallel num_threads(2)
      assert(omp_get_num_threads() == 1 && omp_get_level() == 3 && omp_get_active_level() == 2);
    }
  }
  assert(cells[0] == 1 && cells[3] == 1);
}

static void barrier(void) {
#pragma omp parallel num_threads(length)
  {
    cells[omp_get_thread_num()] = 1;
    if (!is_broken) {
#pragma omp barrier
    }
    assert_each_is(1);
  }
}

static void skipped_barrier(void) {
#pragma omp parallel num_threads(2)
  if (!is_broken || omp_get_thread_num() == 1) {
#pragma omp barrier
  }
}

static void skipped_single(void) {
#pragma omp parallel num_threads(2)
  if (!is_broken || omp_get_thread_num() == 1) {
#pragma omp single nowait
    ++data;
  }
}

static void static_loops(void) {
  int last = 0;
#pragma omp parallel num_threads(3)
  {
#pragma omp for schedule(static, 2) lastprivate(last)
    for (int index = length - 1; index >= 0; --index) last = ++cells[index] + index;
#pragma omp for schedule(static) nowait
    for (unsigned long index = 0; index < length; ++index) cells[index] += is_broken ? cells[0] : 1;
  }
  assert_each_is(2);
  assert(last == 1);
}

/* A static loop would give the two iterations that conflict to one thread. */
static void dynamic_loop(void) {
#pragma omp parallel for schedule(dynamic) num_threads(2)
  for (int index = 0; index < length; ++index) ++cells[is_broken && index == 1 ? 0 : index];
  assert_each_is(1);
}

static void guided_loop(void) {
  const volatile unsigned long long first = 3ULL << 62;
  unsigned long long last = 0;
#pragma omp parallel for schedule(guided) lastprivate(last) num_threads(2)
  for (unsigned long long value = first + 3ULL * (length - 1); value >= first; value -= 3) {
    ++cells[is_broken ? 0 : (value - first) / 3];
    last = value;
  }
  assert_each_is(1);
  assert(last == first);
}

static void ordered(void) {
#pragma omp parallel for ordered schedule(dynamic) num_threads(2)
  for (int index = 0; index < length; ++index) {
    if (index == 2) continue;
#pragma omp ordered
    data = data * 10 + index;
    if (is_broken) ++cells[0];
  }
  assert(data == 134);
}

static void sections(void) {
#pragma omp parallel sections num_threads(2)
  {
#pragma omp section
    ++cells[0];
#pragma omp section
    ++cells[is_broken ? 0 : 1];
#pragma omp section
    ++cells[2];
  }
  assert(is_broken || (cells[0] == 1 && cells[1] == 1 && cells[2] == 1));
}

static void single(void) {
#pragma omp parallel num_threads(3)
  {
    int copied = 0;
#pragma omp single copyprivate(copied)
    copied = ++data;
    assert(copied == 1);
#pragma omp master
    cells[0] = 1;
#pragma omp single nowait
    ++cells[is_broken ? 0 : 1];
  }
  assert(is_broken || cells[1] == 1);
}

static void critical(void) {
#pragma omp parallel num_threads(3)
  if (is_broken && omp_get_thread_num() == 2) {
#pragma omp critical(other)
    ++data;
  } else {
#pragma omp critical
    ++data;
  }
  assert(data == 3);
}

static void reduction(void) {
  int sum = 0;
  int most = 0;
  long double real = 0;
#pragma omp parallel for reduction(+ : sum, real) reduction(max : most) num_threads(2)
  for (int index = 0; index < length; ++index) {
    sum += index;
    real += index;
    if (index > most) most = index;
    if (is_broken) ++data;
  }
  assert(sum == 10 && real == 10 && most == length - 1);
  double product = 1;
#pragma omp parallel reduction(* : product) num_threads(2)
  product = 2 + omp_get_thread_num();
  assert(product == 6);
}

static void flush(void) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    cells[0] = 1;
    if (!is_broken) {
#pragma omp flush
    }
#pragma omp atomic write
    data = 1;
  } else {
    for (int seen = 0; !seen;) {
#pragma omp atomic read
      seen = data;
    }
#pragma omp flush
    assert(cells[0] == 1);
  }
}

static void locks(void) {
  omp_lock_t plain;
  omp_nest_lock_t nestable;
  omp_init_lock(&plain);
  omp_init_nest_lock(&nestable);
#pragma omp parallel num_threads(2)
  if (is_broken && omp_get_thread_num() == 1) {
    omp_set_lock(&plain);
    omp_set_nest_lock(&nestable);
    omp_unset_nest_lock(&nestable);
    omp_unset_lock(&plain);
  } else {
    omp_set_nest_lock(&nestable);
    assert(omp_test_nest_lock(&nestable) == 2);
    omp_unset_nest_lock(&nestable);
    while (!omp_test_lock(&plain)) continue;
    ++data;
    omp_unset_lock(&plain);
    omp_unset_nest_lock(&nestable);
  }
  omp_destroy_lock(&plain);
  omp_destroy_nest_lock(&nestable);
}

static void threadprivate(void) {
  own = 7;
#pragma omp parallel copyin(own) num_threads(3)
  own += omp_get_thread_num();
#pragma omp parallel num_threads(3)
  assert(own == 7 + (is_broken ? 0 : omp_get_thread_num()));
}

static void* run_region(void* unused) {
  region();
  return unused;
}

/* The process ends only if each thread's team does. */
static void thread_exit(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, run_region, NULL);
  pthread_join(thread, NULL);
  pthread_exit(NULL);
}

static int fibonacci(int number) {
  if (number < 2) return number;
  int first = 0;
  int second = 0;
#pragma omp task shared(first) untied
  first = fibonacci(number - 1);
#pragma omp task shared(second) final(number < 4)
  second = fibonacci(number - 2);
  const int early = is_broken ? first : 0;
#pragma omp taskwait
  return first + second + early;
}

static void task_tree(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  assert(fibonacci(5) == 5);
}

static void large_task_tree(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  assert(fibonacci(13) == 233);
}

/* `taskwait` waits for children only. */
static void task_group(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
#pragma omp taskgroup
  {
#pragma omp task if (0)
#pragma omp task
    data = 1;
#pragma omp task
#pragma omp task
    cells[0] = 1;
#pragma omp taskwait
    if (is_broken) assert(cells[0] >= 0);
  }
  assert(data == 1 && cells[0] == 1);
}

static void dependences(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  {
#pragma omp task depend(out : data)
    data = 1;
    for (int index = 0; index < length; ++index) {
#pragma omp task depend(in : data)
      cells[index] = is_broken ? data++ : data;
    }
#pragma omp task depend(inout : data) if (0)
    assert_each_is(data++);
  }
}

/* Tasks of one thread do not race on what is that thread's. */
static void task_threads(void) {
#pragma omp parallel num_threads(2)
  {
#pragma omp master
    for (int task = 0; task < 3; ++task) {
#pragma omp task
      {
        ++own;
        ++cells[omp_get_thread_num()];
      }
    }
#pragma omp barrier
    assert(own == cells[omp_get_thread_num()]);
  }
  assert(cells[0] + cells[1] == 3);
  if (is_broken) assert(cells[0] != 1);
}

static void tasks_of_one_thread(void) {
#pragma omp parallel num_threads(1)
  for (int task = 1; task <= 2; ++task) {
#pragma omp task
    data = data * 10 + task;
  }
  assert(data == 12 || (data == 21 && !is_broken));
}

#define CASE(name) \
  { #name, name }

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {CASE(region),          CASE(many_regions),   CASE(nested),       CASE(barrier),
               CASE(skipped_barrier), CASE(skipped_single), CASE(static_loops), CASE(dynamic_loop),
               CASE(guided_loop),     CASE(ordered),        CASE(sections),     CASE(single),
               CASE(critical),        CASE(reduction),      CASE(flush),        CASE(locks),
               CASE(threadprivate),   CASE(thread_exit),    CASE(task_tree),    CASE(large_task_tree),
               CASE(task_group),      CASE(dependences),    CASE(task_threads), CASE(tasks_of_one_thread)};
  is_broken = argc > 2;
  for (size_t index = 0; index < sizeof cases / sizeof *cases; ++index) {
    if (strcmp(argv[1], cases[index].name) != 0) continue;
    cases[index].run();
    return 0;
  }
  abort();
}
