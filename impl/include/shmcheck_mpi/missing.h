/* Part of mpi.h: the calls that the library lacks. They link, and fail by name when they are reached. */
#ifndef SHMCHECK_MPI_MISSING_H
#define SHMCHECK_MPI_MISSING_H

#include "types.h"

typedef int MPI_File;
typedef int MPI_Session;
typedef int MPI_Fint;

#define MPI_FILE_NULL 0
#define MPI_SESSION_NULL 0
#define MPI_MODE_RDONLY 1
#define MPI_MODE_RDWR 2
#define MPI_MODE_WRONLY 4
#define MPI_MODE_CREATE 8
#define MPI_MODE_EXCL 16
#define MPI_MODE_DELETE_ON_CLOSE 32
#define MPI_MODE_UNIQUE_OPEN 64
#define MPI_MODE_APPEND 128
#define MPI_MODE_SEQUENTIAL 256
#define MPI_SEEK_SET 0
#define MPI_SEEK_CUR 1
#define MPI_SEEK_END 2
#define MPI_DISTRIBUTE_BLOCK 1
#define MPI_DISTRIBUTE_CYCLIC 2
#define MPI_DISTRIBUTE_NONE 3
#define MPI_DISTRIBUTE_DFLT_DARG (-1)
#define MPI_UNWEIGHTED ((int*)2)
#define MPI_WEIGHTS_EMPTY ((int*)3)
#define MPI_ARGV_NULL ((char**)0)
#define MPI_ARGVS_NULL ((char***)0)
#define MPI_ERRCODES_IGNORE ((int*)0)
#define MPI_MAX_PORT_NAME 256

#ifdef __cplusplus
typedef int MPIX_Missing_call(...);
#else
typedef int MPIX_Missing_call();
#endif

/* clang-format off */
#define SHMCHECK_MPI_MISSING_CALLS(X) \
  X(Add_error_class) X(Add_error_code) X(Add_error_string) X(Address) X(Allgather_init) X(Allgatherv_init) \
  X(Allreduce_init) X(Alltoall_init) X(Alltoallv_init) X(Alltoallw_init) X(Attr_delete) X(Attr_get) \
  X(Attr_put) X(Barrier_init) X(Bcast_init) X(Buffer_flush) X(Buffer_iflush) X(Close_port) X(Comm_accept) \
  X(Comm_attach_buffer) X(Comm_c2f) X(Comm_connect) X(Comm_create_from_group) X(Comm_detach_buffer) \
  X(Comm_disconnect) X(Comm_f2c) X(Comm_flush_buffer) X(Comm_idup) X(Comm_idup_with_info) \
  X(Comm_iflush_buffer) X(Comm_join) X(Comm_spawn) X(Comm_spawn_multiple) X(Dist_graph_create) \
  X(Dist_graph_create_adjacent) X(Dist_graph_neighbors) X(Dist_graph_neighbors_count) X(Errhandler_c2f) \
  X(Errhandler_create) X(Errhandler_f2c) X(Errhandler_get) X(Errhandler_set) X(Exscan_init) X(File_c2f) \
  X(File_close) X(File_delete) X(File_f2c) X(File_get_amode) X(File_get_atomicity) X(File_get_byte_offset) \
  X(File_get_errhandler) X(File_get_group) X(File_get_info) X(File_get_position) X(File_get_position_shared) \
  X(File_get_size) X(File_get_type_extent) X(File_get_type_extent_c) X(File_get_view) X(File_iread) \
  X(File_iread_all) X(File_iread_all_c) X(File_iread_at) X(File_iread_at_all) X(File_iread_at_all_c) \
  X(File_iread_at_c) X(File_iread_c) X(File_iread_shared) X(File_iread_shared_c) X(File_iwrite) \
  X(File_iwrite_all) X(File_iwrite_all_c) X(File_iwrite_at) X(File_iwrite_at_all) X(File_iwrite_at_all_c) \
  X(File_iwrite_at_c) X(File_iwrite_c) X(File_iwrite_shared) X(File_iwrite_shared_c) X(File_open) \
  X(File_preallocate) X(File_read) X(File_read_all) X(File_read_all_begin) X(File_read_all_begin_c) \
  X(File_read_all_c) X(File_read_all_end) X(File_read_at) X(File_read_at_all) X(File_read_at_all_begin) \
  X(File_read_at_all_begin_c) X(File_read_at_all_c) X(File_read_at_all_end) X(File_read_at_c) X(File_read_c) \
  X(File_read_ordered) X(File_read_ordered_begin) X(File_read_ordered_begin_c) X(File_read_ordered_c) \
  X(File_read_ordered_end) X(File_read_shared) X(File_read_shared_c) X(File_seek) X(File_seek_shared) \
  X(File_set_atomicity) X(File_set_errhandler) X(File_set_info) X(File_set_size) X(File_set_view) \
  X(File_sync) X(File_write) X(File_write_all) X(File_write_all_begin) X(File_write_all_begin_c) \
  X(File_write_all_c) X(File_write_all_end) X(File_write_at) X(File_write_at_all) X(File_write_at_all_begin) \
  X(File_write_at_all_begin_c) X(File_write_at_all_c) X(File_write_at_all_end) X(File_write_at_c) \
  X(File_write_c) X(File_write_ordered) X(File_write_ordered_begin) X(File_write_ordered_begin_c) \
  X(File_write_ordered_c) X(File_write_ordered_end) X(File_write_shared) X(File_write_shared_c) \
  X(Gather_init) X(Gatherv_init) X(Get_hw_resource_info) X(Graph_create) X(Graph_get) X(Graph_map) \
  X(Graph_neighbors) X(Graph_neighbors_count) X(Graphdims_get) X(Grequest_complete) X(Grequest_start) \
  X(Group_c2f) X(Group_f2c) X(Group_from_session_pset) X(Ineighbor_allgather) X(Ineighbor_allgatherv) \
  X(Ineighbor_alltoall) X(Ineighbor_alltoallv) X(Ineighbor_alltoallw) X(Info_c2f) X(Info_create_env) \
  X(Info_f2c) X(Intercomm_create_from_groups) X(Isendrecv) X(Isendrecv_replace) X(Keyval_create) \
  X(Keyval_free) X(Lookup_name) X(Message_c2f) X(Message_f2c) X(Neighbor_allgather) \
  X(Neighbor_allgather_init) X(Neighbor_allgatherv) X(Neighbor_allgatherv_init) X(Neighbor_alltoall) \
  X(Neighbor_alltoall_init) X(Neighbor_alltoallv) X(Neighbor_alltoallv_init) X(Neighbor_alltoallw) \
  X(Neighbor_alltoallw_init) X(Op_c2f) X(Op_f2c) X(Open_port) X(Pack_external) X(Pack_external_size) \
  X(Parrived) X(Pready) X(Pready_list) X(Pready_range) X(Precv_init) X(Psend_init) X(Publish_name) \
  X(Reduce_init) X(Reduce_scatter_block_init) X(Reduce_scatter_init) X(Register_datarep) \
  X(Register_datarep_c) X(Remove_error_class) X(Remove_error_code) X(Remove_error_string) X(Request_c2f) \
  X(Request_f2c) X(Request_get_status_all) X(Request_get_status_any) X(Request_get_status_some) X(Scan_init) \
  X(Scatter_init) X(Scatterv_init) X(Session_c2f) X(Session_f2c) X(Status_get_error) X(Status_get_source) \
  X(Status_get_tag) X(Status_set_cancelled) X(Status_set_elements) X(Status_set_elements_x) \
  X(Status_set_error) X(Status_set_source) X(Status_set_tag) X(Type_c2f) X(Type_create_darray) \
  X(Type_create_f90_complex) X(Type_create_f90_integer) X(Type_create_f90_real) X(Type_extent) X(Type_f2c) \
  X(Type_get_value_index) X(Type_hindexed) X(Type_hvector) X(Type_lb) X(Type_struct) X(Type_ub) \
  X(Unpack_external) X(Unpublish_name) X(Win_c2f) X(Win_f2c)
/* clang-format on */

#define SHMCHECK_MPI_DECLARE(name) MPIX_Missing_call MPI_##name, PMPI_##name;
SHMCHECK_MPI_MISSING_CALLS(SHMCHECK_MPI_DECLARE)
#undef SHMCHECK_MPI_DECLARE

#endif
