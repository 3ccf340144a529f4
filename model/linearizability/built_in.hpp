// The specifications that need not be written: queue, stack, set, map, register and lock.
#pragma once

#include <string>

#include "shmcheck/model/linearizability/history.hpp"

namespace shmcheck::model::linear {

/// `parameter` is the capacity of a queue or a stack, 0 for none, or a register's first value. Nothing if
/// there is no such kind. The specification must be given only the kind's own operations.
std::optional<Specification> built_in(std::string_view kind, Number parameter);

/// Empty if there is no such kind.
std::vector<std::string_view> operations_of(std::string_view kind);

}  // namespace shmcheck::model::linear
