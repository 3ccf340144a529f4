// Tells the program's accesses apart by where it makes them. That is slow, so it is done only for a job that
// tolerates races or has accesses of different sizes to one word.
//
// The values that such accesses read can be explored only if they are events on one location. So two
// unordered ones that are not are a missed premise: the search starts again, with their sites refined.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/arch/store_code.hpp"
#include "shmcheck/sim/base/rare.hpp"

namespace shmcheck::sim {

using model::AccessSite;

/// A plain access that is larger, or not aligned, is several events.
inline constexpr std::uint8_t largest_plain_word = 8;

struct AccessSites {
  RareFlag are_followed;
  /// By return address, and whether the write is to the stack.
  std::map<std::pair<std::uint64_t, bool>, StoreCode> store_codes;
  /// For each site seen, the index of the data-race suppression that covers it, or `none`.
  std::unordered_map<AccessSite, std::uint32_t> suppressions;
  /// The suppressions that have covered a race.
  std::set<std::uint32_t> used_suppressions;
  /// By `byte_identity`: the first byte of each race that `MemoryModel::X86` has allowed.
  std::set<std::uint64_t> racing_words;
};

/// The site of the running thread's latest call or hook, for an access to its own stack or to other memory.
AccessSite current_site(bool is_on_own_stack);

/// The least size of the words that the site's accesses are events on; 0 if it has not been refined.
std::uint8_t word_size_of(AccessSite site);
/// Notes that the site needs at least that size. False if it has that already.
bool refine(AccessSite site, std::uint8_t word_size);

/// An access, and the word that is its location.
class WordPart {
 public:
  WordPart(const Target& touched, AccessSite from, bool plain)
      : bytes(touched), word(touched), site(from), is_plain(plain) {
    word.size = std::max(touched.size, word_size_of(from));
    word.address -= touched.address % word.size;
  }

  unsigned offset() const { return static_cast<unsigned>(bytes.address - word.address); }
  model::ByteSet untouched() const {
    return bytes.size == word.size ? 0 : static_cast<model::ByteSet>(~touched());
  }

  Value taken_from(Value whole) const { return (whole & model::bits_of(touched())) >> 8 * offset(); }
  Value put_into(Value whole, Value part) const {
    return whole ^ ((whole ^ part << 8 * offset()) & model::bits_of(touched()));
  }

  Target bytes;
  Target word;
  AccessSite site;
  /// The program's access is not atomic, so it can still be part of a data race.
  bool is_plain;

 private:
  model::ByteSet touched() const { return static_cast<model::ByteSet>(((1U << bytes.size) - 1) << offset()); }
};

}  // namespace shmcheck::sim
