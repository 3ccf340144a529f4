# The names of Linux's system calls, from its own header, as the items of an array.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -x c++ -E -dM -include sys/syscall.h /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "__NR_[a-z0-9_]+ [0-9]+" system_calls "${macros}")
list(TRANSFORM system_calls REPLACE "__NR_(.+) (.+)" "{\\2, \"\\1\"},")
list(JOIN system_calls "\n" items)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/system_call_names.inc CONTENT "${items}\n")
target_include_directories(shmcheck_sim_models_kernel PRIVATE ${PROJECT_BINARY_DIR}/generated)
