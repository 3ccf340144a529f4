# The properties, the test suites, the benchmarks and the fuzzers. Paths are relative to the project's root.

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(benchmark REQUIRED)
enable_testing()
include(GoogleTest)

shmcheck_find_sources(properties_sources properties codec_sanitized scenarios)
set(properties_tests ${properties_sources})
list(FILTER properties_tests INCLUDE REGEX "_test\\.cpp$")
list(FILTER properties_sources EXCLUDE REGEX "_test\\.cpp$")
shmcheck_add_folder(properties ${properties_sources})
target_link_libraries(shmcheck_properties PUBLIC shmcheck_check shmcheck_traces_host shmcheck_sim_toolchain shmcheck_impl rapidcheck
                      GTest::gtest)
target_compile_definitions(shmcheck_properties PRIVATE
  SHMCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SHMCHECK_BINARY_DIR="${PROJECT_BINARY_DIR}")
# Nothing here is hot, and RapidCheck is slow to optimise.
target_compile_options(shmcheck_properties PRIVATE -O0)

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

shmcheck_find_sources(support_sources tests/support)
shmcheck_add_folder(tests ${support_sources})
get_property(layers GLOBAL PROPERTY SHMCHECK_LAYERS)
target_link_libraries(shmcheck_tests
                      PUBLIC shmcheck_check ${layers} shmcheck_traces shmcheck_impl nlohmann_json::nlohmann_json)
target_compile_definitions(shmcheck_tests PUBLIC
  SHMCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  SHMCHECK_BINARY_DIR="${PROJECT_BINARY_DIR}"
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
                            tests/oracle/loop_hangs.cpp tests/oracle/loop_machine.cpp tests/oracle/loop_memory.cpp
                            tests/oracle/loop_reference.cpp tests/oracle/loop_time.cpp tests/oracle/state_graph.cpp
                            tests/oracle/word_reference.cpp
                            PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(cli_tests shmcheck_manual_page)
add_suite(properties ${properties_tests})
target_compile_definitions(planted_tests PRIVATE SHMCHECK_PROPERTIES="$<TARGET_FILE:properties_tests>")
add_dependencies(planted_tests properties_tests)

# The codec once more, with ASan and UBSan. Its objects come before the runtime's archive and so replace its own.
shmcheck_find_sources(sanitized_sources properties/codec_sanitized)
shmcheck_find_sources(codec_sources impl/codec)
list(TRANSFORM codec_sources REPLACE "(.+)" "#include \"${PROJECT_SOURCE_DIR}/\\1\"\n")
string(JOIN "" codec_unit ${codec_sources})
file(CONFIGURE OUTPUT generated/codec.cpp CONTENT "${codec_unit}")
add_executable(codec_sanitized_tests ${sanitized_sources} ${PROJECT_BINARY_DIR}/generated/codec.cpp)
use_test_settings(codec_sanitized_tests)
target_compile_options(codec_sanitized_tests PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all
                       # Checks by calls compile in half the time, and ASan sees null pointers too.
                       -fno-sanitize=null,vptr $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(codec_sanitized_tests PRIVATE -fsanitize=address,undefined)
gtest_discover_tests(codec_sanitized_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS properties TIMEOUT 300)

shmcheck_find_sources(benchmark_sources tests/benchmarks)
if(benchmark_sources)
  add_executable(benchmarks ${benchmark_sources})
  target_link_libraries(benchmarks PRIVATE shmcheck_tests benchmark::benchmark_main)
  add_dependencies(benchmarks shmcheck shmcheck_native_programs)
  # These time other processes.
  set_source_files_properties(tests/benchmarks/mpi_benchmark.cpp tests/benchmarks/simulator_benchmark.cpp
                              PROPERTIES COMPILE_OPTIONS -O0)
endif()

# `./dev fuzz` builds these in a folder of its own, with Clang and the sanitizers.
foreach(reader codec descriptor pmi trace)
  add_executable(${reader}_fuzzer EXCLUDE_FROM_ALL tests/fuzz/${reader}_fuzzer.cpp tests/fuzz/entry.cpp)
  target_link_libraries(${reader}_fuzzer PRIVATE shmcheck_impl shmcheck_traces)
  target_link_options(${reader}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()
