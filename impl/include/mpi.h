/* MPI 4.1 for C and C++, on one host. docs/windows.md lists the calls. */
#ifndef SHMCHECK_MPI_H
#define SHMCHECK_MPI_H

#include <stddef.h>
#include <stdint.h>

#define MPI_VERSION 4
#define MPI_SUBVERSION 1

#ifdef __cplusplus
extern "C" {
#endif

#include "shmcheck_mpi/collectives.h"
#include "shmcheck_mpi/communicators.h"
#include "shmcheck_mpi/constants.h"
#include "shmcheck_mpi/datatypes.h"
#include "shmcheck_mpi/environment.h"
#include "shmcheck_mpi/messages.h"
#include "shmcheck_mpi/missing.h"
#include "shmcheck_mpi/tools.h"
#include "shmcheck_mpi/windows.h"

#undef SHMCHECK_MPI

#ifdef __cplusplus
}
#endif

#endif
