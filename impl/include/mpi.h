/* The part of MPI 4.1 that one-sided programs use, for C and C++, on one host. See docs/windows.md. */
#ifndef SHMCHECK_MPI_H
#define SHMCHECK_MPI_H

#include <stddef.h>
#include <stdint.h>

#define MPI_VERSION 4
#define MPI_SUBVERSION 1

#ifdef __cplusplus
extern "C" {
#endif

typedef long MPI_Aint;
typedef long long MPI_Offset;
typedef long long MPI_Count;

/* A handle's top byte is its kind, so one of another kind is refused. Every null handle is 0. */
typedef int MPI_Comm;
typedef int MPI_Group;
typedef int MPI_Datatype;
typedef int MPI_Op;
typedef int MPI_Errhandler;
typedef int MPI_Info;
typedef int MPI_Request;
typedef int MPI_Win;

typedef struct MPI_Status {
  int MPI_SOURCE; /* NOLINT(readability-identifier-naming) */
  int MPI_TAG;    /* NOLINT(readability-identifier-naming) */
  int MPI_ERROR;  /* NOLINT(readability-identifier-naming) */
  MPI_Count private_bytes;
  /* For tools: how many messages the sender had sent to the receiver before this one. */
  MPI_Count MPIX_SEQUENCE; /* NOLINT(readability-identifier-naming) */
} MPI_Status;

#define MPI_COMM_NULL 0
#define MPI_GROUP_NULL 0
#define MPI_DATATYPE_NULL 0
#define MPI_OP_NULL 0
#define MPI_ERRHANDLER_NULL 0
#define MPI_INFO_NULL 0
#define MPI_REQUEST_NULL 0
#define MPI_WIN_NULL 0

#define MPI_COMM_WORLD 0x01000000
#define MPI_COMM_SELF 0x01000001

#define MPI_GROUP_EMPTY 0x02000000

#define MPI_CHAR 0x03000000
#define MPI_SIGNED_CHAR 0x03000001
#define MPI_UNSIGNED_CHAR 0x03000002
#define MPI_BYTE 0x03000003
#define MPI_WCHAR 0x03000004
#define MPI_SHORT 0x03000005
#define MPI_UNSIGNED_SHORT 0x03000006
#define MPI_INT 0x03000007
#define MPI_UNSIGNED 0x03000008
#define MPI_LONG 0x03000009
#define MPI_UNSIGNED_LONG 0x0300000a
#define MPI_LONG_LONG_INT 0x0300000b
#define MPI_UNSIGNED_LONG_LONG 0x0300000c
#define MPI_INT8_T 0x0300000d
#define MPI_INT16_T 0x0300000e
#define MPI_INT32_T 0x0300000f
#define MPI_INT64_T 0x03000010
#define MPI_UINT8_T 0x03000011
#define MPI_UINT16_T 0x03000012
#define MPI_UINT32_T 0x03000013
#define MPI_UINT64_T 0x03000014
#define MPI_AINT 0x03000015
#define MPI_OFFSET 0x03000016
#define MPI_COUNT 0x03000017
#define MPI_C_BOOL 0x03000018
#define MPI_CXX_BOOL 0x03000019
#define MPI_FLOAT 0x0300001a
#define MPI_DOUBLE 0x0300001b
#define MPI_LONG_DOUBLE 0x0300001c
#define MPI_C_FLOAT_COMPLEX 0x0300001d
#define MPI_C_DOUBLE_COMPLEX 0x0300001e
#define MPI_C_LONG_DOUBLE_COMPLEX 0x0300001f
#define MPI_CXX_FLOAT_COMPLEX 0x03000020
#define MPI_CXX_DOUBLE_COMPLEX 0x03000021
#define MPI_CXX_LONG_DOUBLE_COMPLEX 0x03000022
#define MPI_FLOAT_INT 0x03000023
#define MPI_DOUBLE_INT 0x03000024
#define MPI_LONG_INT 0x03000025
#define MPI_2INT 0x03000026
#define MPI_SHORT_INT 0x03000027
#define MPI_LONG_DOUBLE_INT 0x03000028
#define MPI_LONG_LONG MPI_LONG_LONG_INT
#define MPI_C_COMPLEX MPI_C_FLOAT_COMPLEX

#define MPI_MAX 0x04000000
#define MPI_MIN 0x04000001
#define MPI_SUM 0x04000002
#define MPI_PROD 0x04000003
#define MPI_LAND 0x04000004
#define MPI_BAND 0x04000005
#define MPI_LOR 0x04000006
#define MPI_BOR 0x04000007
#define MPI_LXOR 0x04000008
#define MPI_BXOR 0x04000009
#define MPI_MINLOC 0x0400000a
#define MPI_MAXLOC 0x0400000b
#define MPI_REPLACE 0x0400000c
#define MPI_NO_OP 0x0400000d

#define MPI_ERRORS_ARE_FATAL 0x05000000
#define MPI_ERRORS_RETURN 0x05000001
#define MPI_ERRORS_ABORT 0x05000002

#define MPI_INFO_ENV 0x06000000

#define MPI_SUCCESS 0
#define MPI_ERR_BUFFER 1
#define MPI_ERR_COUNT 2
#define MPI_ERR_TYPE 3
#define MPI_ERR_TAG 4
#define MPI_ERR_COMM 5
#define MPI_ERR_RANK 6
#define MPI_ERR_REQUEST 7
#define MPI_ERR_ROOT 8
#define MPI_ERR_GROUP 9
#define MPI_ERR_OP 10
#define MPI_ERR_TOPOLOGY 11
#define MPI_ERR_DIMS 12
#define MPI_ERR_ARG 13
#define MPI_ERR_UNKNOWN 14
#define MPI_ERR_TRUNCATE 15
#define MPI_ERR_OTHER 16
#define MPI_ERR_INTERN 17
#define MPI_ERR_IN_STATUS 18
#define MPI_ERR_PENDING 19
#define MPI_ERR_KEYVAL 20
#define MPI_ERR_NO_MEM 21
#define MPI_ERR_BASE 22
#define MPI_ERR_INFO_KEY 23
#define MPI_ERR_INFO_VALUE 24
#define MPI_ERR_INFO_NOKEY 25
#define MPI_ERR_INFO 26
#define MPI_ERR_WIN 27
#define MPI_ERR_SIZE 28
#define MPI_ERR_DISP 29
#define MPI_ERR_LOCKTYPE 30
#define MPI_ERR_ASSERT 31
#define MPI_ERR_RMA_CONFLICT 32
#define MPI_ERR_RMA_SYNC 33
#define MPI_ERR_RMA_RANGE 34
#define MPI_ERR_RMA_ATTACH 35
#define MPI_ERR_RMA_SHARED 36
#define MPI_ERR_RMA_FLAVOR 37
#define MPI_ERR_PROC_ABORTED 38
#define MPI_ERR_VALUE_TOO_LARGE 39
#define MPI_ERR_ERRHANDLER 40
#define MPI_ERR_UNSUPPORTED_OPERATION 41
#define MPI_ERR_LASTCODE 42

/* Far from 0, so that a rank or tag that is off by one is an error, as it is in some other library. */
#define MPI_PROC_NULL (-32763)
#define MPI_ANY_SOURCE (-32764)
#define MPI_ANY_TAG (-32765)
#define MPI_UNDEFINED (-32766)
#define MPI_BOTTOM ((void*)0)
#define MPI_IN_PLACE ((void*)-1)
#define MPI_STATUS_IGNORE ((MPI_Status*)1)
#define MPI_STATUSES_IGNORE ((MPI_Status*)1)

#define MPI_MAX_PROCESSOR_NAME 128
#define MPI_MAX_LIBRARY_VERSION_STRING 128
#define MPI_MAX_ERROR_STRING 768
#define MPI_MAX_OBJECT_NAME 128
#define MPI_MAX_INFO_KEY 255
#define MPI_MAX_INFO_VAL 1024

#define MPI_THREAD_SINGLE 0
#define MPI_THREAD_FUNNELED 1
#define MPI_THREAD_SERIALIZED 2
#define MPI_THREAD_MULTIPLE 3

#define MPI_IDENT 0
#define MPI_CONGRUENT 1
#define MPI_SIMILAR 2
#define MPI_UNEQUAL 3

#define MPI_ORDER_C 1
#define MPI_ORDER_FORTRAN 2

#define MPI_COMM_TYPE_SHARED 1

#define MPI_LOCK_EXCLUSIVE 234
#define MPI_LOCK_SHARED 235

#define MPI_MODE_NOCHECK 1024
#define MPI_MODE_NOSTORE 2048
#define MPI_MODE_NOPUT 4096
#define MPI_MODE_NOPRECEDE 8192
#define MPI_MODE_NOSUCCEED 16384

#define MPI_WIN_FLAVOR_CREATE 1
#define MPI_WIN_FLAVOR_ALLOCATE 2
#define MPI_WIN_FLAVOR_DYNAMIC 3
#define MPI_WIN_FLAVOR_SHARED 4

#define MPI_WIN_SEPARATE 1
#define MPI_WIN_UNIFIED 2

#define MPI_KEYVAL_INVALID 0
#define MPI_WIN_BASE 1
#define MPI_WIN_SIZE 2
#define MPI_WIN_DISP_UNIT 3
#define MPI_WIN_CREATE_FLAVOR 4
#define MPI_WIN_MODEL 5
#define MPI_TAG_UB 6
#define MPI_WTIME_IS_GLOBAL 7
#define MPI_HOST 8
#define MPI_IO 9
#define MPI_LASTUSEDCODE 10
#define MPI_UNIVERSE_SIZE 11
#define MPI_APPNUM 12

typedef void MPI_User_function(void* in, void* in_out, int* count, MPI_Datatype* type);
typedef void MPI_Comm_errhandler_function(MPI_Comm* comm, int* code, ...);
typedef void MPI_Win_errhandler_function(MPI_Win* win, int* code, ...);
typedef int MPI_Win_copy_attr_function(MPI_Win win, int keyval, void* state, void* value, void* copy,
                                       int* copied);
typedef int MPI_Win_delete_attr_function(MPI_Win win, int keyval, void* value, void* state);

/* No call copies a window. */
#define MPI_WIN_NULL_COPY_FN ((MPI_Win_copy_attr_function*)0)
#define MPI_WIN_DUP_FN ((MPI_Win_copy_attr_function*)0)
#define MPI_WIN_NULL_DELETE_FN ((MPI_Win_delete_attr_function*)0)

/* Each MPI_name is a weak alias of PMPI_name, so a profiling layer can define it. The library calls neither.
 */
#define SHMCHECK_MPI(result, name, parameters) \
  result MPI_##name parameters;                \
  result PMPI_##name parameters

/* The environment */
SHMCHECK_MPI(int, Init, (int* argc, char*** argv));
SHMCHECK_MPI(int, Init_thread, (int* argc, char*** argv, int required, int* provided));
SHMCHECK_MPI(int, Initialized, (int* flag));
SHMCHECK_MPI(int, Finalize, (void));
SHMCHECK_MPI(int, Finalized, (int* flag));
SHMCHECK_MPI(int, Abort, (MPI_Comm comm, int code));
SHMCHECK_MPI(int, Query_thread, (int* provided));
SHMCHECK_MPI(int, Is_thread_main, (int* flag));
SHMCHECK_MPI(int, Get_version, (int* version, int* subversion));
SHMCHECK_MPI(int, Get_library_version, (char* text, int* length));
SHMCHECK_MPI(int, Get_processor_name, (char* name, int* length));
SHMCHECK_MPI(double, Wtime, (void));
SHMCHECK_MPI(double, Wtick, (void));
SHMCHECK_MPI(int, Alloc_mem, (MPI_Aint size, MPI_Info info, void* base));
SHMCHECK_MPI(int, Free_mem, (void* base));
SHMCHECK_MPI(int, Get_address, (const void* location, MPI_Aint* address));
SHMCHECK_MPI(MPI_Aint, Aint_add, (MPI_Aint base, MPI_Aint displacement));
SHMCHECK_MPI(MPI_Aint, Aint_diff, (MPI_Aint left, MPI_Aint right));

/* Errors */
SHMCHECK_MPI(int, Error_class, (int code, int* error_class));
SHMCHECK_MPI(int, Error_string, (int code, char* text, int* length));
SHMCHECK_MPI(int, Errhandler_free, (MPI_Errhandler * handler));
SHMCHECK_MPI(int, Comm_create_errhandler, (MPI_Comm_errhandler_function * function, MPI_Errhandler* handler));
SHMCHECK_MPI(int, Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handler));
SHMCHECK_MPI(int, Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler* handler));
SHMCHECK_MPI(int, Comm_call_errhandler, (MPI_Comm comm, int code));
SHMCHECK_MPI(int, Win_create_errhandler, (MPI_Win_errhandler_function * function, MPI_Errhandler* handler));
SHMCHECK_MPI(int, Win_set_errhandler, (MPI_Win win, MPI_Errhandler handler));
SHMCHECK_MPI(int, Win_get_errhandler, (MPI_Win win, MPI_Errhandler* handler));
SHMCHECK_MPI(int, Win_call_errhandler, (MPI_Win win, int code));

/* Info */
SHMCHECK_MPI(int, Info_create, (MPI_Info * info));
SHMCHECK_MPI(int, Info_dup, (MPI_Info info, MPI_Info* copy));
SHMCHECK_MPI(int, Info_free, (MPI_Info * info));
SHMCHECK_MPI(int, Info_set, (MPI_Info info, const char* key, const char* value));
SHMCHECK_MPI(int, Info_delete, (MPI_Info info, const char* key));
SHMCHECK_MPI(int, Info_get, (MPI_Info info, const char* key, int length, char* value, int* flag));
SHMCHECK_MPI(int, Info_get_string, (MPI_Info info, const char* key, int* room, char* value, int* flag));
SHMCHECK_MPI(int, Info_get_valuelen, (MPI_Info info, const char* key, int* length, int* flag));
SHMCHECK_MPI(int, Info_get_nkeys, (MPI_Info info, int* count));
SHMCHECK_MPI(int, Info_get_nthkey, (MPI_Info info, int index, char* key));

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

/* Datatypes */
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

/* Point to point */
SHMCHECK_MPI(int, Send, (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm));
SHMCHECK_MPI(int, Ssend,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm));
SHMCHECK_MPI(int, Isend,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Recv,
             (void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Status* status));
SHMCHECK_MPI(int, Irecv,
             (void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Sendrecv,
             (const void* send, int send_count, MPI_Datatype send_type, int receiver, int send_tag,
              void* receive, int receive_count, MPI_Datatype receive_type, int sender, int receive_tag,
              MPI_Comm comm, MPI_Status* status));
SHMCHECK_MPI(int, Probe, (int rank, int tag, MPI_Comm comm, MPI_Status* status));
SHMCHECK_MPI(int, Iprobe, (int rank, int tag, MPI_Comm comm, int* flag, MPI_Status* status));
SHMCHECK_MPI(int, Get_count, (const MPI_Status* status, MPI_Datatype type, int* count));

/* Requests */
SHMCHECK_MPI(int, Wait, (MPI_Request * request, MPI_Status* status));
SHMCHECK_MPI(int, Waitall, (int count, MPI_Request requests[], MPI_Status* statuses));
SHMCHECK_MPI(int, Waitany, (int count, MPI_Request requests[], int* index, MPI_Status* status));
SHMCHECK_MPI(int, Test, (MPI_Request * request, int* flag, MPI_Status* status));
SHMCHECK_MPI(int, Testall, (int count, MPI_Request requests[], int* flag, MPI_Status* statuses));
SHMCHECK_MPI(int, Testany, (int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status));
SHMCHECK_MPI(int, Request_free, (MPI_Request * request));

/* Collectives */
SHMCHECK_MPI(int, Barrier, (MPI_Comm comm));
SHMCHECK_MPI(int, Bcast, (void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm));
SHMCHECK_MPI(int, Gather,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, int root, MPI_Comm comm));
SHMCHECK_MPI(int, Scatter,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, int root, MPI_Comm comm));
SHMCHECK_MPI(int, Allgather,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, MPI_Comm comm));
SHMCHECK_MPI(int, Reduce,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, int root,
              MPI_Comm comm));
SHMCHECK_MPI(int, Allreduce,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));
SHMCHECK_MPI(int, Op_create, (MPI_User_function * function, int commutes, MPI_Op* op));
SHMCHECK_MPI(int, Op_free, (MPI_Op * op));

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

#undef SHMCHECK_MPI

/* For tools: `bytes` bytes at `displacement` hold values of the basic type `type`, side by side. */
typedef struct MPIX_Type_block {
  MPI_Aint displacement;
  MPI_Aint bytes;
  MPI_Datatype type;
} MPIX_Type_block;

/* For tools: the type map of one item, in its order. The blocks last until the type is freed; a pair such as
 * MPI_DOUBLE_INT shows as its two members. `element` is the one predefined type, a pair too, that all of it
 * is made of, or MPI_DATATYPE_NULL. Returns MPI_ERR_TYPE for what is no type, and calls no error handler. */
int MPIX_Type_get_blocks(MPI_Datatype type, const MPIX_Type_block** blocks, MPI_Aint* count,
                         MPI_Datatype* element, int* is_committed);

/* For tools: the ranks in MPI_COMM_WORLD of the members of a group or communicator, which last until it is
 * freed. Returns MPI_ERR_ARG for any other handle. Neither of the two calls allocates memory. */
int MPIX_Get_world_ranks(int handle, const int** ranks, int* count);

#ifdef __cplusplus
}
#endif

#include "mpi_unavailable.h"

#endif
