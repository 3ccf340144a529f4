// The name of this host, for errors and business cards.
#pragma once

#include "shmcheck/impl/base/fixed_string.hpp"

namespace shmcheck {

using HostName = FixedString<64>;

HostName host_name();

}  // namespace shmcheck
