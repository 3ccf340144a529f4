#include "shmcheck/sim/models/libc/libc.hpp"

#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim {

void add_libc_imports(Imports& imports) {
  using namespace libc;
  for (const auto add :
       {add_address_imports,     add_allocation_imports, add_calendar_imports, add_dynamic_loading_imports,
        add_environment_imports, add_exec_imports,       add_exit_imports,     add_fork_imports,
        add_jump_imports,        add_locale_imports,     add_message_imports,  add_number_imports,
        add_option_imports,      add_path_imports,       add_pattern_imports,  add_print_imports,
        add_pure_imports,        add_random_imports,     add_scan_imports,     add_sorting_imports,
        add_stdio_imports,       add_stream_imports,     add_string_imports,   add_system_imports})
    add(imports);
}

}  // namespace shmcheck::sim
