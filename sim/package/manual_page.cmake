# Writes the manual page to `output`, with the options that `command` itself lists.

foreach(name check orders run replay render merge)
  execute_process(COMMAND ${command} ${name} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "\nOptions:((\n  [^\n]*)*)" help "${help}")
  # An option that is too long for its column has its text on the next line.
  string(REGEX REPLACE "\n    +" "  " options "${CMAKE_MATCH_1}")
  string(REGEX REPLACE "\n  -h,[^\n]*" "" options "${options}")
  string(REGEX REPLACE "\n  (-([^ \n]| [^ \n])*) +" "\n.TP\n.B \\1\n\\\\&" options "${options}")
  if(name STREQUAL orders)
    # Its other options are those of check.
    string(REGEX MATCH "\n.TP\n.B --patch[^\n]*\n[^\n]*" options "${options}")
  endif()
  string(REPLACE "-" "\\-" ${name}_options "${options}")
  string(STRIP "${${name}_options}" ${name}_options)
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/shmcheck.1.in ${output} @ONLY)
file(TOUCH ${output})
