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
find_package(Boost REQUIRED COMPONENTS fiber context)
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

# Compiles the sources of each sub-folder as one unit, which is four times as quick and lets calls between
# them be inlined. So file-local names must be unique within a sub-folder.
function(shmcheck_build_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "^[a-z].*\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "/fibers\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH group)
    # The path from a hook to the graph is the hot one.
    string(REGEX REPLACE "^sim/(hooks|memory)$" "sim/engine" group ${group})
    # Both need the JSON library, which is slow to compile.
    string(REGEX REPLACE "^traces/viewer$" "traces" group ${group})
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SHMCHECK_UNITY} UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# A folder's headers are <shmcheck/FOLDER/...>, through a link that only its dependants can see.
# That makes the build enforce which folder may use which.
function(shmcheck_add_folder name)
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root}/shmcheck)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${root}/shmcheck/${name} SYMBOLIC)
  # CMake wants a source even where a folder has only headers.
  file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
  add_library(shmcheck_${name} STATIC ${ARGN} ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_include_directories(shmcheck_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
  if(name MATCHES "^(model|sim|traces)$")
    shmcheck_build_by_folder(shmcheck_${name})
  endif()
endfunction()

# What users may include, laid out as it is installed.
set(headers ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${headers}/shmcheck)
foreach(link shmcheck/impl:impl shmcheck/model:model shmcheck/check.hpp:properties/api/check.hpp
             shmcheck.h:sim/annotations/shmcheck.h)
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

# Both the command and the interface for users' tests read reports.
add_library(shmcheck_report_reader OBJECT traces/report_reader.cpp)
target_include_directories(shmcheck_report_reader PRIVATE ${headers}/traces)
target_link_libraries(shmcheck_report_reader PRIVATE shmcheck_headers nlohmann_json::nlohmann_json)
target_compile_options(shmcheck_report_reader PRIVATE -O0 -fPIC)

shmcheck_find_sources(traces_sources traces)
list(REMOVE_ITEM traces_sources traces/report_reader.cpp)
shmcheck_add_folder(traces ${traces_sources} $<TARGET_OBJECTS:shmcheck_report_reader>)
target_link_libraries(shmcheck_traces PUBLIC shmcheck_model
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libdw PkgConfig::libelf)
include(traces/viewer/viewer.cmake)

shmcheck_find_sources(sim_sources sim cli)
shmcheck_add_folder(sim ${sim_sources})
target_include_directories(shmcheck_sim PRIVATE impl/include)
target_link_libraries(shmcheck_sim PUBLIC shmcheck_model Boost::fiber Boost::context fmt::fmt
                      PRIVATE PkgConfig::libdw PkgConfig::libelf ${ZYDIS_LIBRARY})

# Vector clocks are joined with SSE 4.1.
target_compile_options(shmcheck_model PRIVATE -march=x86-64-v2)

shmcheck_find_sources(cli_sources sim/cli)
add_executable(shmcheck ${cli_sources})
shmcheck_build_by_folder(shmcheck)
target_compile_definitions(shmcheck PRIVATE SHMCHECK_VERSION="${PROJECT_VERSION}")
target_link_libraries(shmcheck PRIVATE shmcheck_sim shmcheck_traces shmcheck_impl CLI11::CLI11)
# Nothing here is hot, and optimising CLI11 doubles the time to compile it.
target_compile_options(shmcheck PRIVATE -O0)
# Under these names, the command is `shmcheck cc` and `shmcheck c++`.
set(compiler_links ${command}-cc ${command}-c++)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
foreach(link IN LISTS compiler_links)
  file(CREATE_LINK shmcheck ${link} SYMBOLIC)
endforeach()

# The interface for users' tests. It runs the command, so it needs none of the simulator's libraries.
shmcheck_find_sources(check_sources properties/api)
add_library(shmcheck_check STATIC ${check_sources} $<TARGET_OBJECTS:shmcheck_report_reader>)
target_include_directories(shmcheck_check PRIVATE ${headers}/traces)
target_link_libraries(shmcheck_check PUBLIC shmcheck_headers)
target_compile_features(shmcheck_check PUBLIC cxx_std_20)
target_compile_definitions(shmcheck_check PUBLIC "$<BUILD_INTERFACE:SHMCHECK_COMMAND=\"${command}\">")
set_target_properties(shmcheck_check PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_dependencies(shmcheck_check shmcheck)

# ---- What `shmcheck cc` gives to the compiler. It finds these files from its own place.

include(sim/compiler/toolchain.cmake)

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
