/* Part of mpi.h: groups, communicators and Cartesian topologies. */
#ifndef SHMCHECK_MPI_COMMUNICATORS_H
#define SHMCHECK_MPI_COMMUNICATORS_H

#include "types.h"

/* Groups */
SHMCHECK_MPI(int, Group_size, (MPI_Group group, int* size));
SHMCHECK_MPI(int, Group_rank, (MPI_Group group, int* rank));
SHMCHECK_MPI(int, Group_translate_ranks,
             (MPI_Group from, int count, const int ranks[], MPI_Group to, int translated[]));
SHMCHECK_MPI(int, Group_compare, (MPI_Group left, MPI_Group right, int* result));
SHMCHECK_MPI(int, Group_incl, (MPI_Group group, int count, const int ranks[], MPI_Group* made));
SHMCHECK_MPI(int, Group_excl, (MPI_Group group, int count, const int ranks[], MPI_Group* made));
SHMCHECK_MPI(int, Group_union, (MPI_Group left, MPI_Group right, MPI_Group* made));
SHMCHECK_MPI(int, Group_intersection, (MPI_Group left, MPI_Group right, MPI_Group* made));
SHMCHECK_MPI(int, Group_difference, (MPI_Group left, MPI_Group right, MPI_Group* made));
SHMCHECK_MPI(int, Group_free, (MPI_Group * group));
SHMCHECK_MPI(int, Group_range_incl, (MPI_Group group, int count, int ranges[][3], MPI_Group* made));
SHMCHECK_MPI(int, Group_range_excl, (MPI_Group group, int count, int ranges[][3], MPI_Group* made));

/* Communicators */
SHMCHECK_MPI(int, Comm_rank, (MPI_Comm comm, int* rank));
SHMCHECK_MPI(int, Comm_size, (MPI_Comm comm, int* size));
SHMCHECK_MPI(int, Comm_group, (MPI_Comm comm, MPI_Group* group));
SHMCHECK_MPI(int, Comm_compare, (MPI_Comm left, MPI_Comm right, int* result));
SHMCHECK_MPI(int, Comm_get_attr, (MPI_Comm comm, int keyval, void* value, int* flag));
SHMCHECK_MPI(int, Comm_dup, (MPI_Comm comm, MPI_Comm* made));
SHMCHECK_MPI(int, Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm* made));
SHMCHECK_MPI(int, Comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm* made));
SHMCHECK_MPI(int, Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made));
SHMCHECK_MPI(int, Comm_free, (MPI_Comm * comm));
SHMCHECK_MPI(int, Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm* made));
SHMCHECK_MPI(int, Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made));
SHMCHECK_MPI(int, Comm_set_name, (MPI_Comm comm, const char* name));
SHMCHECK_MPI(int, Comm_get_name, (MPI_Comm comm, char* name, int* length));
SHMCHECK_MPI(int, Comm_set_info, (MPI_Comm comm, MPI_Info info));
SHMCHECK_MPI(int, Comm_get_info, (MPI_Comm comm, MPI_Info* info));
SHMCHECK_MPI(int, Comm_get_parent, (MPI_Comm * parent));
SHMCHECK_MPI(int, Comm_create_keyval,
             (MPI_Comm_copy_attr_function * on_copy, MPI_Comm_delete_attr_function* on_delete, int* keyval,
              void* state));
SHMCHECK_MPI(int, Comm_free_keyval, (int* keyval));
SHMCHECK_MPI(int, Comm_set_attr, (MPI_Comm comm, int keyval, void* value));
SHMCHECK_MPI(int, Comm_delete_attr, (MPI_Comm comm, int keyval));

/* Intercommunicators */
SHMCHECK_MPI(int, Intercomm_create,
             (MPI_Comm local, int leader, MPI_Comm bridge, int remote_leader, int tag, MPI_Comm* made));
SHMCHECK_MPI(int, Intercomm_merge, (MPI_Comm comm, int is_high, MPI_Comm* made));
SHMCHECK_MPI(int, Comm_test_inter, (MPI_Comm comm, int* flag));
SHMCHECK_MPI(int, Comm_remote_size, (MPI_Comm comm, int* size));
SHMCHECK_MPI(int, Comm_remote_group, (MPI_Comm comm, MPI_Group* group));

/* Cartesian topologies */
SHMCHECK_MPI(int, Dims_create, (int nodes, int dimensions, int sizes[]));
SHMCHECK_MPI(int, Cart_create,
             (MPI_Comm comm, int dimensions, const int sizes[], const int periods[], int reorder,
              MPI_Comm* made));
SHMCHECK_MPI(int, Cart_sub, (MPI_Comm comm, const int remain[], MPI_Comm* made));
SHMCHECK_MPI(int, Cart_map,
             (MPI_Comm comm, int dimensions, const int sizes[], const int periods[], int* rank));
SHMCHECK_MPI(int, Cart_get, (MPI_Comm comm, int room, int sizes[], int periods[], int coordinates[]));
SHMCHECK_MPI(int, Cart_coords, (MPI_Comm comm, int rank, int room, int coordinates[]));
SHMCHECK_MPI(int, Cart_rank, (MPI_Comm comm, const int coordinates[], int* rank));
SHMCHECK_MPI(int, Cart_shift, (MPI_Comm comm, int dimension, int distance, int* source, int* destination));
SHMCHECK_MPI(int, Cartdim_get, (MPI_Comm comm, int* dimensions));
SHMCHECK_MPI(int, Topo_test, (MPI_Comm comm, int* kind));

/* MPI_COMM_DUP_FN and MPI_TYPE_DUP_FN. */
MPI_Comm_copy_attr_function MPIX_Copy_attribute;

#endif
