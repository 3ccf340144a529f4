/* Part of mpi.h: one-sided communication. */
#ifndef SHMCHECK_MPI_WINDOWS_H
#define SHMCHECK_MPI_WINDOWS_H

#include "types.h"

/* Windows */
SHMCHECK_MPI(int, Win_create,
             (void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* win));
SHMCHECK_MPI(int, Win_allocate,
             (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win));
SHMCHECK_MPI(int, Win_allocate_shared,
             (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win));
SHMCHECK_MPI(int, Win_shared_query, (MPI_Win win, int rank, MPI_Aint* size, int* unit, void* base));
SHMCHECK_MPI(int, Win_create_c,
             (void* base, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, MPI_Win* win));
SHMCHECK_MPI(int, Win_allocate_c,
             (MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win));
SHMCHECK_MPI(int, Win_allocate_shared_c,
             (MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win));
SHMCHECK_MPI(int, Win_shared_query_c, (MPI_Win win, int rank, MPI_Aint* size, MPI_Aint* unit, void* base));
SHMCHECK_MPI(int, Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win* win));
SHMCHECK_MPI(int, Win_attach, (MPI_Win win, void* base, MPI_Aint size));
SHMCHECK_MPI(int, Win_detach, (MPI_Win win, const void* base));
SHMCHECK_MPI(int, Win_free, (MPI_Win * win));
SHMCHECK_MPI(int, Win_get_group, (MPI_Win win, MPI_Group* group));
SHMCHECK_MPI(int, Win_set_info, (MPI_Win win, MPI_Info info));
SHMCHECK_MPI(int, Win_get_info, (MPI_Win win, MPI_Info* info));
SHMCHECK_MPI(int, Win_set_name, (MPI_Win win, const char* name));
SHMCHECK_MPI(int, Win_get_name, (MPI_Win win, char* name, int* length));
SHMCHECK_MPI(int, Win_create_keyval,
             (MPI_Win_copy_attr_function * on_copy, MPI_Win_delete_attr_function* on_delete, int* keyval,
              void* state));
SHMCHECK_MPI(int, Win_free_keyval, (int* keyval));
SHMCHECK_MPI(int, Win_set_attr, (MPI_Win win, int keyval, void* value));
SHMCHECK_MPI(int, Win_get_attr, (MPI_Win win, int keyval, void* value, int* flag));
SHMCHECK_MPI(int, Win_delete_attr, (MPI_Win win, int keyval));

/* One-sided operations */
SHMCHECK_MPI(int, Put,
             (const void* origin, int origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Win win));
SHMCHECK_MPI(int, Rput,
             (const void* origin, int origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request* request));
SHMCHECK_MPI(int, Get,
             (void* origin, int origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Win win));
SHMCHECK_MPI(int, Rget,
             (void* origin, int origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request* request));
SHMCHECK_MPI(int, Accumulate,
             (const void* origin, int origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win));
SHMCHECK_MPI(int, Raccumulate,
             (const void* origin, int origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win, MPI_Request* request));
SHMCHECK_MPI(int, Get_accumulate,
             (const void* origin, int origin_count, MPI_Datatype origin_type, void* result, int result_count,
              MPI_Datatype result_type, int rank, MPI_Aint displacement, int target_count,
              MPI_Datatype target_type, MPI_Op op, MPI_Win win));
SHMCHECK_MPI(int, Rget_accumulate,
             (const void* origin, int origin_count, MPI_Datatype origin_type, void* result, int result_count,
              MPI_Datatype result_type, int rank, MPI_Aint displacement, int target_count,
              MPI_Datatype target_type, MPI_Op op, MPI_Win win, MPI_Request* request));
SHMCHECK_MPI(int, Put_c,
             (const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
              MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win));
SHMCHECK_MPI(int, Rput_c,
             (const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
              MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win,
              MPI_Request* request));
SHMCHECK_MPI(int, Get_c,
             (void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              MPI_Count target_count, MPI_Datatype target_type, MPI_Win win));
SHMCHECK_MPI(int, Rget_c,
             (void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank, MPI_Aint displacement,
              MPI_Count target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request* request));
SHMCHECK_MPI(int, Accumulate_c,
             (const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
              MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Op op,
              MPI_Win win));
SHMCHECK_MPI(int, Raccumulate_c,
             (const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, int rank,
              MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win,
              MPI_Request* request));
SHMCHECK_MPI(int, Get_accumulate_c,
             (const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, void* result,
              MPI_Count result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
              MPI_Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win));
SHMCHECK_MPI(int, Rget_accumulate_c,
             (const void* origin, MPI_Count origin_count, MPI_Datatype origin_type, void* result,
              MPI_Count result_count, MPI_Datatype result_type, int rank, MPI_Aint displacement,
              MPI_Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win,
              MPI_Request* request));
SHMCHECK_MPI(int, Fetch_and_op,
             (const void* origin, void* result, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Op op,
              MPI_Win win));
SHMCHECK_MPI(int, Compare_and_swap,
             (const void* origin, const void* compare, void* result, MPI_Datatype type, int rank,
              MPI_Aint displacement, MPI_Win win));

/* One-sided synchronisation */
SHMCHECK_MPI(int, Win_fence, (int assertions, MPI_Win win));
SHMCHECK_MPI(int, Win_post, (MPI_Group group, int assertions, MPI_Win win));
SHMCHECK_MPI(int, Win_start, (MPI_Group group, int assertions, MPI_Win win));
SHMCHECK_MPI(int, Win_complete, (MPI_Win win));
SHMCHECK_MPI(int, Win_wait, (MPI_Win win));
SHMCHECK_MPI(int, Win_test, (MPI_Win win, int* flag));
SHMCHECK_MPI(int, Win_lock, (int kind, int rank, int assertions, MPI_Win win));
SHMCHECK_MPI(int, Win_unlock, (int rank, MPI_Win win));
SHMCHECK_MPI(int, Win_lock_all, (int assertions, MPI_Win win));
SHMCHECK_MPI(int, Win_unlock_all, (MPI_Win win));
SHMCHECK_MPI(int, Win_flush, (int rank, MPI_Win win));
SHMCHECK_MPI(int, Win_flush_all, (MPI_Win win));
SHMCHECK_MPI(int, Win_flush_local, (int rank, MPI_Win win));
SHMCHECK_MPI(int, Win_flush_local_all, (MPI_Win win));
SHMCHECK_MPI(int, Win_sync, (MPI_Win win));

#endif
