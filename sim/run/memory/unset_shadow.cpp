#include "shmcheck/sim/run/core/unset_shadow.hpp"

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/base/unset_pattern.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

using arch::UnsetByte;

// A byte that is loaded from the program's pattern has the load's offset in the image for its origin, until
// it is stored in a local.
constexpr std::uint64_t from_pattern = std::uint64_t{1} << 45;
constexpr std::uint64_t for_scalar = std::uint64_t{1} << 44;
constexpr std::uint64_t origin_bits = 2 * from_pattern - 1;

UnsetByte fresh_byte(std::uint64_t origin) {
  return {.bits = 0xff, .is_linear = 1, .origin = origin & origin_bits, .value = unset_byte};
}

bool describes_culprit() { return recording() && engine().symbols != nullptr; }

}  // namespace

void UnsetShadow::clear() {
  pages_.clear();
  recent_.fill({});
  large_blocks_.clear();
  fresh_.clear();
  next_origin_ = last_pattern_origin_ = last_unset_load = last_foreign_load = 0;
  culprit = {culprit.origin};
}

void UnsetShadow::enter_process() {
  const Process& process = *running().process;
  const AddressRange pattern = process.image->program().unset_pattern;
  pattern_ = {process.image->bias() + pattern.begin, process.image->bias() + pattern.end};
  process_bits_ = private_identity(process, 0);
  has_chosen_addresses_ = process.has_chosen_addresses;
}

void UnsetShadow::copy_for_child(std::uint32_t parent, std::uint32_t child) {
  const std::uint64_t from = private_identity(engine().thread(parent).own_process, 0);
  const std::uint64_t to = private_identity(engine().thread(child).own_process, 0);
  const auto is_parents = [&](std::uint64_t identity) { return identity - from < std::uint64_t{1} << 47; };
  decltype(pages_) copies;
  for (const auto& [number, page] : pages_) {
    if (is_parents(number * page_size)) copies.emplace((number * page_size - from + to) / page_size, page);
  }
  pages_.merge(copies);
  for (const auto& [range, origin] : std::vector(large_blocks_)) {
    if (is_parents(range.begin))
      large_blocks_.push_back({{range.begin - from + to, range.end - from + to}, origin});
  }
  recent_.fill({});
}

std::uint64_t UnsetShadow::identity(std::uint64_t address) const {
  const bool may_be_mapped = layout::mappings.holds(layout::offset_of(address)) || has_chosen_addresses_;
  return may_be_mapped ? byte_identity(layout::pointer(address)) : process_bits_ | address;
}

UnsetShadow::Page* UnsetShadow::look_up(std::uint64_t number) {
  if (const auto found = pages_.find(number); found != pages_.end()) return &found->second;
  const std::uint64_t first = number * page_size;
  for (const auto& [range, origin] : large_blocks_) {
    if (!range.contains(first)) continue;
    Page& page = pages_[number];
    for (std::uint64_t index = 0; index < page_size; ++index)
      page[index] = fresh_byte(origin + first - range.begin + index);
    return &page;
  }
  return nullptr;
}

void UnsetShadow::put(std::uint64_t identity, UnsetByte byte) {
  Page* page = find_page(identity);
  if (page == nullptr && byte.bits == 0) return;
  if (page == nullptr)
    page = recent_[identity / page_size % recent_.size()].page = &pages_[identity / page_size];
  (*page)[identity % page_size] = byte;
}

void UnsetShadow::note_if_culprit(std::uint64_t first_origin, std::uint64_t count) {
  if (!culprit.origin || *culprit.origin - first_origin >= count || !describes_culprit()) return;
  stop_at_followed_instruction();
  culprit.made_at = location_of(engine().symbols->site(stopped_thread()));
}

// The load from its first place is the time to name it: its frame is there, and so is a pointer to its block.
void UnsetShadow::name_culprit(std::uint64_t address) {
  const FreshMemory* fresh = fresh_memory_of(*culprit.origin);
  if (fresh == nullptr || address - fresh->address != *culprit.origin - fresh->first_origin) return;
  if (!culprit.name.empty() || !describes_culprit()) return;
  stop_at_followed_instruction();
  culprit.name = engine().symbols->name(stopped_thread(), address, 1);
}

std::uint64_t UnsetShadow::add_fresh(std::uint64_t address, std::uint64_t size, FreshMemory::Kind kind) {
  fresh_.push_back({next_origin_, address, size, kind});
  note_if_culprit(next_origin_, size);
  last_pattern_origin_ = 0;
  return std::exchange(next_origin_, next_origin_ + size);
}

void UnsetShadow::add_block(std::uint64_t address, std::uint64_t size) {
  const std::uint64_t origin = add_fresh(address, size, FreshMemory::Kind::Block);
  const std::uint64_t first = identity(address);
  if (layout::mappings.holds(layout::offset_of(address))) {
    large_blocks_.push_back({{first, first + size}, origin});
    recent_.fill({});
    return;
  }
  for (std::uint64_t index = 0; index < size; ++index) put(first + index, fresh_byte(origin + index));
}

std::uint64_t UnsetShadow::origin_of_local(std::uint64_t address, std::uint64_t pattern_origin) {
  if (pattern_origin == last_pattern_origin_ && fresh_.back().address + fresh_.back().size == address) {
    ++fresh_.back().size;
    note_if_culprit(next_origin_, 1);
    return next_origin_++;
  }
  const bool is_scalar = (pattern_origin & for_scalar) != 0;
  const std::uint64_t origin =
      add_fresh(address, 1, is_scalar ? FreshMemory::Kind::ScalarVariable : FreshMemory::Kind::Local);
  last_pattern_origin_ = pattern_origin;
  return origin;
}

const FreshMemory* UnsetShadow::fresh_memory_of(std::uint64_t origin) const {
  if ((origin & from_pattern) != 0) return nullptr;
  return &std::ranges::upper_bound(fresh_, origin, {}, &FreshMemory::first_origin)[-1];
}

bool UnsetShadow::may_be_unset(std::uint64_t address, unsigned size) {
  if (pattern_.contains(address)) return true;
  const std::uint64_t first = identity(address);
  const std::uint64_t offset = first % page_size;
  if (offset + size > page_size) {
    const auto in_page = static_cast<unsigned>(page_size - offset);
    return may_be_unset(address, in_page) || may_be_unset(address + in_page, size - in_page);
  }
  const Page* page = find_page(first);
  return page != nullptr && std::ranges::any_of(std::span(*page).subspan(offset, size),
                                                [](UnsetByte byte) { return byte.bits != 0; });
}

void UnsetShadow::load(std::uint64_t address, arch::Bytes& bytes) {
  if (pattern_.contains(address) && engine().unset.cpu != nullptr) {
    const std::uint64_t origin = from_pattern | (address == pattern_.begin ? for_scalar : 0) |
                                 layout::offset_of(engine().unset.cpu->rip) % layout::image.bytes;
    std::fill_n(bytes.unset.begin(), bytes.size, fresh_byte(origin));
    return note_if_culprit(origin, 1);
  }
  const std::uint64_t first = identity(address);
  for (unsigned index = 0; index < bytes.size; ++index) {
    const Page* page = find_page(first + index);
    const UnsetByte byte = page == nullptr ? UnsetByte{} : (*page)[(first + index) % page_size];
    const bool is_unset = byte.bits != 0 && byte.value == bytes.values[index];
    bytes.unset[index] = is_unset ? byte : UnsetByte{};
    if (!is_unset) continue;
    last_unset_load = address;
    if (!running().is_on_stack(address)) last_foreign_load = address;
    if (byte.origin == culprit.origin) name_culprit(address + index);
  }
}

void UnsetShadow::store(std::uint64_t address, const arch::Bytes& bytes) {
  const std::uint64_t first = identity(address);
  for (unsigned index = 0; index < bytes.size; ++index) {
    UnsetByte byte = bytes.unset[index];
    byte.value = bytes.values[index];
    if (byte.bits != 0 && (byte.origin & from_pattern) != 0 && byte.is_linear != 0 &&
        running().is_on_stack(address))
      byte.origin = origin_of_local(address + index, byte.origin) & origin_bits;
    put(first + index, byte);
  }
}

void UnsetShadow::store_atomically(std::uint64_t address, const arch::Bytes& bytes) {
  arch::Bytes old = bytes;
  load(address, old);
  const std::uint64_t first = identity(address);
  for (unsigned index = 0; index < bytes.size; ++index) {
    UnsetByte byte = bytes.unset[index];
    byte.value = bytes.values[index];
    if (byte.bits != 0 || old.unset[index].bits != 0) put(first + index, byte);
  }
}

UnsetByte UnsetShadow::get(std::uint64_t identity) {
  const Page* page = find_page(identity);
  return page == nullptr ? UnsetByte{} : (*page)[identity % page_size];
}

void UnsetShadow::remember(std::uint64_t address, std::uint64_t size) {
  remembered_.resize(size);
  for (std::uint64_t index = 0; index < size; ++index) remembered_[index] = get(identity(address + index));
}

void UnsetShadow::keep_for_stale_reads(std::uint64_t address) {
  for (const UnsetByte old : remembered_) {
    if (old.bits != 0 && old.value != *layout::pointer<const std::uint8_t>(address) &&
        get(identity(address)).bits == 0)
      put(identity(address), old);
    ++address;
  }
}

void UnsetShadow::set(std::uint64_t address, std::uint64_t size) {
  for (std::uint64_t done = 0; done < size;) {
    const std::uint64_t first = identity(address + done);
    const std::uint64_t count = std::min(size - done, page_size - first % page_size);
    if (Page* page = find_page(first)) std::fill_n(&(*page)[first % page_size], count, UnsetByte{});
    done += count;
  }
}

}  // namespace shmcheck::sim
