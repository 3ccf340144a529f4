// The Windows back end: named file mappings, backed by the paging file.
//
// A name lasts while a handle of it is open, and a view needs no handle. So only the creator keeps one,
// and unlinking closes it.
#include "shmcheck/impl/segment/backend.hpp"

#include <cerrno>
#include <cstdint>
#include <new>
#include <utility>

#include "shmcheck/impl/segment/windows/system.hpp"

namespace shmcheck {
namespace {

using Mapping = SegmentBackend::Mapping;
using windows::system_error;
using windows::UniqueHandle;

/// The handles that keep this process's names alive. What is left at its end, Windows closes.
class HeldNames {
 public:
  bool hold(const SegmentName& name, UniqueHandle handle) {
    auto* entry = new (std::nothrow) Entry{name, std::move(handle), nullptr};
    if (entry == nullptr) return false;
    AcquireSRWLockExclusive(&lock_);
    entry->next = std::exchange(first_, entry);
    ReleaseSRWLockExclusive(&lock_);
    return true;
  }

  bool drop(const SegmentName& name) {
    AcquireSRWLockExclusive(&lock_);
    Entry** link = &first_;
    while (*link != nullptr && (*link)->name != name) link = &(*link)->next;
    const std::unique_ptr<Entry> entry(*link);
    if (entry) *link = entry->next;
    ReleaseSRWLockExclusive(&lock_);
    return entry != nullptr;
  }

 private:
  struct Entry {
    SegmentName name;
    UniqueHandle handle;
    Entry* next;
  };

  SRWLOCK lock_ = SRWLOCK_INIT;
  Entry* first_ = nullptr;
};

HeldNames held_names;

Result<UniqueHandle> open_section(const SegmentName& name) {
  const Result<windows::ObjectName> object = windows::object_name(name.view());
  if (!object) return object.error();
  UniqueHandle section(
      OpenFileMappingW(FILE_MAP_READ | FILE_MAP_WRITE | READ_CONTROL, FALSE, object->data()));
  if (!section) return system_error("OpenFileMapping", name.view());
  return section;
}

/// All of it, in whole pages.
Result<Mapping> map_section(const UniqueHandle& section, const SegmentName& name) {
  void* address = MapViewOfFile(section.get(), FILE_MAP_READ | FILE_MAP_WRITE, 0, 0, 0);
  if (address == nullptr) return system_error("MapViewOfFile", name.view());
  MEMORY_BASIC_INFORMATION view{};
  if (VirtualQuery(address, &view, sizeof view) == 0) {
    const Error error = system_error("VirtualQuery", name.view());
    UnmapViewOfFile(address);
    return error;
  }
  return Mapping(static_cast<std::byte*>(address), view.RegionSize);
}

class WindowsBackend final : public SegmentBackend {
 public:
  Result<Mapping> create(const SegmentName& name, std::size_t bytes) const override {
    const Result<windows::ObjectName> object = windows::object_name(name.view());
    if (!object) return object.error();
    const Result<windows::LocalMemory> rights = windows::owner_only(name.view());
    if (!rights) return rights.error();
    SECURITY_ATTRIBUTES attributes{sizeof attributes, rights->get(), FALSE};

    // SEC_COMMIT charges the paging file now, so that no later touch can fail.
    UniqueHandle section(CreateFileMappingW(INVALID_HANDLE_VALUE, &attributes, PAGE_READWRITE | SEC_COMMIT,
                                            static_cast<DWORD>(std::uint64_t{bytes} >> 32),
                                            static_cast<DWORD>(bytes), object->data()));
    // For a mapping that exists the call succeeds; for another kind of object it blames the handle.
    const DWORD number = GetLastError();
    if (number == (section ? ERROR_ALREADY_EXISTS : ERROR_INVALID_HANDLE)) {
      return system_error("CreateFileMapping", name.view(), ERROR_ALREADY_EXISTS);
    }
    if (!section) return system_error("CreateFileMapping", name.view(), number);

    Result<Mapping> mapping = map_section(section, name);
    if (!mapping || held_names.hold(name, std::move(section))) return mapping;
    detach(*mapping);
    return make_error("create", name.view(), ENOMEM);
  }

  Result<Mapping> attach(const SegmentName& name, std::optional<std::size_t> /*bytes*/) const override {
    const Result<UniqueHandle> section = open_section(name);
    if (!section) return section.error();
    if (const Result<void> ours = windows::check_owner(section->get(), name.view()); !ours)
      return ours.error();
    return map_section(*section, name);
  }

  void detach(Mapping mapping) const override { UnmapViewOfFile(mapping.data()); }

  Result<void> unlink(const SegmentName& name) const override {
    if (held_names.drop(name)) return {};
    if (const Result<UniqueHandle> section = open_section(name); !section) return section.error();
    return make_error("unlink", name.view(), EPERM, "only its creator can remove a name");
  }
};

constexpr WindowsBackend windows_backend{};

}  // namespace

const SegmentBackend* segment_backend(SegmentKind kind) {
  return kind == SegmentKind::Windows ? &windows_backend : nullptr;
}

}  // namespace shmcheck
