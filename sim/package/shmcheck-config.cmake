# For find_package(shmcheck).
cmake_policy(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/shmcheck-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/shmcheck-functions.cmake)

file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR}/../../.. shmcheck_home)
set_property(GLOBAL PROPERTY SHMCHECK_HOME ${shmcheck_home})
set_property(TARGET shmcheck::check PROPERTY INTERFACE_COMPILE_DEFINITIONS
             "SHMCHECK_COMMAND=\"${shmcheck_home}/bin/shmcheck\"")
unset(shmcheck_home)
