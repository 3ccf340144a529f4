// What each rank publishes about itself, and its form in the key-value store.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <optional>
#include <string_view>

#include "shmcheck/impl/base/host_name.hpp"
#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/bootstrap/session.hpp"
#include "shmcheck/impl/segment/descriptor.hpp"

namespace shmcheck {

struct BusinessCard {
  HostName host;
  /// The segment of that host's queue.
  SegmentName queue;
  pid_t pid = 0;

  /// `PID:HOST:QUEUE`
  [[nodiscard]] Session::Value to_text() const { return Session::Value::of(pid, ':', host, ':', queue); }

  static Result<BusinessCard> from_text(std::string_view text) {
    std::string_view rest = text;
    const std::optional<pid_t> its_pid = parse_number<pid_t>(take_field(rest, ':'));
    if (!its_pid) return make_error("read business card", text, EPROTO, "bad pid");
    const std::string_view its_host = take_field(rest, ':');
    return BusinessCard{HostName::of(its_host), SegmentName::of(rest), *its_pid};
  }
};

}  // namespace shmcheck
