// Relies on the C library keeping the objects of `shm_open` as files in /dev/shm.
#include "shmcheck/impl/queue/persistent.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "shmcheck/impl/base/retry.hpp"

namespace shmcheck {
namespace {

FixedString<263> path_of_segment(const SegmentName& name) { return FixedString<263>::of("/dev/shm", name); }

}  // namespace

Result<SegmentName> persistent_segment_name(std::string_view queue_name) {
  // The name travels through the key-value store as it is.
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  if (queue_name.empty() || queue_name.size() > 200 ||
      queue_name.find_first_not_of(allowed) != std::string_view::npos) {
    return make_error("name a queue", queue_name, EINVAL,
                      "it needs 1 to 200 of A-Z, a-z, 0-9, '.', '_' and '-'");
  }
  return SegmentName::of('/', persistent_queue_prefix, queue_name);
}

Result<bool> ensure_persistent_queue(const SegmentName& name, const SegmentName& draft_name,
                                     const QueueShape& shape) {
  if (access(path_of_segment(name).c_str(), F_OK) == 0) return false;
  Result<Inboxes> draft = Inboxes::create(draft_name.view(), shape);
  if (!draft) return draft.error();
  const int code = link(path_of_segment(draft_name).c_str(), path_of_segment(name).c_str()) == 0 ? 0 : errno;
  static_cast<void>(draft->unlink());  // The launcher removes what is left.
  if (code != 0 && code != EEXIST) return make_error("link", name.view(), code);
  return code == 0;
}

Result<UniqueFd> claim_inbox(const SegmentName& name, std::size_t inbox) {
  UniqueFd file(retry_interrupted([&] { return shm_open(name.c_str(), O_RDWR, 0); }));
  if (!file) return make_error("shm_open", name.view(), errno);
  struct flock byte {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(inbox), .l_len = 1
  };
  if (fcntl(file.get(), F_OFD_SETLK, &byte) == 0) return file;
  if (errno == EAGAIN) return make_error("attach", name.view(), EBUSY, "the queue is in use");
  return make_error("fcntl", name.view(), errno);
}

}  // namespace shmcheck
