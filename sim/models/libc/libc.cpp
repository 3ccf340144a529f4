// Puts the parts of the C library together.
#include "shmcheck/sim/models/libc/libc.hpp"

#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim {

void add_libc_imports(Imports& imports) {
  libc::add_allocation_imports(imports);
  libc::add_calendar_imports(imports);
  libc::add_environment_imports(imports);
  libc::add_exit_imports(imports);
  libc::add_fork_imports(imports);
  libc::add_locale_imports(imports);
  libc::add_message_imports(imports);
  libc::add_number_imports(imports);
  libc::add_option_imports(imports);
  libc::add_path_imports(imports);
  libc::add_print_imports(imports);
  libc::add_pure_imports(imports);
  libc::add_random_imports(imports);
  libc::add_scan_imports(imports);
  libc::add_sorting_imports(imports);
  libc::add_stdio_imports(imports);
  libc::add_stream_imports(imports);
  libc::add_string_imports(imports);
  libc::add_system_imports(imports);
}

}  // namespace shmcheck::sim
