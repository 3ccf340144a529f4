/* Start-up of the speed cases: THREADS plain pthreads run `worker`, between `setup` and `finish`. They all
 * get the same argument, unless the case defines RANKED. The recursion keeps each handle out of memory, which
 * is what GenMC needs to see the symmetry without an annotation. */
static void team(long left) {
  if (!left) return;
  pthread_t thread;
#ifdef RANKED
  pthread_create(&thread, NULL, worker, (void*)(THREADS - left));
#else
  pthread_create(&thread, NULL, worker, NULL);
#endif
  team(left - 1);
  pthread_join(thread, NULL);
}

int main(void) {
  setup();
  team(THREADS);
  finish();
  return 0;
}
