/* Part of mpi.h: collective communication, and the operators of reductions. */
#ifndef SHMCHECK_MPI_COLLECTIVES_H
#define SHMCHECK_MPI_COLLECTIVES_H

#include "types.h"

SHMCHECK_MPI(int, Barrier, (MPI_Comm comm));
SHMCHECK_MPI(int, Ibarrier, (MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Bcast, (void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm));
SHMCHECK_MPI(int, Ibcast,
             (void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Gather,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, int root, MPI_Comm comm));
SHMCHECK_MPI(int, Igather,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Gatherv,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive,
              const int receive_counts[], const int receive_places[], MPI_Datatype receive_type, int root,
              MPI_Comm comm));
SHMCHECK_MPI(int, Igatherv,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive,
              const int receive_counts[], const int receive_places[], MPI_Datatype receive_type, int root,
              MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Scatter,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, int root, MPI_Comm comm));
SHMCHECK_MPI(int, Iscatter,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, int root, MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Scatterv,
             (const void* send, const int send_counts[], const int send_places[], MPI_Datatype send_type,
              void* receive, int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm));
SHMCHECK_MPI(int, Iscatterv,
             (const void* send, const int send_counts[], const int send_places[], MPI_Datatype send_type,
              void* receive, int receive_count, MPI_Datatype receive_type, int root, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Allgather,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, MPI_Comm comm));
SHMCHECK_MPI(int, Iallgather,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Allgatherv,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive,
              const int receive_counts[], const int receive_places[], MPI_Datatype receive_type,
              MPI_Comm comm));
SHMCHECK_MPI(int, Iallgatherv,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive,
              const int receive_counts[], const int receive_places[], MPI_Datatype receive_type,
              MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Alltoall,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, MPI_Comm comm));
SHMCHECK_MPI(int, Ialltoall,
             (const void* send, int send_count, MPI_Datatype send_type, void* receive, int receive_count,
              MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Alltoallv,
             (const void* send, const int send_counts[], const int send_places[], MPI_Datatype send_type,
              void* receive, const int receive_counts[], const int receive_places[],
              MPI_Datatype receive_type, MPI_Comm comm));
SHMCHECK_MPI(int, Ialltoallv,
             (const void* send, const int send_counts[], const int send_places[], MPI_Datatype send_type,
              void* receive, const int receive_counts[], const int receive_places[],
              MPI_Datatype receive_type, MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Alltoallw,
             (const void* send, const int send_counts[], const int send_places[],
              const MPI_Datatype send_types[], void* receive, const int receive_counts[],
              const int receive_places[], const MPI_Datatype receive_types[], MPI_Comm comm));
SHMCHECK_MPI(int, Ialltoallw,
             (const void* send, const int send_counts[], const int send_places[],
              const MPI_Datatype send_types[], void* receive, const int receive_counts[],
              const int receive_places[], const MPI_Datatype receive_types[], MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Reduce,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, int root,
              MPI_Comm comm));
SHMCHECK_MPI(int, Ireduce,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, int root,
              MPI_Comm comm, MPI_Request* request));
SHMCHECK_MPI(int, Allreduce,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));
SHMCHECK_MPI(int, Iallreduce,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Scan,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));
SHMCHECK_MPI(int, Iscan,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Exscan,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));
SHMCHECK_MPI(int, Iexscan,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Reduce_scatter_block,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm));
SHMCHECK_MPI(int, Ireduce_scatter_block,
             (const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Reduce_scatter,
             (const void* send, void* receive, const int counts[], MPI_Datatype type, MPI_Op op,
              MPI_Comm comm));
SHMCHECK_MPI(int, Ireduce_scatter,
             (const void* send, void* receive, const int counts[], MPI_Datatype type, MPI_Op op,
              MPI_Comm comm, MPI_Request* request));

SHMCHECK_MPI(int, Op_create, (MPI_User_function * function, int commutes, MPI_Op* op));
SHMCHECK_MPI(int, Op_free, (MPI_Op * op));
SHMCHECK_MPI(int, Op_commutative, (MPI_Op op, int* commutes));
SHMCHECK_MPI(int, Reduce_local, (const void* in, void* in_out, int count, MPI_Datatype type, MPI_Op op));

#endif
