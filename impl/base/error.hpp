// What went wrong, as a value. Making, copying and printing one allocates nothing.
#pragma once

#include <optional>
#include <string_view>

#include "shmcheck/impl/base/fixed_string.hpp"

namespace shmcheck {

struct Error {
  FixedString<64> host;
  /// The system call or runtime operation that failed.
  FixedString<31> call;
  /// What it was applied to: a name, a path, a rank.
  FixedString<255> object;
  /// An `errno` value.
  int code = 0;
  /// Says more than `code` can; may be empty.
  FixedString<127> detail;
  /// The rank of the job that is to blame, if one is.
  std::optional<int> rank;

  /// One line: `host: call(object): detail: description of code`.
  [[nodiscard]] FixedString<639> message() const;
};

/// An error that happened on this host.
Error make_error(std::string_view call, std::string_view object, int code, std::string_view detail = {});

/// An error whose object is a rank of the job.
Error make_rank_error(std::string_view call, int rank, int code, std::string_view detail = {});

}  // namespace shmcheck
