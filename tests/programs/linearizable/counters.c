/* A register that is spread over two words, with right and wrong operations. Each argument is one thread's
 * plan, in which a letter is an operation. tests/linearizability/schedules_test.cpp has the same operations.
 */
#include <pthread.h>
#include <shmcheck.h>
#include <stdatomic.h>

static atomic_long words[2];

static long apply(void* state, const struct shmcheck_operation* operation) {
  long* sum = state;
  *sum += operation->first;
  return *sum - operation->first;
}

static void* follow(void* plan) {
  for (const char* letter = plan; *letter != '\0'; ++letter) {
    const long amount = *letter == 'b' ? 2 : *letter <= 'd' ? 1 : 0;
    long result = SHMCHECK_ANY;
    shmcheck_call("sum", "add", amount);
    if (*letter == 'a' || *letter == 'b') atomic_fetch_add(&words[*letter - 'a'], amount);
    if (*letter == 'c') result = atomic_fetch_add(&words[0], 1);
    if (*letter == 'd') atomic_store(&words[0], atomic_load(&words[0]) + 1);
    if (*letter == 'e' || *letter == 'f') result = atomic_load(&words[0]);
    if (*letter == 'f') result += atomic_load(&words[1]);
    shmcheck_return(result);
  }
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t threads[3];
  const long zero = 0;
  if (argc > 4) return 2;
  argc % 2 == 0 ? shmcheck_specify("sum", "register", 0)
                : shmcheck_specify_by("sum", apply, &zero, sizeof zero);
  for (int index = 1; index < argc; ++index) pthread_create(&threads[index - 1], NULL, follow, argv[index]);
  for (int index = 1; index < argc; ++index) pthread_join(threads[index - 1], NULL);
}
