// Calls on a process's address space: mmap, munmap, mremap, mprotect and msync.
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/host_files.hpp"
#include "shmcheck/sim/models/kernel/files/mapping_table.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"

namespace shmcheck::sim::files {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;

using Kind = Mapping::Kind;

struct Request {
  void* fixed = nullptr;
  std::uint64_t length = 0;
  int protection = 0;
  bool shared = false;
  std::uint64_t offset = 0;
};

Result map_anonymous(const Request& request) {
  if (!request.shared) {
    return record_mapping(map_private(request.length, request.protection, request.fixed), request.length,
                          {.protection = request.protection});
  }
  auto& object = make<SharedObject>("anonymous shared mapping");
  object.size.initial = object.reserved.initial = request.length;
  note_object_size(object, request.length);
  return record_mapping(map_shared(object, 0, request.length, request.protection, request.fixed),
                        request.length, {.protection = request.protection, .kind = Kind::Shared});
}

void* map_copy(Inode& inode, const Request& request) {
  void* const address = map_private(request.length, read_write, request.fixed);
  const auto fill = [&] {
    const std::uint64_t size = size_of(inode);
    if (request.offset >= size) return;
    const std::uint64_t count = std::min(request.length, size - request.offset);
    const std::span<const std::byte> bytes =
        inode.kind == FileKind::Host
            ? std::as_bytes(std::span(host_contents(inode.first_name->path))).subspan(request.offset, count)
            : object_bytes(inode.object, request.offset, count, Use::Read, "mmap");
    check_write(address, count, "mmap");
    std::ranges::copy(bytes, static_cast<std::byte*>(address));
  };
  assume("A private copy of a file is made by mmap itself, and reads as zeros past the file's end.");
  if (inode.kind == FileKind::Host) {
    fill();
  } else {
    with_bytes(inode, fill);
  }
  if (request.protection != read_write) protect(address, request.length, request.protection);
  return address;
}

Result map_file(Hold& hold, const Request& request) {
  OpenFile& file = hold.file;
  Inode& inode = file.inode;
  const bool writes = (request.protection & PROT_WRITE) != 0;
  if (!file.readable() || (request.shared && writes && !file.writable())) return -EACCES;
  if (inode.kind == FileKind::Zero) return map_anonymous(request);
  if (!has_own_bytes(inode) && inode.kind != FileKind::Host) return -ENODEV;
  if (request.offset > max_object_bytes - request.length) unsupported("mmap at so large an offset");

  load_contents(inode);
  Kind kind = writes || inode.kind == FileKind::Host ? Kind::Copy : Kind::View;
  if (request.shared) kind = file.writable() ? Kind::Shared : Kind::SharedReadOnly;
  inode.was_mapped_shared |= request.shared;
  void* const address =
      kind == Kind::Copy || inode.kind == FileKind::Host
          ? map_copy(inode, request)
          : map_shared(inode.object, request.offset, request.length, request.protection, request.fixed);
  return record_mapping(address, request.length,
                        {.protection = request.protection,
                         .kind = kind,
                         .hold = &hold,
                         .file_origin = operand(address) - request.offset});
}

void check_protection(int protection, std::string_view operation) {
  if ((protection & ~read_write) != 0)
    unsupported(text("{} with a protection other than reading and writing", operation));
}

Result map(void* address, std::size_t length, int protection, int flags, int descriptor, off_t offset) {
  // These flags affect at most when pages are faulted in, and Linux reports no failure of theirs.
  constexpr int without_effect =
      MAP_NORESERVE | MAP_POPULATE | MAP_LOCKED | MAP_NONBLOCK | MAP_STACK | MAP_DENYWRITE | MAP_EXECUTABLE;
  const int unknown = flags & ~(MAP_TYPE | MAP_ANONYMOUS | MAP_FIXED | MAP_FIXED_NOREPLACE | without_effect);
  if (unknown != 0)
    unsupported((unknown & MAP_HUGETLB) != 0 ? "mmap with MAP_HUGETLB"
                                             : text("mmap with flags {:#x}", unknown));
  check_protection(protection, "mmap");
  if (offset % page_bytes != 0) return -EINVAL;
  const bool anonymous = (flags & MAP_ANONYMOUS) != 0;
  Hold* const hold = anonymous ? nullptr : hold_of(descriptor);
  if (!anonymous && hold == nullptr) return -EBADF;
  const int type = flags & MAP_TYPE;
  const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
  if (length == 0 || type == 0 || type > MAP_SHARED_VALIDATE || (fixed && !is_page_start(address)))
    return -EINVAL;
  if (length >= impossible_bytes) return -ENOMEM;
  if (length > max_object_bytes) unsupported(text("a mapping of more than {} GiB", max_object_bytes >> 30));

  const std::uint64_t bytes = whole_pages(length);
  if ((flags & MAP_FIXED_NOREPLACE) != 0 && !is_unmapped(address, bytes)) return -EEXIST;
  const bool is_hinted = !fixed && address != nullptr;
  const bool follows_hint = is_hinted && !anonymous && type != MAP_PRIVATE && is_page_start(address) &&
                            is_unmapped(address, bytes) && can_map_at(address, bytes);
  if (is_hinted)
    assume("mmap follows a hint for the address if it can and the mapping is a shared one of a file.");
  if (fixed && address == nullptr) unsupported("a mapping at address 0");
  const Request request{fixed || follows_hint ? address : nullptr, bytes, protection, type != MAP_PRIVATE,
                        static_cast<std::uint64_t>(offset)};
  if (const int error = inject_error({ENOMEM})) return -error;
  return anonymous ? map_anonymous(request) : map_file(*hold, request);
}

std::string_view spell_protection(int protection) {
  return spell_flags(protection, {{PROT_READ, "PROT_READ"}, {PROT_WRITE, "PROT_WRITE"}}, "PROT_NONE");
}

void* model_mmap(void* address, std::size_t length, int protection, int flags, int descriptor, off_t offset) {
  begin("mmap", Visibility::Observes, length, protection, flags, descriptor, offset);
  const Result result = map(address, length, protection, flags, descriptor, offset);
  const std::string_view spelling = spell_flags(flags, {{MAP_SHARED_VALIDATE, "MAP_SHARED_VALIDATE"},
                                                        {MAP_SHARED, "MAP_SHARED"},
                                                        {MAP_PRIVATE, "MAP_PRIVATE"},
                                                        {MAP_ANONYMOUS, "MAP_ANONYMOUS"},
                                                        {MAP_FIXED, "MAP_FIXED"}});
  return conclude_mapping(result, "{}, {}, {}, {}, {}", length, spell_protection(protection), spelling,
                          descriptor, offset);
}

int model_munmap(void* address, std::size_t length) {
  // The address is no operand: it differs in each turn of a waiting loop that maps, reads and unmaps.
  begin("munmap", Visibility::Observes, length);
  const bool valid = is_page_start(address) && length != 0 && length < impossible_bytes;
  if (valid) remove_mappings(address, whole_pages(length));
  return conclude(valid ? 0 : -EINVAL, "{} bytes", length);
}

/// Maps a growing mapping at a new address, and returns that.
Result map_again(const Mapping& mapping, void* address, std::uint64_t old_length, std::uint64_t length) {
  const Request request{nullptr, length, mapping.protection, mapping.kind != Kind::Anonymous,
                        operand(address) - mapping.file_origin};
  if (request.shared) return map_file(*mapping.hold, request);
  const Result moved = map_anonymous(request);
  check_read(address, old_length, "mremap");
  check_write(reinterpret_cast<void*>(moved), old_length, "mremap");
  std::memcpy(reinterpret_cast<void*>(moved), address, old_length);
  return moved;
}

Result remap(void* address, std::uint64_t old_length, std::uint64_t length, int flags) {
  if (flags != MREMAP_MAYMOVE && (flags != 0 || length > old_length))
    unsupported("mremap that grows in place, or to a given address");
  if (!is_page_start(address) || length == 0) return -EINVAL;
  if (old_length == 0 || length > max_object_bytes) unsupported("mremap of 0 bytes, or to so many");
  if (!is_mapped(address, old_length)) return -EFAULT;
  if (length <= old_length) {
    if (length < old_length) remove_mappings(static_cast<char*>(address) + length, old_length - length);
    return reinterpret_cast<Result>(address);
  }
  Mapping old;
  int pieces = 0;
  for_each_mapping(address, old_length, [&](std::uintptr_t /*start*/, Mapping& mapping) {
    old = mapping;
    ++pieces;
  });
  const bool is_shared_file =
      old.hold != nullptr && (old.kind == Kind::Shared || old.kind == Kind::SharedReadOnly);
  if (pieces != 1 || !(is_shared_file || (old.kind == Kind::Anonymous && old.protection == read_write)))
    unsupported("growing anything but one shared mapping of a file, or private memory that can be written,");
  if (const int error = inject_error({ENOMEM})) return -error;
  assume("mremap moves every mapping that grows.");
  const Result moved = map_again(old, address, old_length, length);
  remove_mappings(address, old_length);
  return moved;
}

void* model_mremap(void* address, std::size_t old_length, std::size_t length, int flags) {
  begin("mremap", Visibility::Observes, old_length, length, flags);
  return conclude_mapping(remap(address, whole_pages(old_length), whole_pages(length), flags),
                          "{} bytes to {}", old_length, length);
}

Result change_protection(void* address, std::uint64_t length, int protection) {
  check_protection(protection, "mprotect");
  if (!is_page_start(address)) return -EINVAL;
  if (length == 0) return 0;
  if (is_unmapped(address, length) && !has_pages(address, 1)) return -ENOMEM;
  if (!is_mapped(address, length)) unsupported("mprotect outside the process's own mappings");
  Result result = 0;
  for_each_mapping(address, length, [&](std::uintptr_t start, Mapping& mapping) {
    const bool writes = (protection & PROT_WRITE) != 0;
    if (writes && mapping.kind == Kind::SharedReadOnly) result = -EACCES;
    if (result != 0) return;
    if (writes && mapping.kind == Kind::View) unsupported("making a private mapping of a file writable");
    mapping.protection = protection;
    protect(reinterpret_cast<void*>(start), mapping.end - start, protection);
  });
  return result;
}

int model_mprotect(void* address, std::size_t length, int protection) {
  begin("mprotect", Visibility::Observes, length, protection);
  return conclude(change_protection(address, whole_pages(length), protection), "{} bytes, {}", length,
                  spell_protection(protection));
}

int model_msync(void* address, std::size_t length, int flags) {
  begin("msync", Visibility::Observes, length, flags);
  Result result = whole_pages(length) == 0 || has_pages(address, length) ? 0 : -ENOMEM;
  const bool both = (flags & MS_SYNC) != 0 && (flags & MS_ASYNC) != 0;
  if (!is_page_start(address) || both || (flags & ~(MS_SYNC | MS_ASYNC | MS_INVALIDATE)) != 0)
    result = -EINVAL;
  return conclude(result, "{} bytes", length);
}

}  // namespace

void add_mapping_calls(Imports& imports) {
  add_system_call<model_mmap>(imports, SYS_mmap, {"mmap", "mmap64"});
  add_system_call<model_munmap>(imports, SYS_munmap, {"munmap"});
  add_system_call<model_mremap>(imports, SYS_mremap, {"mremap"});
  add_system_call<model_mprotect>(imports, SYS_mprotect, {"mprotect"});
  add_system_call<model_msync>(imports, SYS_msync, {"msync"});
}

}  // namespace shmcheck::sim::files
