// Report files: the outcome of a check as versioned JSON. docs/ci.md describes the format.
#pragma once

#include <cstdint>
#include <string>

#include "shmcheck/model/records/summary.hpp"

namespace shmcheck::traces {

inline constexpr std::uint32_t report_format = 1;

/// Throws `std::runtime_error` with one line for the user if the file cannot be written.
void write_report(const model::Summary& summary, const std::string& path,
                  const std::optional<model::OrderChanges>& changes = std::nullopt);

/// Reads the content of a report file. Throws `std::runtime_error` with one line, which calls it `name`.
model::Summary parse_report(const std::string& text, const std::string& name);

}  // namespace shmcheck::traces
