#include "shmcheck/sim/run/recording/value_text.hpp"

#include <bit>

#include "shmcheck/sim/run/core/regions.hpp"

namespace shmcheck::sim {

std::string value_text(Value value, std::uint64_t size) {
  const auto low = static_cast<std::uint64_t>(value);
  if (size > sizeof low) return fmt::format("{:#x}:{:016x}", static_cast<std::uint64_t>(value >> 64), low);
  if (layout::is_in_a_slot(low)) return fmt::format("{:#x}", low);
  // The host's addresses differ from run to run.
  if (low >= layout::slot_address(max_threads) && low < (std::uint64_t{1} << 47)) return "a library address";
  const auto unused_bits = static_cast<unsigned>(64 - 8 * size);
  const std::int64_t with_sign = static_cast<std::int64_t>(low << unused_bits) >> unused_bits;
  constexpr std::int64_t least_likely_signed = -4096;
  return size > 1 && with_sign >= least_likely_signed ? std::to_string(with_sign) : std::to_string(low);
}

std::string value_at(std::uint64_t address, std::uint64_t size) {
  if (size > sizeof(std::uint64_t) || !std::has_single_bit(size)) return {};
  return value_text(read_word({layout::pointer(address), static_cast<std::uint8_t>(size)}), size);
}

}  // namespace shmcheck::sim
