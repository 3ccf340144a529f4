// The POSIX and mapped-file back ends, which differ only in how a name is opened and removed.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "shmcheck/impl/base/retry.hpp"
#include "shmcheck/impl/base/unique_fd.hpp"
#include "shmcheck/impl/segment/backend.hpp"

namespace shmcheck {
namespace {

using Mapping = SegmentBackend::Mapping;

constexpr mode_t owner_only = 0600;

Result<Mapping> map(const UniqueFd& file, const SegmentName& name, std::size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) return make_error("mmap", name.view(), errno);
  return Mapping(static_cast<std::byte*>(address), bytes);
}

/// `ftruncate` would succeed on a full device, and the first touch would raise SIGBUS.
Result<Mapping> reserve_and_map(const UniqueFd& file, const SegmentName& name, std::size_t bytes) {
  int code = EINTR;
  while (code == EINTR) code = posix_fallocate(file.get(), 0, static_cast<off_t>(bytes));
  if (code != 0) return make_error("posix_fallocate", name.view(), code);
  return map(file, name, bytes);
}

class UnixBackend : public SegmentBackend {
 public:
  Result<Mapping> create(const SegmentName& name, std::size_t bytes) const final {
    const Result<UniqueFd> file = open_name(name, O_RDWR | O_CREAT | O_EXCL);
    if (!file) return file.error();
    Result<Mapping> mapping = reserve_and_map(*file, name, bytes);
    if (!mapping) static_cast<void>(unlink(name));  // The first error is the one to report.
    return mapping;
  }

  Result<Mapping> attach(const SegmentName& name, std::optional<std::size_t> bytes) const final {
    const Result<UniqueFd> file = open_name(name, O_RDWR);
    if (!file) return file.error();
    struct stat status {};
    if (fstat(file->get(), &status) != 0) return make_error("fstat", name.view(), errno);
    if (status.st_uid != geteuid()) return make_error("attach", name.view(), EACCES, "another user owns it");
    if (bytes && status.st_size != static_cast<off_t>(*bytes)) {
      const auto detail = FixedString<127>::of("its size is ", status.st_size, " bytes, not ", *bytes);
      return make_error("attach", name.view(), EINVAL, detail.view());
    }
    if (status.st_size == 0) return make_error("attach", name.view(), EINVAL, "it is empty");
    return map(*file, name, status.st_size);
  }

  void detach(Mapping mapping) const final { munmap(mapping.data(), mapping.size()); }

 protected:
  ~UnixBackend() = default;

 private:
  virtual Result<UniqueFd> open_name(const SegmentName& name, int flags) const = 0;
};

class PosixBackend final : public UnixBackend {
 public:
  Result<void> unlink(const SegmentName& name) const override {
    if (shm_unlink(name.c_str()) != 0) return make_error("shm_unlink", name.view(), errno);
    return {};
  }

 private:
  Result<UniqueFd> open_name(const SegmentName& name, int flags) const override {
    if (name.view().size() < 2 || name.view().rfind('/') != 0) {
      return make_error("shm_open", name.view(), EINVAL, "a name starts with a slash and has no other");
    }
    UniqueFd file(retry_interrupted([&] { return shm_open(name.c_str(), flags, owner_only); }));
    if (!file) return make_error("shm_open", name.view(), errno);
    return file;
  }
};

class MappedFileBackend final : public UnixBackend {
 public:
  Result<void> unlink(const SegmentName& name) const override {
    if (::unlink(name.c_str()) != 0) return make_error("unlink", name.view(), errno);
    return {};
  }

 private:
  Result<UniqueFd> open_name(const SegmentName& name, int flags) const override {
    // A peer may have another working directory.
    if (!name.view().starts_with('/'))
      return make_error("open", name.view(), EINVAL, "the path is not absolute");
    UniqueFd file(
        retry_interrupted([&] { return open(name.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, owner_only); }));
    if (!file) return make_error("open", name.view(), errno);
    return file;
  }
};

constexpr PosixBackend posix_backend{};
constexpr MappedFileBackend mapped_file_backend{};

}  // namespace

const SegmentBackend* segment_backend(SegmentKind kind) {
  if (kind == SegmentKind::Posix) return &posix_backend;
  return kind == SegmentKind::MappedFile ? &mapped_file_backend : nullptr;
}

}  // namespace shmcheck
