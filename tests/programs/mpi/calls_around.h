/* Part of calls.c: what one-sided programs use around their windows. */

static void info(void) {
  MPI_Info first, copy;
  char text[MPI_MAX_INFO_VAL];
  int flag, length = 3;
  MPI_Info_create(&first);
  MPI_Info_set(first, "colour", "red");
  MPI_Info_set(first, "shape", "round");
  MPI_Info_set(first, "colour", "green");
  MPI_Info_dup(first, &copy);
  MPI_Info_delete(first, "colour");
  MPI_Info_get(first, "colour", 9, text, &flag);
  assert(!flag);
  MPI_Info_get_nthkey(first, 0, text);
  assert(strcmp(text, "shape") == 0);
  MPI_Info_get_string(copy, "colour", &length, text, &flag);
  assert(flag && length == 6 && strcmp(text, "gr") == 0);
  MPI_Info_get_valuelen(copy, "shape", &length, &flag);
  assert(flag && length == 5);
  MPI_Info_get_nkeys(copy, &length);
  assert(length == 2);
  MPI_Info_free(&first);
  MPI_Info_free(&copy);
  assert(first == MPI_INFO_NULL);
}

static void groups(void) {
  MPI_Group all, last, rest, joined, none;
  MPI_Comm half, copy, host, others;
  int result, highest = size - 1, ranks[] = {0, MPI_PROC_NULL}, translated[2];
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 1, &highest, &last);
  MPI_Group_difference(all, last, &rest);
  MPI_Group_union(last, rest, &joined);
  MPI_Group_intersection(last, rest, &none);
  MPI_Group_compare(none, MPI_GROUP_EMPTY, &result);
  assert(result == MPI_IDENT);
  MPI_Group_compare(joined, all, &result);
  assert(result == MPI_SIMILAR);
  MPI_Group_translate_ranks(joined, 2, ranks, all, translated);
  assert(translated[0] == highest && translated[1] == MPI_PROC_NULL);
  MPI_Group_rank(last, &result);
  assert(result == (rank == highest ? 0 : MPI_UNDEFINED));

  MPI_Comm_create(WORLD, rest, &others);
  assert((others == MPI_COMM_NULL) == (rank == highest));
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Comm_rank(half, &result);
  assert(result == (highest - rank) / 2);
  MPI_Comm_dup(half, &copy);
  MPI_Comm_compare(half, copy, &result);
  assert(result == MPI_CONGRUENT);
  MPI_Allreduce(&rank, &result, 1, MPI_INT, MPI_MIN, copy);
  assert(result == rank % 2);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &result);
  assert(result == size);
  MPI_Comm_free(&half);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&host);
  if (others != MPI_COMM_NULL) MPI_Comm_free(&others);
  MPI_Group* made[] = {&all, &last, &rest, &joined, &none};
  for (int index = 0; index < COUNT_OF(made); ++index) MPI_Group_free(made[index]);
}

/* Of the ints 0, 1, 2 and so on, `count` items of the type pick `picked`, which ends with -1. Frees the type.
 */
static void picks(MPI_Datatype type, int count, MPI_Aint lower, MPI_Aint extent, const int* picked) {
  int numbers[40], found[40], length;
  MPI_Aint found_lower, found_extent;
  MPI_Status status;
  for (int index = 0; index < 40; ++index) numbers[index] = index - 8;
  MPI_Type_commit(&type);
  MPI_Type_get_extent(type, &found_lower, &found_extent);
  assert(found_lower == lower * 4 && found_extent == extent * 4);
  MPI_Sendrecv(numbers + 8, count, type, 0, 0, found, 40, MPI_INT, 0, 0, MPI_COMM_SELF, &status);
  MPI_Get_count(&status, MPI_INT, &length);
  assert(picked[length] == -1 && memcmp(found, picked, length * sizeof *found) == 0);
  MPI_Type_free(&type);
}

static void types(void) {
  MPI_Datatype type, part;
  MPI_Type_contiguous(2, MPI_INT, &type);
  picks(type, 2, 0, 2, (int[]){0, 1, 2, 3, -1});
  MPI_Type_contiguous(0, MPI_INT, &type);
  picks(type, 2, 0, 0, (int[]){-1});
  MPI_Type_vector(2, 2, 3, MPI_INT, &type);
  picks(type, 2, 0, 5, (int[]){0, 1, 3, 4, 5, 6, 8, 9, -1});
  MPI_Type_create_hvector(3, 1, -8, MPI_INT, &type);
  picks(type, 1, -4, 5, (int[]){0, -2, -4, -1});
  MPI_Type_indexed(3, (int[]){1, 0, 2}, (int[]){4, 9, 1}, MPI_INT, &type);
  picks(type, 2, 1, 4, (int[]){4, 1, 2, 8, 5, 6, -1});
  MPI_Type_create_hindexed(2, (int[]){2, 1}, (MPI_Aint[]){8, 0}, MPI_INT, &type);
  picks(type, 1, 0, 4, (int[]){2, 3, 0, -1});
  MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){12, 4}, MPI_INT, &type);
  picks(type, 1, 1, 3, (int[]){3, 1, -1});
  MPI_Type_create_resized(MPI_INT, -4, 12, &part);
  MPI_Type_create_indexed_block(2, 2, (int[]){3, 0}, part, &type);
  MPI_Type_free(&part);
  picks(type, 1, -1, 15, (int[]){9, 12, 0, 3, -1});
  MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_C, MPI_INT, &part);
  MPI_Type_dup(part, &type);
  picks(type, 2, 0, 12, (int[]){5, 6, 9, 10, 17, 18, 21, 22, -1});
  MPI_Aint lower, extent;
  MPI_Type_get_true_extent(part, &lower, &extent);
  assert(lower == 20 && extent == 24);
  MPI_Type_free(&part);
  MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_FORTRAN, MPI_INT, &type);
  picks(type, 1, 0, 12, (int[]){4, 5, 7, 8, -1});

  struct Record {
    double weight;
    char letter;
  } records[2] = {{rank, 'a'}, {2.5, 'b'}};
  int bytes;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct Record, letter)},
                         (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
  MPI_Type_commit(&type);
  MPI_Type_size(type, &bytes);
  MPI_Type_get_extent(type, &lower, &extent);
  assert(bytes == 9 && extent == sizeof(struct Record));
  if (rank != 1) memset(records, 0, sizeof records);
  MPI_Bcast(records, 2, type, 1, WORLD);
  assert(records[0].weight == 1 && records[1].letter == 'b');
  MPI_Type_free(&type);

  int absolute = rank;
  MPI_Get_address(&absolute, &lower);
  MPI_Type_create_hindexed(1, (int[]){1}, &lower, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(MPI_BOTTOM, 1, type, 1, WORLD);
  assert(absolute == 1);
  MPI_Type_free(&type);
}

static void messages(void) {
  int sent[] = {10, 20, 30, 40}, got[4] = {0}, flag = 0, index;
  MPI_Request requests[4];
  MPI_Status status, statuses[4];
  MPI_Comm other;
  MPI_Comm_dup(WORLD, &other);
  /* Tags and communicators select, and the order decides among equals. */
  MPI_Isend(&sent[0], 1, MPI_INT, right, 1, other, &requests[0]);
  MPI_Isend(&sent[1], 1, MPI_INT, right, 1, WORLD, &requests[1]);
  MPI_Isend(&sent[2], 1, MPI_INT, right, 2, WORLD, &requests[2]);
  MPI_Isend(&sent[3], 1, MPI_INT, right, 1, WORLD, &requests[3]);
  MPI_Recv(&got[2], 1, MPI_INT, left, 2, WORLD, MPI_STATUS_IGNORE);
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
  assert(status.MPI_SOURCE == left && status.MPI_TAG == 1);
  MPI_Recv(&got[1], 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &status);
  MPI_Recv(&got[3], 1, MPI_INT, left, MPI_ANY_TAG, WORLD, &status);
  while (!flag) MPI_Iprobe(left, 1, other, &flag, &status);
  MPI_Recv(&got[0], 1, MPI_INT, left, 1, other, &status);
  MPI_Waitall(4, requests, statuses);
  assert(memcmp(sent, got, sizeof got) == 0 && requests[3] == MPI_REQUEST_NULL);
  MPI_Waitany(4, requests, &index, &status);
  assert(index == MPI_UNDEFINED);
  MPI_Barrier(WORLD);

  MPI_Irecv(&got[0], 1, MPI_INT, left, 5, WORLD, &requests[0]);
  MPI_Irecv(&got[1], 1, MPI_INT, left, 6, WORLD, &requests[1]);
  MPI_Testany(2, requests, &index, &flag, &status);
  assert(!flag);
  MPI_Barrier(WORLD);
  MPI_Ssend(&rank, 1, MPI_INT, right, 6, WORLD);
  MPI_Waitany(2, requests, &index, &status);
  assert(index == 1 && got[1] == left && status.MPI_TAG == 6);
  MPI_Barrier(WORLD);
  MPI_Isend(&size, 1, MPI_INT, right, 5, WORLD, &requests[1]);
  MPI_Request_free(&requests[1]);
  for (flag = 0; !flag;) MPI_Testall(2, requests, &flag, statuses);
  assert(got[0] == size && statuses[0].MPI_SOURCE == left);

  MPI_Send(sent, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(got, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  MPI_Get_count(&status, MPI_INT, &index);
  assert(status.MPI_SOURCE == MPI_PROC_NULL && index == 0);
  MPI_Comm_free(&other);
}

/* Does not commute. An item is a number and ten to the power of its length. */
static void append_digits(void* in, void* in_out, int* count, MPI_Datatype* type) {
  const long* first = in;
  long* second = in_out;
  for (int item = 0; item < 2 * *count; item += 2) {
    second[item] += first[item] * second[item + 1];
    second[item + 1] *= first[item + 1];
  }
}

static void collectives(void) {
  int* all = calloc(size, sizeof *all);
  int value = -1;
  MPI_Gather(&right, 1, MPI_INT, all, 1, MPI_INT, 1, WORLD);
  MPI_Scatter(all, 1, MPI_INT, &value, 1, MPI_INT, 1, WORLD);
  assert(value == right);
  all[rank] = 2 * rank;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, WORLD);
  for (int each = 0; each < size; ++each) assert(all[each] == 2 * each);
  free(all);
  value = rank + 1;
  MPI_Reduce(rank == 0 ? MPI_IN_PLACE : &value, rank == 0 ? &value : NULL, 1, MPI_INT, MPI_SUM, 0, WORLD);
  assert(value == (rank == 0 ? size * (size + 1) / 2 : rank + 1));

  struct {
    double value;
    int location;
  } pairs[2] = {{rank, rank}, {7, rank}};
  MPI_Allreduce(MPI_IN_PLACE, pairs, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
  assert(pairs[0].location == size - 1 && pairs[1].value == 7 && pairs[1].location == 0);

  long digits[] = {rank + 1, 10}, number[2], expected = 0;
  MPI_Datatype type;
  MPI_Op op;
  MPI_Type_contiguous(2, MPI_LONG, &type);
  MPI_Type_commit(&type);
  MPI_Op_create(append_digits, 0, &op);
  MPI_Allreduce(digits, number, 1, type, op, WORLD);
  for (int each = 1; each <= size; ++each) expected = 10 * expected + each;
  assert(number[0] == expected);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
}
