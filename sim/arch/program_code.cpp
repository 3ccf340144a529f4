#include "shmcheck/sim/arch/program_code.hpp"

#include <cstring>
#include <set>

#include "shmcheck/sim/arch/flow_builder.hpp"
#include "shmcheck/sim/arch/unset_checks.hpp"

namespace shmcheck::sim::arch {
namespace {

std::optional<std::uint64_t> direct_call_target(std::uint64_t address, std::span<const std::uint8_t> code) {
  constexpr std::uint8_t direct_call = 0xe8;
  std::int32_t distance = 0;
  if (code.size() <= sizeof distance || code[0] != direct_call) return std::nullopt;
  std::memcpy(&distance, &code[1], sizeof distance);
  return address + 1 + sizeof distance + distance;
}

}  // namespace

ProgramCode::ProgramCode(const std::string& path, std::vector<AddressRange> functions, ImportAt import_at)
    : file_(path), functions_(std::move(functions)), import_at_(std::move(import_at)) {}

std::optional<Instruction> ProgramCode::instruction_at(std::uint64_t address) const {
  // Neither a check for uninitialised memory nor the filling of a new frame changes what the program does.
  constexpr std::array<std::uint8_t, unset_check_bytes> nothing_for_check{0x0f, 0x1f, 0x84};
  constexpr std::array<std::uint8_t, 5> nothing_for_call{0x0f, 0x1f, 0x44};
  const std::span<const std::uint8_t> code = file_.bytes_at(address);
  if (is_unset_check(code)) return Instruction::decode(address, nothing_for_check);
  const auto callee = direct_call_target(address, code);
  const bool fills_frame = callee && name_at(*callee) == entry_hook_name;
  return Instruction::decode(address, fills_frame ? nothing_for_call : code);
}

AddressRange ProgramCode::function_around(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &AddressRange::begin);
  return after != functions_.begin() && after[-1].contains(address) ? after[-1] : AddressRange{};
}

std::string_view ProgramCode::name_at(std::uint64_t address) const {
  const auto symbol =
      std::ranges::lower_bound(symbols_, address, {}, [](const auto& each) { return each.range.begin; });
  return symbol != symbols_.end() && symbol->range.begin == address ? symbol->name : "";
}

std::string_view ProgramCode::callee_name(const Instruction& instruction) const {
  auto slot = instruction.static_address(0);
  if (const auto target = instruction.target()) {
    if (function_around(*target).contains(*target)) return name_at(*target);
    auto stub = instruction_at(*target);
    if (stub && stub->info.mnemonic == ZYDIS_MNEMONIC_ENDBR64) stub = instruction_at(stub->end());
    if (stub && stub->info.mnemonic == ZYDIS_MNEMONIC_JMP) slot = stub->static_address(0);
  }
  return slot ? import_at_(*slot) : "";
}

std::vector<std::uint64_t> ProgramCode::switch_targets(std::uint64_t jump, std::uint64_t table) const {
  // A table's length is written nowhere. It ends at the next thing that the function refers to, or at
  // the first entry that leads to none of its instructions. Reading too far only adds paths.
  const auto stem = [](std::string_view name) { return name.substr(0, name.find(".cold")); };
  const std::string_view name = stem(name_at(function_around(jump).begin));
  std::set<std::uint64_t> starts;
  std::set<std::uint64_t> ends;
  std::uint64_t table_end = table + file_.bytes_at(table).size();
  for (const auto& [part, part_name] : symbols_) {
    if (!part_name.starts_with(name) || stem(part_name) != name) continue;
    ends.insert(part.end);
    for (auto each = instruction_at(part.begin); each && each->address < part.end;
         each = instruction_at(each->end())) {
      starts.insert(each->address);
      const std::uint64_t datum = each->static_address(1).value_or(0);
      if (each->info.mnemonic == ZYDIS_MNEMONIC_LEA && datum > table) table_end = std::min(table_end, datum);
    }
  }

  std::vector<std::uint64_t> targets;
  std::int32_t offset = 0;
  for (std::uint64_t entry = table; entry + sizeof offset <= table_end; entry += sizeof offset) {
    std::memcpy(&offset, file_.bytes_at(entry).data(), sizeof offset);
    if (starts.contains(table + offset)) {
      targets.push_back(table + offset);
    } else if (!ends.contains(table + offset)) {  // Unreachable cases lead to the function's end.
      break;
    }
  }
  return targets;
}

const FunctionFlow* ProgramCode::flow(AddressRange function, int depth) {
  const auto [entry, is_new] = flows_.try_emplace({function.begin, depth});
  std::optional<FunctionFlow>& known = entry->second;
  if (is_new) known = build_flow(*this, function, depth);
  return known ? &*known : nullptr;
}

}  // namespace shmcheck::sim::arch
