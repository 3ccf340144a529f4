# How code is compiled and linked for the simulator. `shmcheck cc` reads the flags from the response
# files written here, and puts them after the user's, so that they win.

set(simulated_flags
  # The hooks are the thread sanitizer's, but the simulator defines them.
  -fno-sanitize=all -fsanitize=thread
  -fPIC -fno-semantic-interposition -ftls-model=global-dynamic -fno-lto
  # A hook finds the user's line from its return address and the frames above it.
  -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls
  # memcpy and its kin must arrive as calls, under their own names.
  -fno-builtin -U_FORTIFY_SOURCE -fno-stack-protector
  # A large frame must touch the guard page instead of jumping over it.
  -fstack-clash-protection
  # A check for uninitialised memory may call from a function that the compiler takes for a leaf.
  -mno-red-zone
  -mcx16
  # For shmcheck.h.
  -DSHMCHECK_SIMULATED)
set(simulated_flags_GNU ${simulated_flags}
  --param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0
  # GCC warns that its own sanitizer does not understand fences.
  -Wno-tsan
  # Or `flag ? p->a : p->b` reads both.
  -fno-hoist-adjacent-loads
  # The pattern of uninitialised memory must outlast the start of a constructor.
  -fno-lifetime-dse
  # A local that shares its place with one whose address was given away seems live in every waiting loop.
  -fstack-reuse=none
  # A verdict names the units that were compiled in another way.
  -grecord-gcc-switches
  -fno-gnu-unique -mtls-dialect=gnu)
set(simulated_flags_Clang ${simulated_flags}
  "-mllvm -tsan-distinguish-volatile" -fno-sanitize-thread-func-entry-exit
  # Keeps the read of `++*p`.
  "-mllvm -tsan-instrument-read-before-write"
  # The thread sanitizer skips a member or element of a local variable unless that very address escapes, even
  # if the variable's does. These callbacks make every address escape. Those of loads look for uninitialised
  # memory, with which the call of __fentry__ fills each frame: see library/unset.cc.
  -fsanitize-coverage=func,trace-loads,trace-stores
  "-Xclang -pg" "-Xclang -mfentry"
  # Announces the accesses that the thread sanitizer leaves out: see library/odd_sizes.cc. The driver
  # would refuse to combine the two, and the kernel's variant needs no start-up.
  "-Xclang -fsanitize=kernel-address" "-mllvm -asan-instrumentation-with-call-threshold=0"
  "-mllvm -asan-stack=0" "-mllvm -asan-globals=0" "-mllvm -asan-opt=0"
  # Under such a name the analysis of waiting loops knows that a callback keeps no address.
  "-mllvm -asan-memory-access-callback-prefix=__tsan_read_or_write_"
  # Clang vectorises before it places the hooks, and a wide load may cover more than the source reads.
  -fno-vectorize -fno-slp-vectorize
  # Or a loop reads a global beforehand that only some of its turns touch.
  "-mllvm -disable-licm-promotion"
  # A rotated loop has a copy of its first load, which makes the first turn of a wait a case of its own.
  "-mllvm -rotation-max-header-size=0"
  # As -fstack-reuse=none.
  "-mllvm -no-stack-coloring"
  # libdw finds the unit of an address through this table.
  -gdwarf-aranges
  # As -grecord-gcc-switches. The macro tells a verdict that the unit has been through clang/expose.cpp.
  -grecord-command-line -D__SHMCHECK_EXPOSED__
  # Warnings about these flags and the prelude, which the user could do nothing about.
  -Qunused-arguments -Wno-constant-evaluated)

# All that is in this folder is installed.
set(toolchain ${PROJECT_BINARY_DIR}/lib/shmcheck)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${toolchain}>)
foreach(family GNU Clang)
  list(JOIN simulated_flags_${family} "\n" lines)
  file(CONFIGURE OUTPUT ${toolchain}/${family}.flags CONTENT "${lines}\n")
endforeach()
file(CONFIGURE OUTPUT ${toolchain}/all-local.map CONTENT "{ local: *; };\n")
configure_file(${CMAKE_CURRENT_LIST_DIR}/library/shmcheck_prelude.h ${toolchain}/shmcheck_prelude.h COPYONLY)

include(${CMAKE_CURRENT_LIST_DIR}/plugin/plugin.cmake)
file(GLOB_RECURSE shims CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}/library ${CMAKE_CURRENT_LIST_DIR}/library/shims/*)
foreach(shim IN LISTS shims)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/library/${shim} ${toolchain}/${shim} COPYONLY)
endforeach()

file(GLOB support_library_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/library/*.cc)
# Or the assembler describes it, and verdicts name it as code without hooks.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/library/odd_sizes.cc ${CMAKE_CURRENT_LIST_DIR}/library/unset.cc
                            ${CMAKE_CURRENT_LIST_DIR}/library/start.cc
                            PROPERTIES COMPILE_OPTIONS -g0)
# Its accesses are no part of the program.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/library/openmp_fork.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-g0;-fno-sanitize=all")
include(${CMAKE_CURRENT_LIST_DIR}/mpi_layer.cmake)

# Ninja compiles a target's sources before the libraries that it depends on, but not before a custom target.
# The sources include the stamp, so that they are compiled again when the plugin changes.
set(plugin_stamp ${PROJECT_BINARY_DIR}/generated/plugin_stamp.h)
add_custom_command(OUTPUT ${plugin_stamp} COMMAND ${CMAKE_COMMAND} -E touch ${plugin_stamp} DEPENDS shmcheck_gcc)
add_custom_target(shmcheck_plugin_ready DEPENDS ${plugin_stamp})

function(shmcheck_instrument target)
  add_dependencies(${target} shmcheck_plugin_ready)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fplugin=$<TARGET_FILE:shmcheck_gcc>>)
  list(TRANSFORM simulated_flags_${CMAKE_CXX_COMPILER_ID} PREPEND "SHELL:" OUTPUT_VARIABLE flags)
  target_compile_options(${target} PRIVATE ${flags})
  # The prelude must come first, and so must a precompiled header.
  target_precompile_headers(${target} PRIVATE ${toolchain}/shmcheck_prelude.h ${plugin_stamp})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF DISABLE_PRECOMPILE_HEADERS OFF)
endfunction()

# A library that is linked against but never loaded. It names what the simulator provides beyond the C
# library, so that any other undefined symbol is a link error.
set(hooks init func_entry func_exit read_range write_range vptr_read vptr_update memcpy memmove memset
          atomic_thread_fence atomic_signal_fence ignore_thread_begin ignore_thread_end acquire release)
foreach(step create destroy pre_lock post_lock pre_unlock post_unlock pre_signal post_signal pre_divert post_divert)
  list(APPEND hooks mutex_${step})
endforeach()
foreach(bytes 1 2 4 8 16)
  foreach(access read write read_write volatile_read volatile_write)
    list(APPEND hooks ${access}${bytes} unaligned_${access}${bytes})
  endforeach()
  math(EXPR bits "8 * ${bytes}")
  foreach(operation load store exchange fetch_add fetch_sub fetch_and fetch_or fetch_xor fetch_nand
                    compare_exchange_strong compare_exchange_weak compare_exchange_val)
    list(APPEND hooks atomic${bits}_${operation})
  endforeach()
endforeach()
list(TRANSFORM hooks PREPEND __tsan_ OUTPUT_VARIABLE imports)

set(pmi_header ${PROJECT_SOURCE_DIR}/impl/include/pmi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pmi_header})
file(READ ${pmi_header} pmi_text)
string(REGEX MATCHALL "int PMI_[A-Za-z_]+" pmi_calls "${pmi_text}")
list(TRANSFORM pmi_calls REPLACE "^int " "")

list(APPEND imports ${pmi_calls} __shmcheck_suspect __shmcheck_omp_fork __shmcheck_cycles)
foreach(step enter leave choose end_wait miss_call)
  list(APPEND imports __shmcheck_mpi_${step})
endforeach()
list(APPEND imports shmcheck_choose shmcheck_assume shmcheck_step shmcheck_reached shmcheck_specify
     shmcheck_specify_by shmcheck_call shmcheck_call2 shmcheck_return shmcheck_cancel)
# The dynamic annotations of ThreadSanitizer; see models/hooks/sanitizer_annotations.cpp.
list(APPEND imports RunningOnValgrind WTFAnnotateHappensBefore WTFAnnotateHappensAfter)
foreach(note HappensBefore HappensAfter BenignRace BenignRaceSized IgnoreReadsBegin IgnoreReadsEnd IgnoreWritesBegin
             IgnoreWritesEnd IgnoreSyncBegin IgnoreSyncEnd RWLockCreate RWLockCreateStatic RWLockDestroy RWLockAcquired
             RWLockReleased ThreadName NewMemory MemoryIsInitialized MemoryIsUninitialized)
  list(APPEND imports Annotate${note})
endforeach()
list(REMOVE_DUPLICATES imports)
list(TRANSFORM imports REPLACE "(.+)" "void \\1(void) {}")
list(JOIN imports "\n" definitions)
file(CONFIGURE OUTPUT generated/imports.c CONTENT "${definitions}\n")
add_library(shmcheck_imports SHARED ${PROJECT_BINARY_DIR}/generated/imports.c)
target_compile_options(shmcheck_imports PRIVATE -w -fno-builtin)
