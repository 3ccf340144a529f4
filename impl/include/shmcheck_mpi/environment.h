/* Part of mpi.h: starting and ending, errors and info. */
#ifndef SHMCHECK_MPI_ENVIRONMENT_H
#define SHMCHECK_MPI_ENVIRONMENT_H

#include "types.h"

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
/* Does nothing, unless a profiling layer defines it. */
int MPI_Pcontrol(int level, ...);
int PMPI_Pcontrol(int level, ...);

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

#endif
