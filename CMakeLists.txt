cmake_minimum_required(VERSION 3.25)
project(shmcheck VERSION 0.1.0 LANGUAGES C CXX ASM)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -Werror)

option(SHMCHECK_UNITY "Compile each sub-folder as one unit" ON)

find_package(Boost REQUIRED COMPONENTS fiber context)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(benchmark REQUIRED)

# Sets `result` to the sources under `folder`, less those in the sub-folders that follow.
function(find_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.cpp ${folder}/*.S)
  foreach(excluded IN LISTS ARGN)
    list(FILTER sources EXCLUDE REGEX "^${folder}/${excluded}/")
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Compiles the sources of each sub-folder as one unit, which is four times as quick and lets calls between
# them be inlined. So file-local names must be unique within a sub-folder.
function(build_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "^[^/].*\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "^sim/compiler/|/fibers\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH group)
    # The path from a hook to the graph is the hot one.
    string(REGEX REPLACE "^sim/(hooks|memory)$" "sim/engine" group ${group})
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SHMCHECK_UNITY} UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# A folder's headers are <shmcheck/FOLDER/...>, through a link that only its dependants can see.
# That makes the build enforce which folder may use which.
function(add_folder name)
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root}/shmcheck)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${root}/shmcheck/${name} SYMBOLIC)
  # CMake wants a source even where a folder has only headers.
  file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
  add_library(shmcheck_${name} STATIC ${ARGN} ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_include_directories(shmcheck_${name} PUBLIC ${root})
  if(name MATCHES "^(model|sim|traces)$")
    build_by_folder(shmcheck_${name})
  endif()
endfunction()

# ---- The libraries and the command

find_sources(model_sources model)
add_folder(model ${model_sources})

find_sources(impl_sources impl segment/windows)
add_folder(impl ${impl_sources})
target_include_directories(shmcheck_impl PUBLIC impl/include)
set_target_properties(shmcheck_impl PROPERTIES POSITION_INDEPENDENT_CODE ON)

find_sources(traces_sources traces)
add_folder(traces ${traces_sources})
target_link_libraries(shmcheck_traces PUBLIC shmcheck_model
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libdw PkgConfig::libelf)

find_sources(sim_sources sim cli)
add_folder(sim ${sim_sources})
target_include_directories(shmcheck_sim PRIVATE impl/include)
target_link_libraries(shmcheck_sim PUBLIC shmcheck_model Boost::fiber Boost::context fmt::fmt
                      PRIVATE PkgConfig::libdw PkgConfig::libelf ${ZYDIS_LIBRARY})

find_sources(cli_sources sim/cli)
add_executable(shmcheck ${cli_sources})
target_compile_definitions(shmcheck PRIVATE SHMCHECK_VERSION="${PROJECT_VERSION}")
target_link_libraries(shmcheck PRIVATE shmcheck_sim shmcheck_traces shmcheck_impl CLI11::CLI11)
# Nothing here is hot, and optimising CLI11 doubles the time to compile it.
target_compile_options(shmcheck PRIVATE -O0)

find_sources(properties_sources properties codec_sanitized scenarios)
set(properties_tests ${properties_sources})
list(FILTER properties_tests INCLUDE REGEX "_test\\.cpp$")
list(FILTER properties_sources EXCLUDE REGEX "_test\\.cpp$")
add_folder(properties ${properties_sources})
target_link_libraries(shmcheck_properties PUBLIC shmcheck_sim shmcheck_traces shmcheck_impl rapidcheck GTest::gtest)
target_compile_definitions(shmcheck_properties PRIVATE
  SHMCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SHMCHECK_BINARY_DIR="${PROJECT_BINARY_DIR}")
# Nothing here is hot, and RapidCheck is slow to optimise.
target_compile_options(shmcheck_properties PRIVATE -O0)

# ---- What `shmcheck cc` gives to the compiler. It finds these files in ../lib from its own.

include(sim/compiler/toolchain.cmake)

# The runtime as simulated programs link with it. The simulator stands in for the launcher and PMI.
find_sources(instrumented_sources impl segment/windows pmi launcher)
add_library(shmcheck_instrumented STATIC ${instrumented_sources} ${support_library_sources})
target_include_directories(shmcheck_instrumented PRIVATE $<TARGET_PROPERTY:shmcheck_impl,INCLUDE_DIRECTORIES>)
instrument(shmcheck_instrumented)
target_compile_options(shmcheck_instrumented PRIVATE -O1 -UNDEBUG)

# A program that calls MPI needs all of it. The rest is compiled file by file, so that tests can replace one.
find_sources(mpi_sources impl/mpi)
set_source_files_properties(${mpi_sources} PROPERTIES UNITY_GROUP impl_mpi)
set_target_properties(shmcheck_impl shmcheck_instrumented PROPERTIES UNITY_BUILD ${SHMCHECK_UNITY} UNITY_BUILD_MODE GROUP)

add_custom_target(shmcheck_toolchain DEPENDS shmcheck_imports shmcheck_instrumented shmcheck_impl)
add_dependencies(shmcheck shmcheck_toolchain)

# ---- Tests

enable_testing()
include(GoogleTest)

add_custom_target(shmcheck_native_programs)
file(GLOB native_programs CONFIGURE_DEPENDS tests/programs/runtime/*.cpp)
foreach(source IN LISTS native_programs)
  cmake_path(GET source STEM name)
  add_executable(program_${name} ${source})
  target_link_libraries(program_${name} PRIVATE shmcheck_impl)
  target_compile_options(program_${name} PRIVATE -UNDEBUG)
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
  add_dependencies(shmcheck_native_programs program_${name})
endforeach()

find_sources(support_sources tests/support)
add_folder(tests ${support_sources})
target_link_libraries(shmcheck_tests PUBLIC shmcheck_sim shmcheck_traces shmcheck_impl nlohmann_json::nlohmann_json)
target_compile_definitions(shmcheck_tests PUBLIC
  SHMCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  SHMCHECK_COMMAND="${PROJECT_BINARY_DIR}/bin/shmcheck"
  SHMCHECK_NATIVE_PROGRAMS="${PROJECT_BINARY_DIR}/programs")

# Tests spend their time in the libraries, so their own code is compiled the quickest way.
function(use_test_settings target)
  target_link_libraries(${target} PRIVATE shmcheck_tests shmcheck_properties GTest::gmock GTest::gtest_main)
  target_compile_options(${target} PRIVATE -O0)
endfunction()

add_library(test_headers OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cpp)
use_test_settings(test_headers)
target_precompile_headers(test_headers PRIVATE <gtest/gtest.h>)

function(add_suite area)
  add_executable(${area}_tests ${ARGN})
  use_test_settings(${area}_tests)
  target_precompile_headers(${area}_tests REUSE_FROM test_headers)
  add_dependencies(${area}_tests shmcheck shmcheck_native_programs)
  gtest_discover_tests(${area}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${area} TIMEOUT 300)
endfunction()

file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests tests/*/*_test.cpp)
list(TRANSFORM areas REPLACE "/.*" "")
list(REMOVE_DUPLICATES areas)
foreach(area IN LISTS areas)
  file(GLOB sources CONFIGURE_DEPENDS tests/${area}/*.cpp)
  add_suite(${area} ${sources})
endforeach()
# The oracle does its own work, on thousands of graphs a second.
set_source_files_properties(tests/oracle/axioms.cpp tests/oracle/enumerate.cpp tests/oracle/projection.cpp
                            PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
add_suite(properties ${properties_tests})
target_compile_definitions(planted_tests PRIVATE SHMCHECK_PROPERTIES="$<TARGET_FILE:properties_tests>")
add_dependencies(planted_tests properties_tests)

# The codec once more, with ASan and UBSan. Its objects come before the runtime's archive and so replace its own.
find_sources(sanitized_sources properties/codec_sanitized)
find_sources(codec_sources impl/codec)
list(TRANSFORM codec_sources REPLACE "(.+)" "#include \"${PROJECT_SOURCE_DIR}/\\1\"\n")
string(JOIN "" codec_unit ${codec_sources})
file(CONFIGURE OUTPUT generated/codec.cpp CONTENT "${codec_unit}")
add_executable(codec_sanitized_tests ${sanitized_sources} ${PROJECT_BINARY_DIR}/generated/codec.cpp)
use_test_settings(codec_sanitized_tests)
target_compile_options(codec_sanitized_tests PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
target_link_options(codec_sanitized_tests PRIVATE -fsanitize=address,undefined)
gtest_discover_tests(codec_sanitized_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS properties TIMEOUT 300)

find_sources(benchmark_sources tests/benchmarks)
if(benchmark_sources)
  add_executable(benchmarks ${benchmark_sources})
  target_link_libraries(benchmarks PRIVATE shmcheck_tests benchmark::benchmark_main)
  add_dependencies(benchmarks shmcheck shmcheck_native_programs)
endif()

# `./dev fuzz` builds these in a folder of its own, with Clang and the sanitizers.
foreach(reader codec descriptor pmi trace)
  add_executable(${reader}_fuzzer EXCLUDE_FROM_ALL tests/fuzz/${reader}_fuzzer.cpp tests/fuzz/entry.cpp)
  target_link_libraries(${reader}_fuzzer PRIVATE shmcheck_impl shmcheck_traces)
  target_link_options(${reader}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()
