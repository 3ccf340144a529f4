/* Gathers the compiled C++ library's code and its own variables, so that the loader can give that code hooks
 * (sim/load/cxx_library.hpp). It adds to the linker's default script. The first pattern that matches wins. */
EXTERN(__shmcheck_library_hook)

SECTIONS {
  .shmcheck.library.hook : { KEEP(*(.shmcheck.library.hook)) }
  /* These get no hooks. They work only on their caller's stack and on the exception in flight. */
  .shmcheck.support.text : {
    *libstdc++.a:cp-demangle.o(.text .text.*)
    *libstdc++.a:eh_personality.o(.text .text.*)
    *libgcc.a:*(.text .text.*)
    *libgcc_eh.a:*(.text .text.*)
  }
  .shmcheck.library.text : { *libstdc++.a:*(.text .text.*) }
} INSERT AFTER .text;

/* These are checked like the user's variables: the guards of local statics, and the buffers that the standard
 * streams use after sync_with_stdio(false), when they are no longer safe to share. */
SECTIONS {
  .shmcheck.library.checked : {
    *libstdc++.a:*(.bss._ZGVZ* .bss.*__gnu_internal*buf_*c???E .bss.*__gnu_internal*buf_*cinE)
  }
} INSERT AFTER .data;

/* Only code and constants lie below, so one comparison tells the hook which addresses to pass over. */
SECTIONS {
  .shmcheck.library.data : {
    /* The hook's own. The linker warns if the first has no content in the file. */
    KEEP(*(.shmcheck.library.data))
    *libstdc++.a:*(.data .data.[!r]* .data.rel .data.rel.[!r]* .bss .bss.*)
    HIDDEN(__shmcheck_library_data_end = .);
  }
} INSERT BEFORE .data;
