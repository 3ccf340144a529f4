/* Part of mpi.h: datatypes and packing. */
#ifndef SHMCHECK_MPI_DATATYPES_H
#define SHMCHECK_MPI_DATATYPES_H

#include "types.h"

SHMCHECK_MPI(int, Type_contiguous, (int count, MPI_Datatype old, MPI_Datatype* made));
SHMCHECK_MPI(int, Type_vector, (int count, int length, int stride, MPI_Datatype old, MPI_Datatype* made));
SHMCHECK_MPI(int, Type_create_hvector,
             (int count, int length, MPI_Aint stride, MPI_Datatype old, MPI_Datatype* made));
SHMCHECK_MPI(int, Type_indexed,
             (int count, const int lengths[], const int displacements[], MPI_Datatype old,
              MPI_Datatype* made));
SHMCHECK_MPI(int, Type_create_hindexed,
             (int count, const int lengths[], const MPI_Aint displacements[], MPI_Datatype old,
              MPI_Datatype* made));
SHMCHECK_MPI(int, Type_create_indexed_block,
             (int count, int length, const int displacements[], MPI_Datatype old, MPI_Datatype* made));
SHMCHECK_MPI(int, Type_create_hindexed_block,
             (int count, int length, const MPI_Aint displacements[], MPI_Datatype old, MPI_Datatype* made));
SHMCHECK_MPI(int, Type_create_struct,
             (int count, const int lengths[], const MPI_Aint displacements[], const MPI_Datatype types[],
              MPI_Datatype* made));
SHMCHECK_MPI(int, Type_create_subarray,
             (int dimensions, const int sizes[], const int subsizes[], const int starts[], int order,
              MPI_Datatype old, MPI_Datatype* made));
SHMCHECK_MPI(int, Type_create_resized,
             (MPI_Datatype old, MPI_Aint lower_bound, MPI_Aint extent, MPI_Datatype* made));
SHMCHECK_MPI(int, Type_dup, (MPI_Datatype old, MPI_Datatype* made));
SHMCHECK_MPI(int, Type_commit, (MPI_Datatype * type));
SHMCHECK_MPI(int, Type_free, (MPI_Datatype * type));
SHMCHECK_MPI(int, Type_size, (MPI_Datatype type, int* size));
SHMCHECK_MPI(int, Type_get_extent, (MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent));
SHMCHECK_MPI(int, Type_get_true_extent, (MPI_Datatype type, MPI_Aint* lower_bound, MPI_Aint* extent));
SHMCHECK_MPI(int, Type_get_name, (MPI_Datatype type, char* name, int* length));
SHMCHECK_MPI(int, Type_set_name, (MPI_Datatype type, const char* name));
SHMCHECK_MPI(int, Type_size_x, (MPI_Datatype type, MPI_Count* size));
SHMCHECK_MPI(int, Type_get_extent_x, (MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent));
SHMCHECK_MPI(int, Type_get_true_extent_x, (MPI_Datatype type, MPI_Count* lower_bound, MPI_Count* extent));
SHMCHECK_MPI(int, Type_get_envelope,
             (MPI_Datatype type, int* integers, int* addresses, int* types, int* combiner));
SHMCHECK_MPI(int, Type_get_contents,
             (MPI_Datatype type, int integer_room, int address_room, int type_room, int integers[],
              MPI_Aint addresses[], MPI_Datatype types[]));
SHMCHECK_MPI(int, Type_match_size, (int kind, int size, MPI_Datatype* type));
SHMCHECK_MPI(int, Type_create_keyval,
             (MPI_Type_copy_attr_function * on_copy, MPI_Type_delete_attr_function* on_delete, int* keyval,
              void* state));
SHMCHECK_MPI(int, Type_free_keyval, (int* keyval));
SHMCHECK_MPI(int, Type_set_attr, (MPI_Datatype type, int keyval, void* value));
SHMCHECK_MPI(int, Type_get_attr, (MPI_Datatype type, int keyval, void* value, int* flag));
SHMCHECK_MPI(int, Type_delete_attr, (MPI_Datatype type, int keyval));
SHMCHECK_MPI(int, Pack,
             (const void* buffer, int count, MPI_Datatype type, void* packed, int size, int* position,
              MPI_Comm comm));
SHMCHECK_MPI(int, Unpack,
             (const void* packed, int size, int* position, void* buffer, int count, MPI_Datatype type,
              MPI_Comm comm));
SHMCHECK_MPI(int, Pack_size, (int count, MPI_Datatype type, MPI_Comm comm, int* size));

#endif
