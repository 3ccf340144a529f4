# What other projects get: the same targets and functions from a sub-folder as from an installation, and
# the rules that make the installation and the Debian package.

add_executable(shmcheck::shmcheck ALIAS shmcheck)
set(libraries shmcheck_impl shmcheck_check shmcheck_headers)
set(public_names runtime check headers)
foreach(library name IN ZIP_LISTS libraries public_names)
  add_library(shmcheck::${name} ALIAS ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
endforeach()
# Ninja compiles a target's sources before an executable that it depends on, but not before a custom target.
add_custom_target(shmcheck_ready)
add_dependencies(shmcheck_ready shmcheck)
set_property(GLOBAL PROPERTY SHMCHECK_HOME ${PROJECT_BINARY_DIR})
include(${CMAKE_CURRENT_LIST_DIR}/shmcheck-functions.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# The command finds the rest from its own place, so these folders do not follow GNUInstallDirs.
install(TARGETS shmcheck ${libraries} EXPORT shmcheck-targets RUNTIME DESTINATION bin ARCHIVE DESTINATION lib)
install(FILES ${compiler_links} DESTINATION bin)
install(DIRECTORY ${toolchain} DESTINATION lib)
install(DIRECTORY impl DESTINATION include/shmcheck FILES_MATCHING REGEX "\\.(h|hpp)$" PATTERN windows EXCLUDE)
install(FILES sim/models/annotations/shmcheck.h DESTINATION include)
install(FILES sim/test_api/check.hpp sim/test_api/plans.hpp DESTINATION include/shmcheck)
foreach(header job order reductions spelling summary trace)
  install(FILES model/records/${header}.hpp DESTINATION include/shmcheck/model/records)
endforeach()
install(FILES README.md DESTINATION share/doc/shmcheck)
install(FILES LICENSE DESTINATION share/doc/shmcheck RENAME copyright)
install(DIRECTORY docs DESTINATION share/doc/shmcheck)

set(generated ${PROJECT_BINARY_DIR}/generated)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${generated}/shmcheck-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT shmcheck-targets NAMESPACE shmcheck:: DESTINATION lib/cmake/shmcheck)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/shmcheck-config.cmake ${CMAKE_CURRENT_LIST_DIR}/shmcheck-functions.cmake
              ${generated}/shmcheck-config-version.cmake DESTINATION lib/cmake/shmcheck)

foreach(package shmcheck shmcheck-runtime)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${package}.pc.in ${generated}/${package}.pc @ONLY)
  install(FILES ${generated}/${package}.pc DESTINATION lib/pkgconfig)
endforeach()

add_custom_command(
  OUTPUT ${generated}/shmcheck.1
  COMMAND ${CMAKE_COMMAND} -Dcommand=${command} -Dversion=${PROJECT_VERSION} -Doutput=${generated}/shmcheck.1
          -P ${CMAKE_CURRENT_LIST_DIR}/manual_page.cmake
  DEPENDS shmcheck ${CMAKE_CURRENT_LIST_DIR}/manual_page.cmake ${CMAKE_CURRENT_LIST_DIR}/shmcheck.1.in
  VERBATIM)
add_custom_target(shmcheck_manual_page ALL DEPENDS ${generated}/shmcheck.1)
install(FILES ${generated}/shmcheck.1 DESTINATION share/man/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The shmcheck authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs unmodified multi-process programs in a deterministic simulator.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, graphviz")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang, cmake, gdb")
include(CPack)
