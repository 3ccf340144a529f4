# Compiles the page's own files into the traces library, as the strings viewer_html, viewer_css and viewer_js.

set(strings "#pragma once\n")
foreach(extension html css js)
  set(part ${CMAKE_CURRENT_LIST_DIR}/viewer.${extension})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part})
  file(READ ${part} text)
  string(APPEND strings "inline constexpr const char* viewer_${extension} = R\"file(${text})file\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/viewer/viewer_files.hpp CONTENT "@strings@" @ONLY)
target_include_directories(shmcheck_traces SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated/viewer)
