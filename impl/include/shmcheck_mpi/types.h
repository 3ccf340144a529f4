/* Part of mpi.h: the types. */
#ifndef SHMCHECK_MPI_TYPES_H
#define SHMCHECK_MPI_TYPES_H

#include <stddef.h>
#include <stdint.h>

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
typedef int MPI_Message;

typedef struct MPI_Status {
  int MPI_SOURCE; /* NOLINT(readability-identifier-naming) */
  int MPI_TAG;    /* NOLINT(readability-identifier-naming) */
  int MPI_ERROR;  /* NOLINT(readability-identifier-naming) */
  int private_is_cancelled;
  MPI_Count private_bytes;
  /* For tools: how many messages the sender had sent to the receiver before this one. */
  MPI_Count MPIX_SEQUENCE; /* NOLINT(readability-identifier-naming) */
} MPI_Status;

typedef void MPI_User_function(void* in, void* in_out, int* count, MPI_Datatype* type);
typedef void MPI_Comm_errhandler_function(MPI_Comm* comm, int* code, ...);
typedef void MPI_Win_errhandler_function(MPI_Win* win, int* code, ...);
typedef int MPI_Win_copy_attr_function(MPI_Win win, int keyval, void* state, void* value, void* copy,
                                       int* copied);
typedef int MPI_Win_delete_attr_function(MPI_Win win, int keyval, void* value, void* state);
typedef MPI_Win_copy_attr_function MPI_Comm_copy_attr_function;
typedef MPI_Win_delete_attr_function MPI_Comm_delete_attr_function;
typedef MPI_Win_copy_attr_function MPI_Type_copy_attr_function;
typedef MPI_Win_delete_attr_function MPI_Type_delete_attr_function;

/* Declares a call. Each MPI_name is a weak alias of PMPI_name, so a profiling layer can define it. The
 * library calls neither. */
#define SHMCHECK_MPI(result, name, parameters) \
  result MPI_##name parameters;                \
  result PMPI_##name parameters

#endif
