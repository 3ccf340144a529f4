// The index that stands for no event, step or thread.
#pragma once

#include <cstdint>

namespace shmcheck::model {

inline constexpr std::uint32_t none = UINT32_MAX;

}  // namespace shmcheck::model
