/* A line that ends in `//= NAME` must make an access of that name; `//= ?` one without a name. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

void touch(const void* address, size_t size);
#define SEPARATE __attribute__((noinline))
/* Keeps the optimiser from dropping a pointer before the access that it should name. */
#define KEEP(pointer) touch(pointer, 1)

struct cell {
  int value;
  struct cell* next;
};

struct shared {
  atomic_int arrived, phase;
  int slot[16];
  short grid[3][4];
  pthread_mutex_t mutex;
  union {
    int whole;
    float real;
  } either;
  struct {
    int anonymous;
  };
  unsigned low : 4, high : 4;
  struct cell* head;
};

struct message {
  int length;
  int words[];
};

struct shared table;
struct shared* attached_world;

static inline __attribute__((always_inline)) void inlined(struct shared* s, int rank) {
  s->slot[rank] = 1;  //= s->slot[2]
}

SEPARATE void members(struct shared* s, int rank) {
  inlined(s, rank);
  atomic_store_explicit(&s->phase, 1, memory_order_relaxed);  //= s->phase
  s->grid[rank][1] = 1;                                       //= s->grid[2][1]
  touch(&s->mutex, 4);                                        //= s->mutex
  touch(s->slot, 12);                                         //= s->slot
  touch(s, sizeof *s);                                        //= *s
  s->either.whole = 1;                                        //= s->either
  s->anonymous = 1;                                           //= s->anonymous
  s->head->next->value = 1;                                   //= s->head->next->value
  KEEP(s);
}

SEPARATE void word(atomic_int* attached) {
  atomic_fetch_add(attached, 1);  //= *attached
  KEEP(attached);
}

SEPARATE void word_of_struct(atomic_int* counter) {
  atomic_fetch_add(counter, 1);  //= world->arrived
  KEEP(counter);
}

SEPARATE void arrays(struct cell* cells, struct message* message, int index) {
  cells[index].next = NULL;   //= cells[5].next
  cells[0].value = 1;         //= cells[0].value
  message->words[index] = 1;  //= message->words[5]
  KEEP(cells);
  KEEP(message);
}

SEPARATE void behind(struct cell* header) {
  *(int*)(header + 1) = 1;  //= ?
  KEEP(header);
}

SEPARATE void variables(int index) {
  static int calls[4];
  struct cell local = {0, NULL};
  table.slot[index] = 1;                  //= table.slot[3]
  touch(&calls[index], sizeof(int));      //= calls[3]
  touch(&local.next, sizeof local.next);  //= local.next
  attached_world->slot[index] = 1;        //= attached_world->slot[3]
  KEEP(&local);
}

void probe(int zero) {
  struct shared* world = calloc(1, sizeof *world);
  world->head = calloc(1, sizeof(struct cell));
  world->head->next = calloc(1, sizeof(struct cell));
  attached_world = calloc(1, sizeof *world);
  members(world, zero + 2);
  word(calloc(1, sizeof(atomic_int)));
  word_of_struct(&world->arrived);
  arrays(calloc(8, sizeof(struct cell)), calloc(1, 64), zero + 5);
  behind(calloc(1, 64));
  variables(zero + 3);
  KEEP(world);
}
