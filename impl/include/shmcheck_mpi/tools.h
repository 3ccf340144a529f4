/* Part of mpi.h: what tools can ask the library, and what it asks them. */
#ifndef SHMCHECK_MPI_TOOLS_H
#define SHMCHECK_MPI_TOOLS_H

#include "types.h"

/* `bytes` bytes at `displacement` hold values of the basic type `type`, side by side. */
typedef struct MPIX_Type_block {
  MPI_Aint displacement;
  MPI_Aint bytes;
  MPI_Datatype type;
} MPIX_Type_block;

/* The type map of one item, in its order. The blocks last until the type is freed; a pair such as
 * MPI_DOUBLE_INT shows as its two members. `element` is the one predefined type, a pair too, that all of it
 * is made of, or MPI_DATATYPE_NULL. Returns MPI_ERR_TYPE for what is no type, and calls no error handler. */
int MPIX_Type_get_blocks(MPI_Datatype type, const MPIX_Type_block** blocks, MPI_Aint* count,
                         MPI_Datatype* element, int* is_committed);

/* The ranks in MPI_COMM_WORLD of the members of a group or communicator, which last until it is
 * freed. An intercommunicator gives both its groups, in the same order in all members. Returns MPI_ERR_ARG
 * for any other handle. Neither of the two calls allocates memory. */
int MPIX_Get_world_ranks(int handle, const int** ranks, int* count);

/* Where the standard leaves a choice. The answer 0 is always right. */
/* NOLINTNEXTLINE(readability-identifier-naming) */
typedef enum MPIX_Question {
  /* 1: a send or a collective call that could complete now waits until its receive, or all members, have
     begun. */
  MPIX_WAITS_FOR_PEERS,
  /* 1: a blocking collective call waits only for the data that it needs. All members must get one answer. */
  MPIX_RETURNS_EARLY,
  /* 1: a receive that names its sender is matched as late as one with MPI_ANY_SOURCE. */
  MPIX_MATCHES_LATE,
  /* 1: a call that does not wait leaves such receives unmatched for now. */
  MPIX_PUTS_OFF_MATCHING,
  /* 1: a test or a probe that could succeed says "not yet". */
  MPIX_SAYS_NOT_YET,
  /* Which of the messages that could be matched is. */
  MPIX_WHICH_MESSAGE,
  /* Which of the complete requests is returned. */
  MPIX_WHICH_REQUEST,
  /* 1: MPI_Waitsome or MPI_Testsome leaves out a request that is complete. */
  MPIX_LEAVES_OUT_REQUEST
} MPIX_Question;

/* A tool that defines MPIX_tool makes these choices. The library then matches a receive with MPI_ANY_SOURCE
 * only when it has nothing else to do, so that every message that could come first is among the choices. */
typedef struct MPIX_Tool {
  /* Returns a number below `answers`. */
  int (*choose)(MPIX_Question question, int answers);
  /* A wait that MPIX_WAITS_FOR_PEERS began has ended. */
  void (*end_wait)(void);
  /* The program has made a call that the library lacks. */
  void (*miss_call)(const char* name);
} MPIX_Tool;

extern const MPIX_Tool MPIX_tool; /* NOLINT(readability-identifier-naming) */

/* Under MPI_THREAD_MULTIPLE a call holds the library's lock except while it waits. A tool may take the lock
 * around a call, to keep its own state in step. Both do nothing at a lower level. */
void MPIX_Lock_library(void);
void MPIX_Unlock_library(void);

#endif
