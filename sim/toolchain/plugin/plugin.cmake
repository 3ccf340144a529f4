# The GCC plugin. It is built here for one GCC, and its source is laid out for gcc_plugin_cache.cpp to build it
# for any other.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(plugin_host ${CMAKE_CXX_COMPILER})
else()
  set(plugin_host g++)
endif()
execute_process(COMMAND ${plugin_host} -print-file-name=plugin OUTPUT_VARIABLE plugin_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS ${plugin_folder}/include/gcc-plugin.h)
  message(FATAL_ERROR "${plugin_host} has no plugin headers; Debian has those of GCC N in gcc-N-plugin-dev")
endif()
execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${plugin_host} -v ERROR_FILE ${toolchain}/shmcheck_gcc.version
                COMMAND_ERROR_IS_FATAL ANY)

# The sources for inline assembly come first, since GCC's headers forbid some names of the standard library.
file(GLOB assembly_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} sim/toolchain/assembly/*)
file(GLOB plugin_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} sim/toolchain/plugin/*.cc sim/toolchain/plugin/*.hpp)
set(plugin_hashes "")
set(plugin_includes "")
foreach(file IN LISTS assembly_files plugin_files ITEMS sim/base/unset_pattern.hpp)
  configure_file(${file} ${toolchain}/plugin/shmcheck/${file} COPYONLY)
  file(SHA256 ${PROJECT_SOURCE_DIR}/${file} hash)
  string(APPEND plugin_hashes ${hash})
  if(file MATCHES "\\.(cc|cpp)$")
    string(APPEND plugin_includes "#include \"shmcheck/${file}\"\n")
  endif()
endforeach()
string(SHA256 hash ${plugin_hashes})
file(CONFIGURE OUTPUT ${toolchain}/plugin/plugin.cc CONTENT "// ${hash}\n${plugin_includes}")

if(SHMCHECK_UNITY)
  add_library(shmcheck_gcc MODULE ${toolchain}/plugin/plugin.cc)
else()
  add_library(shmcheck_gcc MODULE ${assembly_files} ${plugin_files})
endif()
set_target_properties(shmcheck_gcc PROPERTIES PREFIX "")
target_include_directories(shmcheck_gcc SYSTEM PRIVATE ${plugin_folder}/include)
target_include_directories(shmcheck_gcc PRIVATE ${toolchain}/plugin)
target_compile_options(shmcheck_gcc PRIVATE -fno-rtti)
