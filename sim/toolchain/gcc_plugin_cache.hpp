// A plugin fits one build of GCC only. So its source is installed too, and is built for any other at first
// use.
#pragma once

#include <optional>
#include <string>

namespace shmcheck::sim {

/// The plugin for `compiler`, which prints `description` under `-v`. None if the compiler lacks the headers
/// for plugins, or the build fails. `toolchain` is the installed folder of flags and libraries.
std::optional<std::string> gcc_plugin_for(const std::string& compiler, const std::string& description,
                                          const std::string& toolchain);

}  // namespace shmcheck::sim
