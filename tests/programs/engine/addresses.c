/* Segments at an address that the program chooses, so that they can hold pointers. */
#include <sys/shm.h>

#include "scenarios.h"

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE };

struct shared {
  void* _Atomic address;
  int id;
};

struct linked {
  int value;
  int* pointer;
  atomic_int ready;
};

static void* const low = (void*)0x30000000;
static void* const high = (void*)0x300000000000;

static int open_segment(char letter) {
  char name[64];
  snprintf(name, sizeof name, "/addresses-%d-%c", (int)getppid(), letter);
  const int fd = shm_open(name, O_CREAT | O_RDWR, 0600);
  assert(ftruncate(fd, 2 * PAGE) == 0 && PMI_Barrier() == PMI_SUCCESS);
  shm_unlink(name);
  return fd;
}

static struct linked* map_at(void* address, int flags, int fd) {
  struct linked* segment = mmap(address, PAGE, READ_WRITE, MAP_SHARED | flags, fd, 0);
  assert(segment != MAP_FAILED && (address == NULL || segment == address));
  return segment;
}

static void follow_pointer(struct linked* segment, int rank, memory_order order) {
  if (rank == 0) {
    segment->value = 7;
    segment->pointer = &segment->value;
    atomic_store_explicit(&segment->ready, 1, order);
  } else {
    while (!atomic_load(&segment->ready)) continue;
    assert(*segment->pointer == 7);
  }
}

SCENARIO(hinted) { follow_pointer(map_at(low, 0, open_segment('a')), rank, memory_order_release); }
SCENARIO(racy) { follow_pointer(map_at(high, MAP_FIXED, open_segment('a')), rank, memory_order_relaxed); }

SCENARIO(as_the_peer) {
  const int fd = open_segment('a');
  if (rank == 0) s->address = map_at(NULL, 0, fd);
  while (s->address == NULL) continue;
  follow_pointer(rank == 0 ? s->address : map_at(s->address, MAP_FIXED_NOREPLACE, fd), rank,
                 memory_order_release);
}

SCENARIO(grown) {
  const int fd = open_segment('a');
  map_at(low, MAP_FIXED_NOREPLACE, fd);
  assert(mmap(low, 2 * PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0) == MAP_FAILED &&
         errno == EEXIST);
  assert(mmap(low, PAGE, READ_WRITE, MAP_SHARED, fd, 0) != low);
  assert(mmap(low, 2 * PAGE, READ_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == low);
  follow_pointer((struct linked*)((char*)low + PAGE), rank, memory_order_release);
}

SCENARIO(attached) {
  if (rank == 0) s->id = shmget(IPC_PRIVATE, PAGE, 0600);
  PMI_Barrier();
  assert(shmat(s->id, (char*)low + 1, 0) == (void*)-1 && errno == EINVAL);
  assert(shmat(s->id, (char*)low + 1, SHM_RND) == low);
  assert(shmat(s->id, low, 0) == (void*)-1 && errno == EINVAL);
  follow_pointer(low, rank, memory_order_release);
  if (rank == 1) shmctl(s->id, IPC_RMID, NULL);
}

SCENARIO(unmapped) {
  struct linked* segment = map_at(low, 0, open_segment('a'));
  if (rank == 1) munmap(segment, PAGE);
  follow_pointer(segment, rank, memory_order_release);
}

SCENARIO(different_segments) {
  const int fds[] = {open_segment('a'), open_segment('b')};
  map_at(low, MAP_FIXED, fds[rank])->value = rank;
  PMI_Barrier();
}

SCENARIOS(ENTRY(hinted), ENTRY(racy), ENTRY(as_the_peer), ENTRY(grown), ENTRY(attached), ENTRY(unmapped),
          ENTRY(different_segments))
