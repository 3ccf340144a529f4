/* Part of calls.c: what generated programs do not cover of windows. */

static int count_deletion(MPI_Win window, int keyval, void* value, void* deletions) {
  ++*(int*)deletions;
  return MPI_SUCCESS;
}

static void attributes(void) {
  MPI_Win window;
  MPI_Info hints;
  MPI_Aint* bytes;
  void *memory, *found;
  int *number, flag, keyval, deletions = 0;
  char text[MPI_MAX_OBJECT_NAME];
  MPI_Alloc_mem(24, MPI_INFO_NULL, &memory);
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "no_locks", "true");
  MPI_Win_create_c(memory, 24, 8, hints, WORLD, &window);
  MPI_Info_free(&hints);
  MPI_Win_get_attr(window, MPI_WIN_BASE, &found, &flag);
  assert(flag && found == memory);
  MPI_Win_get_attr(window, MPI_WIN_SIZE, &bytes, &flag);
  MPI_Win_get_attr(window, MPI_WIN_DISP_UNIT, &number, &flag);
  assert(*bytes == 24 && *number == 8);
  MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &number, &flag);
  assert(*number == MPI_WIN_FLAVOR_CREATE);
  MPI_Win_get_info(window, &hints);
  MPI_Info_get(hints, "no_locks", 9, text, &flag);
  assert(flag && strcmp(text, "true") == 0);
  MPI_Info_free(&hints);
  MPI_Win_set_name(window, "halo");
  MPI_Win_get_name(window, text, &flag);
  assert(flag == 4 && strcmp(text, "halo") == 0);
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
  MPI_Win_get_name(MPI_WIN_NULL, text, &flag);
  assert(strcmp(text, "MPI_WIN_NULL") == 0);
#endif

  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &keyval, &deletions);
  MPI_Win_get_attr(window, keyval, &found, &flag);
  assert(!flag);
  MPI_Win_set_attr(window, keyval, &rank);
  MPI_Win_set_attr(window, keyval, &size);
  MPI_Win_get_attr(window, keyval, &found, &flag);
  assert(flag && found == &size && deletions == 1);
  MPI_Win_free_keyval(&keyval);
  MPI_Win_free(&window);
  assert(deletions == 2 && window == MPI_WIN_NULL);
  MPI_Free_mem(memory);
}

/* Rank 0 has no memory, and each other rank one int. */
static void shared(void) {
  MPI_Win window;
  MPI_Aint bytes;
  int *own, *first, unit;
  MPI_Win_allocate_shared(rank == 0 ? 0 : sizeof *own, sizeof *own, MPI_INFO_NULL, WORLD, &own, &window);
  MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &unit, &first);
  assert(bytes == sizeof *own && unit == sizeof *own && (rank == 0 || own == first + rank - 1));
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  if (rank != 0) *own = rank;
  MPI_Win_sync(window);
  MPI_Barrier(WORLD);
  MPI_Win_sync(window);
  for (int each = 1; each < size; ++each) assert(first[each - 1] == each);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

struct Elements {
  signed char product;
  unsigned short bits;
  int logical;
  float least;
  double complex turned;
  struct {
    short value;
    int location;
  } located;
  char unaligned[1 + sizeof(int)];
};

/* Every rank accumulates into rank 0, on both kinds of window at once. */
static void elements(void) {
  struct Elements own, *memory[2] = {&own},
                       given = {-1, 1 << rank, rank, (float)rank - 1, I, {(short)(rank % 2), rank}};
  const int one = 1;
  MPI_Win windows[2];
  MPI_Win_create(&own, sizeof own, 1, MPI_INFO_NULL, WORLD, &windows[0]);
  MPI_Win_allocate(sizeof own, 1, MPI_INFO_NULL, WORLD, &memory[1], &windows[1]);
  for (int each = 0; each < 2; ++each) {
    *memory[each] = (struct Elements){3, 0, 0, 5, 1, {0, 99}};
    MPI_Win_fence(0, windows[each]);
#define ADD(field, type, op) \
  MPI_Accumulate(&given.field, 1, type, 0, offsetof(struct Elements, field), 1, type, op, windows[each])
    ADD(product, MPI_SIGNED_CHAR, MPI_PROD);
    ADD(bits, MPI_UNSIGNED_SHORT, MPI_BXOR);
    ADD(logical, MPI_INT, MPI_LOR);
    ADD(least, MPI_FLOAT, MPI_MIN);
    ADD(turned, MPI_C_DOUBLE_COMPLEX, MPI_PROD);
    ADD(located, MPI_SHORT_INT, MPI_MAXLOC);
    MPI_Accumulate_c(&one, 1, MPI_INT, 0, offsetof(struct Elements, unaligned) + 1, 1, MPI_INT, MPI_SUM,
                     windows[each]);
    MPI_Accumulate(NULL, 0, MPI_DOUBLE, 0, 0, 0, MPI_INT, MPI_SUM, windows[each]);
    MPI_Put(&one, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, windows[each]);
  }
  for (int each = 0; each < 2; ++each) {
    MPI_Win_fence(0, windows[each]);
    const struct Elements* found = memory[each];
    if (rank == 0) {
      assert(found->product == (size % 2 ? -3 : 3) && found->bits == (1 << size) - 1 && found->logical == 1 &&
             found->least == -1);
      assert(found->turned == ((double complex[]){1, I, -1, -I})[size % 4]);
      assert(found->located.value == 1 && found->located.location == 1 && found->unaligned[1] == size);
    }
    MPI_Win_free(&windows[each]);
  }
}

/* One operation reaches two attached pieces, and a request outlives its epoch. */
static void dynamic(void) {
  int first = 0, *second = calloc(1, sizeof *second), values[] = {rank + 1, rank + 2}, found[2], done = 0;
  MPI_Aint own[2], theirs[2];
  MPI_Win window;
  MPI_Datatype both;
  MPI_Request request;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
  MPI_Win_attach(window, &first, sizeof first);
  MPI_Win_attach(window, second, sizeof *second);
  MPI_Get_address(&first, &own[0]);
  MPI_Get_address(second, &own[1]);
  MPI_Sendrecv(own, 2, MPI_AINT, left, 0, theirs, 2, MPI_AINT, right, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, MPI_Aint_diff(theirs[1], theirs[0])}, MPI_INT, &both);
  MPI_Type_commit(&both);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, window);
  MPI_Put(values, 2, MPI_INT, right, theirs[0], 1, both, window);
  MPI_Win_flush(right, window);
  MPI_Rget(found, 2, MPI_INT, right, theirs[0], 1, both, window, &request);
  MPI_Type_free(&both);
  MPI_Win_flush_local_all(window);
  MPI_Win_unlock(right, window);
  while (!done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  assert(memcmp(found, values, sizeof found) == 0 && first == left + 1 && *second == left + 2);
  MPI_Win_detach(window, second);
  MPI_Win_detach(window, &first);
  MPI_Win_free(&window);
  free(second);
}

/* More than a ring, a slot or a batch holds, in both directions at once; and enough calls to start spinning.
 */
static void large(void) {
  enum { count = 40000 };
  static int memory[count], given[count], found[count];
  for (int index = 0; index < count; ++index) given[index] = index + rank;
  MPI_Win window;
  MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Put(given, count, MPI_INT, right, 0, count, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Get_accumulate(given, count, MPI_INT, found, count, MPI_INT, right, 0, count, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(0, window);
  assert(memcmp(found, given, sizeof found) == 0 && memory[count - 1] == 2 * (count - 1 + left));
  MPI_Win_fence(0, window);
  for (int index = 0; index < 1000; ++index)
    MPI_Get(&found[index], 1, MPI_INT, right, index, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  assert(found[999] == 2 * given[999]);
  MPI_Win_free(&window);

  /* All ranks add to the same long runs of a segment at once. */
  int* sums;
  MPI_Datatype runs;
  MPI_Type_vector(3, 1000, 1001, MPI_INT, &runs);
  MPI_Type_commit(&runs);
  MPI_Win_allocate(sizeof memory, sizeof *memory, MPI_INFO_NULL, WORLD, &sums, &window);
  for (int index = 0; index < 3003; ++index) sums[index] = index << 16;
  MPI_Win_fence(0, window);
  MPI_Get_accumulate(given, 3000, MPI_INT, found, 3000, MPI_INT, 0, 0, 1, runs, MPI_SUM, window);
  MPI_Win_fence(0, window);
  for (int index = 0; index < 3000; ++index) {
    const int place = index + index / 1000;
    assert(found[index] >> 16 == place);
    assert(rank != 0 || sums[place] == (place << 16) + size * index + size * (size - 1) / 2);
  }
  assert(sums[1000] == 1000 << 16);
  MPI_Win_free(&window);
  MPI_Type_free(&runs);

  MPI_Sendrecv(given, count, MPI_INT, right, 0, found, count, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
  assert(found[count - 1] == count - 1 + left);
  MPI_Allreduce(given, found, count, MPI_INT, MPI_MAX, WORLD);
  for (int index = 0; index < count; index += 997) assert(found[index] == index + size - 1);
  MPI_Scatter(given, count / size, MPI_INT, found, count / size, MPI_INT, 0, WORLD);
  assert(found[0] == count / size * rank && found[count / size - 1] == count / size * (rank + 1) - 1);
}
