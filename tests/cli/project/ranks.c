/* Uses the runtime from C. With STRICT, it fails an assertion that a release build would have dropped. */
#include <assert.h>
#include <pmi.h>

int main(void) {
  int spawned = 0;
  int size = 0;
  if (PMI_Init(&spawned) != PMI_SUCCESS || PMI_Get_size(&size) != PMI_SUCCESS || size != 2) return 1;
#ifdef STRICT
  assert(size == STRICT);
#endif
  return PMI_Finalize();
}
