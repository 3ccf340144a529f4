// What happens when `ulimit`, or the host itself, refuses the simulator memory.
#pragma once

#include <functional>
#include <string_view>

namespace shmcheck::sim {

/// Ends this process with an error that names the limit. `error` is the `errno` of the refusal. It is no
/// exception, since none can leave a fiber; and no finding, since another process might not repeat it.
[[noreturn]] void exit_for_lack_of_memory(int error);

/// Whether a limit of this process can be the cause of `error`.
bool is_limit_set_for(int error);

/// Makes a failed `new` and a file that is too large end like that too, and takes all the descriptors that
/// this process may have.
void meet_host_limits();

/// `report` takes that error in place of standard error.
void report_lack_of_memory_to(std::function<void(std::string_view)> report);

}  // namespace shmcheck::sim
