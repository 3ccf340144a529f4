// Builds errors and their messages.
#include "shmcheck/impl/base/error.hpp"

#include <cstring>

#include "shmcheck/impl/base/host_name.hpp"

namespace shmcheck {

FixedString<639> Error::message() const {
  return FixedString<639>::of(host, ": ", call, "(", object, "): ", detail, detail.view().empty() ? "" : ": ",
                              std::strerror(code));
}

Error make_error(std::string_view call, std::string_view object, int code, std::string_view detail) {
  Error error;
  error.host = host_name();
  error.call.append(call);
  error.object.append(object);
  error.code = code;
  error.detail.append(detail);
  return error;
}

Error make_rank_error(std::string_view call, int rank, int code, std::string_view detail) {
  Error error = make_error(call, FixedString<31>::of("rank ", rank).view(), code, detail);
  error.rank = rank;
  return error;
}

}  // namespace shmcheck
