/* Handlers for SIGSEGV and SIGBUS. */
#include "common.h"

#include <setjmp.h>

static volatile char* page;
static sigjmp_buf before;

static void handle_with_details(int signal, void (*handler)(int, siginfo_t*, void*)) {
  assert(sigaction(signal, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL) == 0);
}

static void allow_writes(int signal, siginfo_t* details, void* context) {
  assert(signal == SIGSEGV && details->si_code == SEGV_ACCERR && details->si_addr == page + 8 && context);
  handled++;
  if (is_wrong)
    handle(SIGSEGV, SIG_DFL, 0);
  else
    mprotect((void*)page, 4096, PROT_READ | PROT_WRITE);
}

static void tracks_writes(void) {
  page = shared_page();
  mprotect((void*)page, 4096, PROT_READ);
  handle_with_details(SIGSEGV, allow_writes);
  assert(page[8] == 0 && handled == 0);
  page[8] = 1;
  page[9] = 2;
  assert(page[8] == 1 && handled == 1);
}

static void open_page(int signal) {
  handled += signal != 0, mprotect((void*)page, 4096, PROT_READ | PROT_WRITE);
}

static void each_kind_of_access(void) {
  page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  handle(SIGSEGV, open_page, 0);
  for (int kind = 0; kind < 5; kind++) {
    mprotect((void*)page, 4096, PROT_NONE);
    if (kind == 0) *(char*)page = 0;
    if (kind == 1) assert(atomic_load((atomic_int*)page) == 0);
    if (kind == 2) atomic_fetch_and((atomic_int*)page, 0);
    if (kind == 3) memset((void*)page, 0, 100);
    if (kind == 4) pthread_mutex_lock((pthread_mutex_t*)page);
  }
  assert(handled == 5);
}

static void jump_back(int signal, siginfo_t* details, void* context) {
  assert(details->si_addr == page && context);
  siglongjmp(before, signal);
}

/* The peer shrinks the file under the reader. */
static void survives_truncation(void) {
  const int file = memfd_create("shrinks", 0);
  assert(ftruncate(file, 4096) == 0);
  page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 0);
  if (!is_wrong) handle_with_details(SIGBUS, jump_back);
  assert(status_of(SPAWN(assert(ftruncate(file, 0) == 0))) == 0);
  if (sigsetjmp(before, 1) == 0) assert(page[0] == 1);
}

/* A crash reporter does not make a wild pointer right. */
static void reports_crash(void) {
  handle(SIGSEGV, _exit, 0);
  page[0] = 1;
}

static atomic_int is_open;

static void* open_for_peer(void* unused) {
  mprotect((void*)page, 4096, PROT_READ | PROT_WRITE);
  if (!is_wrong) atomic_store_explicit(&is_open, 1, memory_order_relaxed);
  return unused;
}

static void* write_once_open(void* unused) {
  while (!is_wrong && !atomic_load_explicit(&is_open, memory_order_relaxed)) continue;
  *(char*)page = 1;
  return unused;
}

/* The search runs the `mprotect` first, so no execution has the write meet a closed page. */
static void is_opened_by_peer(void) {
  page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  together(open_for_peer, write_once_open, NULL);
}

static void* open_for_itself(void* unused) {
  mprotect((void*)page, 4096, PROT_READ | PROT_WRITE);
  atomic_fetch_add((atomic_int*)page, 1);
  return unused;
}

static void is_opened_by_each(void) {
  page = mmap(NULL, 4096, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  together(open_for_itself, open_for_itself, NULL);
}

int main(int argc, char** argv) {
  is_wrong = argc > 2;
  SCENARIO_OF(tracks_writes);
  SCENARIO_OF(each_kind_of_access);
  SCENARIO_OF(survives_truncation);
  SCENARIO_OF(reports_crash);
  SCENARIO_OF(is_opened_by_peer);
  SCENARIO_OF(is_opened_by_each);
  abort();
}
