// The pages behind named semaphores. As glibc does, a process maps each only once, and counts its opens.
#include "shmcheck/sim/models/kernel/files/named_pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <vector>

#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/descriptors.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

struct NamedPage {
  Id inode;
  void* address;
  std::uint64_t opens;
};

using NamedPages = std::pmr::vector<NamedPage>;

void edit_named_pages(FunctionRef<void(NamedPages&)> edit) {
  const auto change = [&](Value old) {
    const std::span<const NamedPage> known = interned_as<NamedPage>(old);
    NamedPages pages(known.begin(), known.end(), arena());
    edit(pages);
    const Value changed = intern(std::as_bytes(std::span(pages)));
    return write_if(changed != old, changed);
  };
  process_files().named_pages.change(process_is_threaded(), change, Order::AcquireRelease);
}

}  // namespace

void* map_named_page(Inode& inode) {
  void* address = nullptr;
  edit_named_pages([&](NamedPages& pages) {
    const auto page = std::ranges::find(pages, inode.id, &NamedPage::inode);
    address = page == pages.end() ? nullptr : page->address;
    if (address != nullptr) ++page->opens;
  });
  if (address != nullptr) return address;

  address = map_shared(inode.object, 0, page_bytes, PROT_READ | PROT_WRITE);
  bool is_first = false;
  edit_named_pages([&](NamedPages& pages) {
    const auto place = std::ranges::lower_bound(pages, inode.id, {}, &NamedPage::inode);
    is_first = place == pages.end() || place->inode != inode.id;
    if (is_first) pages.insert(place, {inode.id, address, 1});
  });
  // Another thread has opened it in between. The search also runs this whole call after that one.
  if (!is_first) discard_execution();
  return address;
}

}  // namespace files

bool close_named_page(void* address) {
  bool was_open = false;
  bool was_last = false;
  files::edit_named_pages([&](files::NamedPages& pages) {
    const auto page = std::ranges::find(pages, address, &files::NamedPage::address);
    was_open = page != pages.end();
    was_last = was_open && --page->opens == 0;
    if (was_last) pages.erase(page);
  });
  if (was_last) unmap(address, page_bytes);
  return was_open;
}

}  // namespace shmcheck::sim
