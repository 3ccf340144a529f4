// Does for Clang what the plugin does for GCC: gives hooks to accesses that the thread sanitizer leaves out,
// and lists in the object file the lines whose accesses still have none.
#pragma once

#include <string>
#include <string_view>

namespace shmcheck::sim::ir {

/// `module` is the text of a unit before any pass has run. With `has_x86_barriers`, a compiler barrier
/// becomes an `acq_rel` fence.
std::string expose_accesses(std::string_view module, bool has_x86_barriers);

}  // namespace shmcheck::sim::ir
