# Builds the libraries and the command. Function and target names start with shmcheck, since another
# project may add this one as a sub-folder.
cmake_minimum_required(VERSION 3.25)
project(shmcheck VERSION 0.1.0 LANGUAGES C CXX ASM
        DESCRIPTION "Finds races and hangs in C and C++ programs that share memory")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# A generator expression keeps generators with several configurations from adding a folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
set(command ${PROJECT_BINARY_DIR}/bin/shmcheck)

option(SHMCHECK_UNITY "Compile each sub-folder as one unit" ON)
option(SHMCHECK_TESTS "Build the tests and benchmarks, with warnings as errors" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT PROJECT_IS_TOP_LEVEL)
  # The other project's flags are for its own code: a simulator without optimisation is slow, and one
  # with a sanitizer does not run.
  foreach(language C CXX ASM)
    set(CMAKE_${language}_FLAGS "")
  endforeach()
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "-O2;-DNDEBUG" LINK_OPTIONS "")
  set(CMAKE_EXE_LINKER_FLAGS "")
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(SHMCHECK_TESTS)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -Werror)
endif()

# The shared libraries make a switch of fibers much slower.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS fiber context)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

# Sets `result` to the sources under `folder`, less those in the sub-folders that follow.
function(shmcheck_find_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.cpp ${folder}/*.S)
  foreach(excluded IN LISTS ARGN)
    list(FILTER sources EXCLUDE REGEX "^${folder}/${excluded}/")
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Compiles the sources of each folder as one unit, which is four times as quick and lets calls between
# them be inlined. So file-local names must be unique within a folder.
function(shmcheck_build_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "^[a-z].*\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "/fibers\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH group)
    # The calls between their sub-folders are hot.
    string(REGEX REPLACE "^(sim/run|model)/.*" "\\1" group ${group})
    # They need the same libraries, which are slow to compile.
    string(REGEX REPLACE "^traces/(viewer|source)$" "traces" group ${group})
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SHMCHECK_UNITY} UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# Makes the library shmcheck_NAME, where NAME is the folder's path with underscores. Its headers are
# <shmcheck/FOLDER/...>, through a link that only its dependants can see. So an include that goes against the
# dependencies fails to build.
function(shmcheck_add_folder folder)
  string(MAKE_C_IDENTIFIER ${folder} name)
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/shmcheck/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/shmcheck/${folder} SYMBOLIC)
  # CMake wants a source even where a folder has only headers.
  file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
  add_library(shmcheck_${name} STATIC ${ARGN} ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_include_directories(shmcheck_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
  if(folder MATCHES "^(model|sim|traces)")
    shmcheck_build_by_folder(shmcheck_${name})
  endif()
endfunction()

# A layer of sim/. It sees the layers after USES, and all that they use. It shows none of those after HIDES to the
# layers above it.
function(shmcheck_add_layer layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;HIDES")
  shmcheck_find_sources(sources sim/${layer})
  shmcheck_add_folder(sim/${layer} ${sources})
  string(MAKE_C_IDENTIFIER shmcheck_sim_${layer} target)
  foreach(list arg_USES arg_HIDES)
    list(TRANSFORM ${list} REPLACE "/" "_")
    list(TRANSFORM ${list} PREPEND shmcheck_sim_)
  endforeach()
  target_link_libraries(${target} PUBLIC shmcheck_model ${arg_USES} PRIVATE ${arg_HIDES})
  set_property(GLOBAL APPEND PROPERTY SHMCHECK_LAYERS ${target})
endfunction()

# What users may include, laid out as it is installed.
set(headers ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${headers}/shmcheck)
foreach(link shmcheck/impl:impl shmcheck/model:model shmcheck/check.hpp:sim/test_api/check.hpp
             shmcheck/plans.hpp:sim/test_api/plans.hpp shmcheck.h:sim/models/annotations/shmcheck.h)
  string(REGEX MATCH "(.*):(.*)" link ${link})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_2} ${headers}/${CMAKE_MATCH_1} SYMBOLIC)
endforeach()
add_library(shmcheck_headers INTERFACE)
target_include_directories(shmcheck_headers INTERFACE $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:include>)

# ---- The libraries and the command

shmcheck_find_sources(model_sources model)
shmcheck_add_folder(model ${model_sources})

shmcheck_find_sources(impl_sources impl segment/windows)
shmcheck_add_folder(impl ${impl_sources})
target_include_directories(shmcheck_impl PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/impl/include>
                           "$<INSTALL_INTERFACE:include;include/shmcheck/impl/include>")
# Or else position-independent code inlines no function that has a name outside its file.
target_compile_options(shmcheck_impl PRIVATE -fno-semantic-interposition)
# A project that has not enabled C++ can still use pmi.h and mpi.h.
target_link_libraries(shmcheck_impl INTERFACE $<$<LINK_LANGUAGE:C>:stdc++> m)
set_target_properties(shmcheck_impl PROPERTIES POSITION_INDEPENDENT_CODE ON OUTPUT_NAME shmcheck_runtime
                      INTERFACE_COMPILE_FEATURES $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)

# What the tools need from the host: other programs, and ELF files.
shmcheck_find_sources(host_sources traces/host)
shmcheck_add_folder(traces/host ${host_sources})
# The interface for tests has a copy, and a program may link both.
set_source_files_properties(traces/host/subprocess.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(shmcheck_traces_host PUBLIC PkgConfig::libdw PkgConfig::libelf)

# Both the command and the interface for users' tests read reports.
add_library(shmcheck_report_reader OBJECT traces/report_reader.cpp)
target_include_directories(shmcheck_report_reader PRIVATE ${PROJECT_BINARY_DIR}/layers/traces)
target_link_libraries(shmcheck_report_reader PRIVATE shmcheck_headers nlohmann_json::nlohmann_json)
target_compile_options(shmcheck_report_reader PRIVATE -O0 -fPIC)

shmcheck_find_sources(traces_sources traces host)
list(REMOVE_ITEM traces_sources traces/report_reader.cpp)
shmcheck_add_folder(traces ${traces_sources} $<TARGET_OBJECTS:shmcheck_report_reader>)
target_link_libraries(shmcheck_traces PUBLIC shmcheck_model shmcheck_traces_host
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
include(traces/viewer/viewer.cmake)

# The layers of the simulator, from the bottom up. docs/architecture.md has their picture.
shmcheck_add_layer(base)
shmcheck_add_layer(toolchain USES base)
shmcheck_add_layer(arch USES base)
shmcheck_add_layer(space USES base)
shmcheck_add_layer(load USES arch space)
shmcheck_add_layer(api USES load)
shmcheck_add_layer(run USES api)
shmcheck_add_layer(search USES run)
shmcheck_add_layer(models/hooks USES api)
shmcheck_add_layer(models/annotations USES api)
shmcheck_add_layer(models/kernel USES api)
include(sim/models/kernel/system_call_names.cmake)
shmcheck_add_layer(models/libc USES models/kernel)
shmcheck_add_layer(models/pthread USES models/libc)
shmcheck_add_layer(models/openmp USES models/pthread)
shmcheck_add_layer(models/mpi USES models/kernel)
shmcheck_add_layer(models/pmi USES models/mpi)
shmcheck_add_layer(check HIDES models/hooks models/annotations models/openmp models/pmi search)
# `api` is only headers, which `run` implements.
target_link_libraries(shmcheck_sim_api INTERFACE $<LINK_ONLY:shmcheck_sim_run>)
target_link_libraries(shmcheck_sim_base PUBLIC shmcheck_traces_host fmt::fmt)
target_link_libraries(shmcheck_sim_arch PRIVATE ${ZYDIS_LIBRARY})
target_link_libraries(shmcheck_sim_run PRIVATE Boost::fiber Boost::context)
# For mpi.h and pmi.h.
target_include_directories(shmcheck_sim_models_mpi PUBLIC impl/include)

# The hot path is made of short functions, and checkpoints make very many short calls of memcpy. Vector clocks
# are joined with SSE 4.1. Without a larger budget, the cold code in a unit uses up what GCC may inline.
foreach(hot model sim_base sim_space sim_run sim_search sim_models_hooks sim_models_kernel sim_models_pthread)
  target_compile_options(shmcheck_${hot} PRIVATE -march=x86-64-v2 -falign-functions=64 -fno-plt
                         "$<$<CXX_COMPILER_ID:GNU>:--param=max-inline-insns-auto=150;--param=inline-unit-growth=200>")
endforeach()

shmcheck_find_sources(cli_sources sim/cli)
shmcheck_add_folder(sim/cli)
add_executable(shmcheck ${cli_sources})
shmcheck_build_by_folder(shmcheck)
target_compile_definitions(shmcheck PRIVATE SHMCHECK_VERSION="${PROJECT_VERSION}")
target_link_libraries(shmcheck PRIVATE shmcheck_sim_cli shmcheck_sim_check shmcheck_sim_toolchain
                                       shmcheck_traces shmcheck_impl CLI11::CLI11)
# Nothing here is hot, and optimising CLI11 doubles the time to compile it.
target_compile_options(shmcheck PRIVATE -O0)
# Under these names, the command is `shmcheck cc` and `shmcheck c++`.
set(compiler_links ${command}-cc ${command}-c++)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
foreach(link IN LISTS compiler_links)
  file(CREATE_LINK shmcheck ${link} SYMBOLIC)
endforeach()

# The interface for users' tests. It runs the command, so it needs none of the simulator's libraries.
add_library(shmcheck_check STATIC sim/test_api/check.cpp traces/host/subprocess.cpp
            $<TARGET_OBJECTS:shmcheck_report_reader>)
target_include_directories(shmcheck_check PRIVATE ${PROJECT_BINARY_DIR}/layers/traces)
target_link_libraries(shmcheck_check PUBLIC shmcheck_headers)
target_compile_features(shmcheck_check PUBLIC cxx_std_20)
target_compile_definitions(shmcheck_check PUBLIC "$<BUILD_INTERFACE:SHMCHECK_COMMAND=\"${command}\">")
set_target_properties(shmcheck_check PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_dependencies(shmcheck_check shmcheck)

# ---- What `shmcheck cc` gives to the compiler. It finds these files from its own place.

include(sim/toolchain/toolchain.cmake)

# The runtime as simulated programs link with it. The simulator stands in for the launcher and PMI.
shmcheck_find_sources(instrumented_sources impl segment/windows pmi launcher)
add_library(shmcheck_instrumented STATIC ${instrumented_sources} ${support_library_sources})
target_include_directories(shmcheck_instrumented PRIVATE $<TARGET_PROPERTY:shmcheck_impl,INCLUDE_DIRECTORIES>)
shmcheck_instrument(shmcheck_instrumented)
target_compile_options(shmcheck_instrumented PRIVATE -O1 -UNDEBUG)
set_target_properties(shmcheck_instrumented PROPERTIES ARCHIVE_OUTPUT_DIRECTORY $<1:${toolchain}>)

# Parsing these is most of what a file of the runtime costs.
foreach(runtime shmcheck_impl shmcheck_instrumented)
  target_precompile_headers(${runtime} PRIVATE <algorithm> <array> <atomic> <chrono> <memory> <optional> <span>
                            <string> <string_view> <utility> <vector>)
endforeach()

# A program that calls MPI needs all of it. The rest is compiled file by file, so that tests can replace one.
shmcheck_find_sources(mpi_sources impl/mpi)
set_source_files_properties(${mpi_sources} PROPERTIES UNITY_GROUP impl_mpi)
set_target_properties(shmcheck_impl shmcheck_instrumented PROPERTIES UNITY_BUILD ${SHMCHECK_UNITY} UNITY_BUILD_MODE GROUP)

add_custom_target(shmcheck_toolchain DEPENDS shmcheck_imports shmcheck_instrumented shmcheck_impl)
add_dependencies(shmcheck shmcheck_toolchain)

include(sim/package/package.cmake)
if(SHMCHECK_TESTS)
  include(tests/tests.cmake)
endif()
