// Follows .eh_frame_hdr to a function's entry in .eh_frame, and that to its table of call sites.
// libdw reads these sections for unwinding only, and does not give the table's address.
#include "shmcheck/sim/arch/landing_pads.hpp"

#include <dwarf.h>

namespace shmcheck::sim {
namespace {

/// Reads zeros beyond the end of the file.
struct Cursor {
  const ElfFile& file;
  std::uint64_t address;

  std::uint8_t byte() {
    const auto bytes = file.bytes_at(address++);
    return bytes.empty() ? 0 : bytes[0];
  }

  std::int32_t word() {
    std::uint32_t value = 0;
    for (int shift = 0; shift < 32; shift += 8) value |= std::uint32_t{byte()} << shift;
    return static_cast<std::int32_t>(value);
  }

  std::uint64_t uleb128() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = byte();
      value |= (part & 0x7f) << shift;
      if (part < 0x80) break;
    }
    return value;
  }
};

std::optional<std::uint64_t> search_call_sites(Cursor table, std::uint64_t function, std::uint64_t address) {
  if (table.byte() != DW_EH_PE_omit) return std::nullopt;
  if (table.byte() != DW_EH_PE_omit) table.uleb128();  // Where the caught types are.
  if (table.byte() != DW_EH_PE_uleb128) return std::nullopt;
  const std::uint64_t size = table.uleb128();
  for (const std::uint64_t end = table.address + size; table.address < end;) {
    const std::uint64_t begin = function + table.uleb128();
    const AddressRange calls{begin, begin + table.uleb128()};
    const std::uint64_t pad = table.uleb128();
    table.uleb128();  // Which types it catches.
    if (calls.contains(address)) return pad == 0 ? 0 : function + pad;
  }
  return 0;
}

}  // namespace

std::optional<std::uint64_t> landing_pad(const ElfFile& file, std::uint64_t address) {
  const auto found_index = file.unwind_index();
  if (!found_index) return std::nullopt;
  const std::uint64_t index = *found_index;
  Cursor header{file, index};
  if (header.byte() != 1 || header.byte() != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
      header.byte() != DW_EH_PE_udata4 || header.byte() != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    return std::nullopt;
  }
  header.word();  // Where .eh_frame is.
  const std::int32_t count = header.word();
  const auto cell = [&](std::int32_t row, int column) {
    return index + Cursor{file, header.address + 8 * row + 4 * column}.word();
  };

  std::int32_t row = -1;
  for (std::int32_t beyond = count; row + 1 < beyond;) {
    const std::int32_t middle = row + (beyond - row) / 2;
    (cell(middle, 0) <= address ? row : beyond) = middle;
  }
  if (row < 0) return 0;

  const std::uint64_t function = cell(row, 0);
  constexpr int fields_before_size = 12;
  Cursor entry{file, cell(row, 1) + fields_before_size};
  if (address >= function + entry.word()) return 0;
  const std::uint64_t augmentation_size = entry.uleb128();
  if (augmentation_size == 0) return 0;
  if (augmentation_size != sizeof(std::int32_t)) return std::nullopt;
  const std::uint64_t field = entry.address;
  const std::int32_t distance = entry.word();
  return distance == 0 ? 0 : search_call_sites({file, field + distance}, function, address);
}

}  // namespace shmcheck::sim
