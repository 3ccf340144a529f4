/* Part of calls.c: communicators of some ranks, their labels, intercommunicators and Cartesian topologies. */

static int deletions;

static int note_deletion(MPI_Comm comm, int keyval, void* value, void* state) {
  return ++deletions, MPI_SUCCESS;
}

static void subsets(void) {
  int evens[1][3] = {{0, size - 1, 2}}, count, keyval, flag, *found;
  char name[MPI_MAX_OBJECT_NAME];
  MPI_Group all, own;
  MPI_Comm part, copy;
  MPI_Comm_group(WORLD, &all);
  rank % 2 == 0 ? MPI_Group_range_incl(all, 1, evens, &own) : MPI_Group_range_excl(all, 1, evens, &own);
  MPI_Comm_create_group(WORLD, own, rank % 2, &part);
  MPI_Allreduce(&(int){1}, &count, 1, MPI_INT, MPI_SUM, part);
  assert(count == (size + 1 - rank % 2) / 2);
  MPI_Comm_get_name(WORLD, name, &count);
  assert(strcmp(name, "MPI_COMM_WORLD") == 0);
  MPI_Comm_set_name(part, "part");
  MPI_Comm_get_name(part, name, &count);
  assert(strcmp(name, "part") == 0 && count == 4);
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &keyval, NULL);
  MPI_Comm_set_attr(part, keyval, &size);
  MPI_Comm_dup_with_info(part, MPI_INFO_NULL, &copy);
  MPI_Comm_get_attr(copy, keyval, &found, &flag);
  assert(flag && found == &size);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&part);
  assert(deletions == 2);
  MPI_Comm_free_keyval(&keyval);
  MPI_Group_free(&own);
  MPI_Group_free(&all);
}

/* Rank 0 alone faces all the others. */
static void intercommunicators(void) {
  const int is_alone = rank == 0;
  int peers, own, flag, value = rank + 1, sum = 0, all[MOST_RANKS],
                        ones[MOST_RANKS] = {1, 1, 1, 1, 1, 1, 1, 1};
  MPI_Comm side, both, copy, part, merged;
  MPI_Status status;
  MPI_Comm_split(WORLD, is_alone, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, is_alone, 5, &both);
  MPI_Comm_test_inter(both, &flag);
  MPI_Comm_remote_size(both, &peers);
  MPI_Comm_rank(both, &own);
  assert(flag && peers == (is_alone ? size - 1 : 1) && own == (is_alone ? 0 : rank - 1));
  MPI_Comm_dup(both, &copy);
  for (int peer = 0; is_alone && peer < peers; peer++) {
    MPI_Recv(&sum, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, &status);
    assert(sum == status.MPI_SOURCE + 1);
  }
  if (!is_alone) MPI_Send(&rank, 1, MPI_INT, 0, 0, copy);
  for (is_nonblocking = 0; is_nonblocking < 2; is_nonblocking++) {
    EITHER(MPI_Barrier, MPI_Ibarrier, both);
    EITHER(MPI_Allreduce, MPI_Iallreduce, &value, &sum, 1, MPI_INT, MPI_SUM, both);
    assert(sum == (is_alone ? size * (size + 1) / 2 - 1 : 1));
    EITHER(MPI_Gather, MPI_Igather, &value, 1, MPI_INT, all, 1, MPI_INT, is_alone ? MPI_ROOT : 0, both);
    assert(!is_alone || all[peers - 1] == size);
    sum = rank;
    EITHER(MPI_Bcast, MPI_Ibcast, &sum, 1, MPI_INT,
           is_alone    ? 0
           : rank == 1 ? MPI_ROOT
                       : MPI_PROC_NULL,
           both);
    assert(sum == (is_alone ? 1 : rank));
    EITHER(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, ones, all, is_alone ? size - 1 : 1, MPI_INT,
           MPI_SUM, both);
    assert(all[0] == peers);
  }
  MPI_Comm_split(both, rank < 2 ? 0 : 1, 0, &part);
  assert((part == MPI_COMM_NULL) == (rank >= 2));
  MPI_Intercomm_merge(both, is_alone, &merged);
  MPI_Comm_rank(merged, &own);
  assert(own == left);
  if (rank < 2) MPI_Comm_free(&part);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&both);
  MPI_Comm_free(&side);
}

static void grids(void) {
  int sizes[3] = {0, 2, 0}, periods[2] = {0, 1}, place[2], from, to, found;
  MPI_Comm grid, row;
  MPI_Dims_create(72, 3, sizes);
  assert(sizes[0] == 6 && sizes[1] == 2 && sizes[2] == 6);
  sizes[0] = size / 2;
  MPI_Cart_create(WORLD, 2, sizes, periods, 0, &grid);
  assert((grid == MPI_COMM_NULL) == (rank >= size / 2 * 2));
  if (grid == MPI_COMM_NULL) return;
  MPI_Topo_test(grid, &found);
  assert(found == MPI_CART);
  MPI_Cart_coords(grid, rank, 2, place);
  assert(place[0] == rank / 2 && place[1] == rank % 2);
  place[1] -= 3;
  MPI_Cart_rank(grid, place, &found);
  assert(found == (rank ^ 1));
  MPI_Cart_shift(grid, 0, 1, &from, &to);
  assert(from == (rank < 2 ? MPI_PROC_NULL : rank - 2) &&
         to == (rank / 2 + 1 < size / 2 ? rank + 2 : MPI_PROC_NULL));
  MPI_Cart_sub(grid, (int[]){0, 1}, &row);
  MPI_Cartdim_get(row, &found);
  MPI_Cart_get(row, 1, sizes, periods, place);
  assert(found == 1 && sizes[0] == 2 && periods[0] && place[0] == rank % 2);
  MPI_Comm_free(&row);
  MPI_Comm_free(&grid);
}
