/* Part of mpi.h: messages, requests and statuses. */
#ifndef SHMCHECK_MPI_MESSAGES_H
#define SHMCHECK_MPI_MESSAGES_H

#include "types.h"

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
SHMCHECK_MPI(int, Bsend,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm));
SHMCHECK_MPI(int, Rsend,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm));
SHMCHECK_MPI(int, Issend,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Ibsend,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Irsend,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Send_init,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Ssend_init,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Bsend_init,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Rsend_init,
             (const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Recv_init,
             (void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request));
SHMCHECK_MPI(int, Sendrecv_replace,
             (void* buffer, int count, MPI_Datatype type, int receiver, int send_tag, int sender,
              int receive_tag, MPI_Comm comm, MPI_Status* status));
SHMCHECK_MPI(int, Mprobe, (int rank, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status));
SHMCHECK_MPI(int, Improbe,
             (int rank, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status));
SHMCHECK_MPI(int, Mrecv,
             (void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status));
SHMCHECK_MPI(int, Imrecv,
             (void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request));
SHMCHECK_MPI(int, Buffer_attach, (void* buffer, int size));
SHMCHECK_MPI(int, Buffer_detach, (void* address, int* size));
SHMCHECK_MPI(int, Get_elements, (const MPI_Status* status, MPI_Datatype type, int* count));
SHMCHECK_MPI(int, Get_elements_x, (const MPI_Status* status, MPI_Datatype type, MPI_Count* count));
SHMCHECK_MPI(int, Test_cancelled, (const MPI_Status* status, int* flag));

/* Requests */
SHMCHECK_MPI(int, Wait, (MPI_Request * request, MPI_Status* status));
SHMCHECK_MPI(int, Waitall, (int count, MPI_Request requests[], MPI_Status* statuses));
SHMCHECK_MPI(int, Waitany, (int count, MPI_Request requests[], int* index, MPI_Status* status));
SHMCHECK_MPI(int, Test, (MPI_Request * request, int* flag, MPI_Status* status));
SHMCHECK_MPI(int, Testall, (int count, MPI_Request requests[], int* flag, MPI_Status* statuses));
SHMCHECK_MPI(int, Testany, (int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status));
SHMCHECK_MPI(int, Request_free, (MPI_Request * request));
SHMCHECK_MPI(int, Waitsome,
             (int count, MPI_Request requests[], int* done, int indices[], MPI_Status* statuses));
SHMCHECK_MPI(int, Testsome,
             (int count, MPI_Request requests[], int* done, int indices[], MPI_Status* statuses));
SHMCHECK_MPI(int, Request_get_status, (MPI_Request request, int* flag, MPI_Status* status));
SHMCHECK_MPI(int, Start, (MPI_Request * request));
SHMCHECK_MPI(int, Cancel, (MPI_Request * request));
SHMCHECK_MPI(int, Startall, (int count, MPI_Request requests[]));

#endif
