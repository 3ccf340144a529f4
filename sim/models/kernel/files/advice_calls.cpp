// Calls that tell the kernel how memory and files will be used: madvise, mlock and their kin.
#include <sys/mman.h>
#include <sys/syscall.h>

#include "shmcheck/sim/models/kernel/files/mapping_table.hpp"

namespace shmcheck::sim::files {
namespace {

void discard_pages(void* address, std::uint64_t length) {
  for_each_mapping(address, length, [](std::uintptr_t start, Mapping& mapping) {
    if (mapping.kind == Mapping::Kind::Copy) unsupported("MADV_DONTNEED on a private copy of a file");
    if (mapping.kind == Mapping::Kind::Anonymous)
      map_private(mapping.end - start, mapping.protection, reinterpret_cast<void*>(start));
  });
}

/// Whether Linux 6.1 has such an advice. It has none between these ranges.
bool is_advice(int advice) {
  constexpr int collapse = 25;
  constexpr int soft_offline = 101;
  return (advice >= MADV_NORMAL && advice <= MADV_DONTNEED) || (advice >= MADV_FREE && advice <= collapse) ||
         advice == MADV_HWPOISON || advice == soft_offline;
}

Result advise(void* address, std::size_t length, int advice) {
  const bool wraps = length != 0 && operand(address) + whole_pages(length) <= operand(address);
  if (!is_advice(advice) || !is_page_start(address) || wraps) return -EINVAL;
  if (length == 0) return 0;
  const Result result = has_pages(address, length) ? 0 : -ENOMEM;
  switch (advice) {
    case MADV_NORMAL:
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_WILLNEED:
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE:
    case MADV_DONTDUMP:
    case MADV_DODUMP: return result;
    case MADV_DONTNEED:
      if (result == 0 && !is_mapped(address, length))
        unsupported("MADV_DONTNEED outside the process's own mappings");
      // Linux acts on what is mapped, even if it then reports a gap.
      discard_pages(address, whole_pages(length));
      return result;
    default: unsupported(text("madvise with advice {}", advice));
  }
}

int model_madvise(void* address, std::size_t length, int advice) {
  begin("madvise", Visibility::Observes, length, advice);
  return conclude(advise(address, length, advice), "{} bytes, {}", length, advice);
}

Result lock_pages() {
  if (fault_enabled(model::Fault::Space)) assume("mlock reserves no space for a segment.");
  return -inject_error({ENOMEM});
}

int model_mlock(const void* address, std::size_t length) {
  begin("mlock", Visibility::Observes, length);
  return conclude(has_pages(address, length) ? lock_pages() : -ENOMEM, "{} bytes", length);
}

int model_munlock(const void* address, std::size_t length) {
  begin("munlock", Visibility::Observes, length);
  return conclude(has_pages(address, length) ? 0 : -ENOMEM, "{} bytes", length);
}

int model_mlockall(int flags) {
  begin("mlockall", Visibility::Observes, flags);
  return conclude(lock_pages(), "{}", flags);
}

int model_munlockall() { return 0; }

/// Unlike `madvise`, it never discards.
int model_posix_madvise(void* address, std::size_t length, int advice) {
  return advice == POSIX_MADV_DONTNEED ? 0 : static_cast<int>(-advise(address, length, advice));
}

int model_posix_fadvise(int descriptor) {
  begin("posix_fadvise", Visibility::Observes, descriptor);
  describe("({})", descriptor);
  const OpenFile* const file = open_file_of(descriptor);
  return file == nullptr ? EBADF : file->inode.kind == FileKind::Pipe ? ESPIPE : 0;
}

}  // namespace

void add_advice_calls(Imports& imports) {
  add_system_call<model_madvise>(imports, SYS_madvise, {"madvise"});
  imports.model("posix_madvise", model_posix_madvise);
  imports.model({"posix_fadvise", "posix_fadvise64"}, model_posix_fadvise);
  add_system_call<model_mlock>(imports, SYS_mlock, {"mlock"});
  add_system_call<model_munlock>(imports, SYS_munlock, {"munlock"});
  add_system_call<model_mlockall>(imports, SYS_mlockall, {"mlockall"});
  add_system_call<model_munlockall>(imports, SYS_munlockall, {"munlockall"});
}

}  // namespace shmcheck::sim::files
