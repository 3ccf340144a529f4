// Which bytes of the program's memory are unset, and where each came from, in a run that follows them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "shmcheck/sim/arch/unset_bits.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// A piece of fresh memory. Its bytes have the origins from `first_origin` on.
struct FreshMemory {
  enum class Kind : std::uint8_t { Block, Local, ScalarVariable };

  std::uint64_t first_origin;
  std::uint64_t address;
  std::uint64_t size;
  Kind kind;
};

/// What a trace says about the byte to which a finding goes back.
struct Culprit {
  std::optional<std::uint64_t> origin;
  std::string name;
  std::string made_at;
};

/// Addresses are those of the running process.
class UnsetShadow final : public arch::UnsetMemory {
 public:
  void clear();
  /// Call it whenever another process may have run.
  void enter_process();
  void copy_for_child(std::uint32_t parent, std::uint32_t child);

  void add_block(std::uint64_t address, std::uint64_t size);
  /// Null for a variable that is only ever in a register.
  const FreshMemory* fresh_memory_of(std::uint64_t origin) const;

  bool may_be_unset(std::uint64_t address, unsigned size) override;
  void load(std::uint64_t address, arch::Bytes& bytes) override;
  void store(std::uint64_t address, const arch::Bytes& bytes) override;
  void set(std::uint64_t address, std::uint64_t size) override;
  /// A stale read may still take the old value, so that stays unset unless the new one is equal to it.
  void store_atomically(std::uint64_t address, const arch::Bytes& bytes);
  /// These give the same effect to whatever is stored in the range between them.
  void remember(std::uint64_t address, std::uint64_t size);
  void keep_for_stale_reads(std::uint64_t address);

  /// The address of the latest load of unset bytes, and of the latest outside the thread's own stack.
  std::uint64_t last_unset_load = 0;
  std::uint64_t last_foreign_load = 0;
  /// Its origin is kept from one run to the next, so that a recording knows it from the start.
  Culprit culprit;

 private:
  static constexpr std::uint64_t page_size = 256;
  using Page = std::array<arch::UnsetByte, page_size>;

  struct Recent {
    std::uint64_t number = UINT64_MAX;
    Page* page = nullptr;
  };

  /// Its pages are made when they are first touched.
  struct LargeBlock {
    AddressRange identities;
    std::uint64_t first_origin;
  };

  std::uint64_t identity(std::uint64_t address) const;
  Page* find_page(std::uint64_t identity) {
    Recent& recent = recent_[identity / page_size % recent_.size()];
    if (recent.number != identity / page_size) recent = {identity / page_size, look_up(identity / page_size)};
    return recent.page;
  }
  Page* look_up(std::uint64_t number);
  arch::UnsetByte get(std::uint64_t identity);
  void put(std::uint64_t identity, arch::UnsetByte byte);
  std::uint64_t add_fresh(std::uint64_t address, std::uint64_t size, FreshMemory::Kind kind);
  std::uint64_t origin_of_local(std::uint64_t address, std::uint64_t pattern_origin);
  void name_culprit(std::uint64_t address);
  void note_if_culprit(std::uint64_t first_origin, std::uint64_t count);

  std::unordered_map<std::uint64_t, Page> pages_;
  std::array<Recent, 256> recent_;
  std::vector<LargeBlock> large_blocks_;
  std::vector<FreshMemory> fresh_;
  std::vector<arch::UnsetByte> remembered_;
  std::uint64_t next_origin_ = 0;
  /// The origin in the pattern of the bytes that made the last of `fresh_`.
  std::uint64_t last_pattern_origin_ = 0;
  AddressRange pattern_;
  std::uint64_t process_bits_ = 0;
  bool has_chosen_addresses_ = false;
};

}  // namespace shmcheck::sim
