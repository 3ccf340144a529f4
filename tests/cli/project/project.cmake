# A user's CMakeLists.txt, in C alone, for the sources of docs/example and ranks.c.
cmake_minimum_required(VERSION 3.21)
project(user C)
find_package(shmcheck 0.1 REQUIRED)
enable_testing()

# The library comes further down, and holds the race only through a private dependency.
shmcheck_add_test(NAME "ring race" SOURCES ring_test.c RANKS 2 LIBRARIES user::outer OPTIONS --time 60 -- 1 TRACES kept.json)
add_library(objects OBJECT ring.c)
add_library(inner STATIC $<TARGET_OBJECTS:objects>)
add_library(outer SHARED ranks.c)
target_compile_definitions(outer PRIVATE main=unused)
target_link_libraries(outer PRIVATE inner shmcheck::runtime m)
add_library(user::outer ALIAS outer)
set_tests_properties("ring race" "ring race.kept" PROPERTIES PASS_REGULAR_EXPRESSION "data race on ring->slots")
set_tests_properties("ring race.kept" PROPERTIES LABELS kept)

shmcheck_add_test(NAME strict SOURCES ranks.c RANKS 2 DEFINITIONS STRICT=3 LIBRARIES shmcheck::runtime)
set_tests_properties(strict PROPERTIES PASS_REGULAR_EXPRESSION "assertion failed")

add_executable(ranks ranks.c)
target_link_libraries(ranks PRIVATE shmcheck::runtime)
add_test(NAME real COMMAND shmcheck::shmcheck run -n 2 $<TARGET_FILE:ranks>)
