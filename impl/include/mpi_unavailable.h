/* Part of mpi.h: calls of MPI that the library lacks. Compiling code that makes one is an error that names
 * it. An unused inline function, as in a header of helpers, may mention them. Those for files, sessions,
 * tools, Fortran and large counts are not listed, and are named by the linker. */
#ifndef SHMCHECK_MPI_UNAVAILABLE_H
#define SHMCHECK_MPI_UNAVAILABLE_H

#if __has_attribute(error)
#ifdef __cplusplus
typedef int MPIX_Unavailable(...);
#else
typedef int MPIX_Unavailable();
#endif

/* clang-format off */
__attribute__((error("shmcheck's MPI has only the calls that one-sided programs need"))) MPIX_Unavailable
  MPI_Add_error_class, MPI_Add_error_code, MPI_Add_error_string, MPI_Address, MPI_Allgather_init,
  MPI_Allgatherv, MPI_Allgatherv_init, MPI_Allreduce_init, MPI_Alltoall, MPI_Alltoall_init, MPI_Alltoallv,
  MPI_Alltoallv_init, MPI_Alltoallw, MPI_Alltoallw_init, MPI_Attr_delete, MPI_Attr_get, MPI_Attr_put,
  MPI_Barrier_init, MPI_Bcast_init, MPI_Bsend, MPI_Bsend_init, MPI_Buffer_attach, MPI_Buffer_detach,
  MPI_Buffer_flush, MPI_Buffer_iflush, MPI_Cancel, MPI_Cart_coords, MPI_Cart_create, MPI_Cart_get,
  MPI_Cart_map, MPI_Cart_rank, MPI_Cart_shift, MPI_Cart_sub, MPI_Cartdim_get, MPI_Close_port, MPI_Comm_accept,
  MPI_Comm_attach_buffer, MPI_Comm_connect, MPI_Comm_create_from_group, MPI_Comm_create_group,
  MPI_Comm_create_keyval, MPI_Comm_delete_attr, MPI_Comm_detach_buffer, MPI_Comm_disconnect,
  MPI_Comm_dup_with_info, MPI_Comm_flush_buffer, MPI_Comm_free_keyval, MPI_Comm_get_info, MPI_Comm_get_name,
  MPI_Comm_get_parent, MPI_Comm_idup, MPI_Comm_idup_with_info, MPI_Comm_iflush_buffer, MPI_Comm_join,
  MPI_Comm_remote_group, MPI_Comm_remote_size, MPI_Comm_set_attr, MPI_Comm_set_info, MPI_Comm_set_name,
  MPI_Comm_spawn, MPI_Comm_spawn_multiple, MPI_Comm_test_inter, MPI_Dims_create, MPI_Dist_graph_create,
  MPI_Dist_graph_create_adjacent, MPI_Dist_graph_neighbors, MPI_Dist_graph_neighbors_count,
  MPI_Errhandler_create, MPI_Errhandler_get, MPI_Errhandler_set, MPI_Exscan, MPI_Exscan_init, MPI_Gather_init,
  MPI_Gatherv, MPI_Gatherv_init, MPI_Get_elements, MPI_Get_elements_x, MPI_Get_hw_resource_info,
  MPI_Graph_create, MPI_Graph_get, MPI_Graph_map, MPI_Graph_neighbors, MPI_Graph_neighbors_count,
  MPI_Graphdims_get, MPI_Grequest_complete, MPI_Grequest_start, MPI_Group_from_session_pset,
  MPI_Group_range_excl, MPI_Group_range_incl, MPI_Iallgather, MPI_Iallgatherv, MPI_Iallreduce, MPI_Ialltoall,
  MPI_Ialltoallv, MPI_Ialltoallw, MPI_Ibarrier, MPI_Ibcast, MPI_Ibsend, MPI_Iexscan, MPI_Igather,
  MPI_Igatherv, MPI_Improbe, MPI_Imrecv, MPI_Ineighbor_allgather, MPI_Ineighbor_allgatherv,
  MPI_Ineighbor_alltoall, MPI_Ineighbor_alltoallv, MPI_Ineighbor_alltoallw, MPI_Info_create_env,
  MPI_Intercomm_create, MPI_Intercomm_create_from_groups, MPI_Intercomm_merge, MPI_Ireduce,
  MPI_Ireduce_scatter, MPI_Ireduce_scatter_block, MPI_Irsend, MPI_Iscan, MPI_Iscatter, MPI_Iscatterv,
  MPI_Isendrecv, MPI_Isendrecv_replace, MPI_Issend, MPI_Keyval_create, MPI_Keyval_free, MPI_Lookup_name,
  MPI_Mprobe, MPI_Mrecv, MPI_Neighbor_allgather, MPI_Neighbor_allgather_init, MPI_Neighbor_allgatherv,
  MPI_Neighbor_allgatherv_init, MPI_Neighbor_alltoall, MPI_Neighbor_alltoall_init, MPI_Neighbor_alltoallv,
  MPI_Neighbor_alltoallv_init, MPI_Neighbor_alltoallw, MPI_Neighbor_alltoallw_init, MPI_Op_commutative,
  MPI_Open_port, MPI_Pack, MPI_Pack_external, MPI_Pack_external_size, MPI_Pack_size, MPI_Parrived,
  MPI_Pcontrol, MPI_Pready, MPI_Pready_list, MPI_Pready_range, MPI_Precv_init, MPI_Psend_init,
  MPI_Publish_name, MPI_Recv_init, MPI_Reduce_init, MPI_Reduce_local, MPI_Reduce_scatter,
  MPI_Reduce_scatter_block, MPI_Reduce_scatter_block_init, MPI_Reduce_scatter_init, MPI_Register_datarep,
  MPI_Remove_error_class, MPI_Remove_error_code, MPI_Remove_error_string, MPI_Request_get_status,
  MPI_Request_get_status_all, MPI_Request_get_status_any, MPI_Request_get_status_some, MPI_Rsend,
  MPI_Rsend_init, MPI_Scan, MPI_Scan_init, MPI_Scatter_init, MPI_Scatterv, MPI_Scatterv_init, MPI_Send_init,
  MPI_Sendrecv_replace, MPI_Ssend_init, MPI_Start, MPI_Startall, MPI_Status_get_error, MPI_Status_get_source,
  MPI_Status_get_tag, MPI_Status_set_cancelled, MPI_Status_set_elements, MPI_Status_set_elements_x,
  MPI_Status_set_error, MPI_Status_set_source, MPI_Status_set_tag, MPI_Test_cancelled, MPI_Testsome,
  MPI_Topo_test, MPI_Type_create_darray, MPI_Type_create_f90_complex, MPI_Type_create_f90_integer,
  MPI_Type_create_f90_real, MPI_Type_create_keyval, MPI_Type_delete_attr, MPI_Type_extent,
  MPI_Type_free_keyval, MPI_Type_get_attr, MPI_Type_get_contents, MPI_Type_get_envelope,
  MPI_Type_get_extent_x, MPI_Type_get_true_extent_x, MPI_Type_get_value_index, MPI_Type_hindexed,
  MPI_Type_hvector, MPI_Type_lb, MPI_Type_match_size, MPI_Type_set_attr, MPI_Type_set_name, MPI_Type_size_x,
  MPI_Type_struct, MPI_Type_ub, MPI_Unpack, MPI_Unpack_external, MPI_Unpublish_name, MPI_Waitsome;
/* clang-format on */
#endif

#endif
