# Lists the functions of mpi.h for library/mpi_layer.cc, and the flags that make the linker send them there.

file(GLOB mpi_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/impl/include/shmcheck_mpi/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${mpi_headers})
set(mpi_text "")
foreach(header IN LISTS mpi_headers)
  file(READ ${header} text)
  string(APPEND mpi_text "${text}")
endforeach()
string(REGEX MATCHALL "\nSHMCHECK_MPI\\([^;]*\\)" declarations "${mpi_text}")
set(wrappers "")
set(wrap_flags "")
foreach(declaration IN LISTS declarations)
  string(REGEX REPLACE "[ \n]+" " " declaration "${declaration}")
  string(REGEX MATCH "\\( ?([A-Za-z_]+), ([A-Za-z_]+), (\\(.*\\))\\)" matched "${declaration}")
  set(result ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_2})
  set(parameters "${CMAKE_MATCH_3}")
  string(REGEX REPLACE "\\[[0-9]*\\]|\\(void\\)" "" arguments "${parameters}")
  string(REGEX REPLACE "[^,]*[ *]([a-z_0-9]+)[,)]" ", \\1" arguments "${arguments}")
  foreach(prefix MPI PMPI)
    string(APPEND wrappers "SHMCHECK_WRAP(${result}, ${prefix}_${name}, ${parameters}${arguments})\n")
    string(APPEND wrap_flags "--wrap=${prefix}_${name}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT generated/mpi_calls.inc CONTENT "${wrappers}")
file(CONFIGURE OUTPUT ${toolchain}/mpi_layer.flags CONTENT "${wrap_flags}")

# Without debug information, the line of an MPI call is its caller's. The layer's own accesses need no hooks.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/library/mpi_layer.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-g0;-ffunction-sections;-fno-sanitize=all;-include;${PROJECT_SOURCE_DIR}/sim/toolchain/library/shmcheck_prelude.h"
  INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/generated;${PROJECT_BINARY_DIR}/layers/sim_base")
