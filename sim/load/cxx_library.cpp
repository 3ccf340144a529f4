// toolchain/library/shims/cxx_library.ld makes the sections that are named here.
#include "shmcheck/sim/load/cxx_library.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "shmcheck/sim/arch/hooked_copy.hpp"
#include "shmcheck/sim/space/host_limits.hpp"
#include "shmcheck/sim/space/layout.hpp"

namespace shmcheck::sim {

CxxLibrary::CxxLibrary(const ElfFile& file, std::span<const ElfFile::Symbol> functions,
                       std::span<const ElfFile::Symbol> variables, std::uint64_t address)
    : code_(file.section(".shmcheck.library.text")),
      variables_(file.section(".shmcheck.library.data")),
      copy_{address, address} {
  const AddressRange stub = file.section(".shmcheck.library.hook");
  if (code_.begin == code_.end || stub.begin == stub.end) return;
  std::vector<ElfFile::Symbol> symbols;
  const auto start = [](const ElfFile::Symbol& symbol) { return symbol.range.begin; };
  std::ranges::merge(functions, variables, std::back_inserter(symbols), {}, start, start);
  std::optional<HookedCopy> made = make_hooked_copy(file, code_, symbols, address, stub.begin);
  if (!made) return;
  const ssize_t written = write(pages_.descriptor(), made->copy.data(), made->copy.size());
  // A write past `ulimit -f` is short.
  if (written != std::ssize(made->copy)) exit_for_lack_of_memory(written < 0 ? errno : EFBIG);
  copy_.end += layout::round_up(made->copy.size(), page_bytes);
  redirected_code_ = std::move(made->original);
  hooks_ = std::move(made->hooks);
  copied_at_ = std::move(made->copied_at);
}

std::uint64_t CxxLibrary::original_of(std::uint64_t address) const {
  if (!copy_.contains(address)) return address;
  const auto found = std::find_if(copied_at_.rbegin(), copied_at_.rend(),
                                  [address](std::uint32_t start) { return start != 0 && start <= address; });
  return found == copied_at_.rend() ? address : code_.begin + (copied_at_.rend() - found - 1);
}

void CxxLibrary::add_hooks(std::uint64_t bias, GateTable& gates) const {
  if (!has_hooks()) return;
  auto* table = layout::pointer<HookTable>(bias + copy_.begin);
  const std::uint64_t bytes = copy_.end - copy_.begin;
  if (mmap(table, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, pages_.descriptor(), 0) ==
      MAP_FAILED)
    exit_for_lack_of_memory(errno);
  table->unchecked = {bias, bias + variables_.end};
  for (std::size_t slot = 0; slot < hooks_.size(); ++slot)
    table->hooks[slot] = gates.entry_for(*gates.imports().find(hooks_[slot]));
  mprotect(table, bytes, PROT_READ | PROT_EXEC);
  std::memcpy(layout::pointer(bias + code_.begin), redirected_code_.data(), redirected_code_.size());
}

}  // namespace shmcheck::sim
