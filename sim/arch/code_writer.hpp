// Appends x86-64 instructions to code that will lie at a known address.
#pragma once

#include <Zydis/Zydis.h>

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace shmcheck::sim::arch {

/// Zydis has an encoder too, but it is too slow for every access of a library.
class CodeWriter {
 public:
  CodeWriter(std::vector<std::uint8_t>& code, std::uint64_t address) : code_(code), address_(address) {}

  [[nodiscard]] std::uint64_t here() const { return address_ + code_.size(); }

  void bytes(std::span<const std::uint8_t> some) { code_.insert(code_.end(), some.begin(), some.end()); }
  void bytes(std::initializer_list<int> some) {
    for (const int byte : some) code_.push_back(static_cast<std::uint8_t>(byte));
  }

  void word(std::uint64_t value) {
    code_.resize(code_.size() + sizeof(std::uint32_t));
    set_word(here() - sizeof(std::uint32_t), value);
  }
  void set_word(std::uint64_t at, std::uint64_t value) {
    std::memcpy(&code_[at - address_], &value, sizeof(std::uint32_t));
  }

  /// Overwrites the five bytes at `at`.
  void set_jump(std::uint64_t at, std::uint64_t target) {
    code_[at - address_] = 0xe9;
    set_word(at + 1, target - (at + 1 + sizeof(std::uint32_t)));
  }

  /// An instruction that ends with its distance to `target`.
  void relative(std::initializer_list<int> opcode, std::uint64_t target) {
    bytes(opcode);
    word(target - (here() + sizeof(std::uint32_t)));
  }

  void push(ZydisRegister reg) { with_register(0x50, reg); }
  void pop(ZydisRegister reg) { with_register(0x58, reg); }
  /// Sign-extends the lower half of `value`.
  void push(std::uint64_t value) {
    bytes({0x68});
    word(value);
  }
  void set(ZydisRegister reg, std::uint32_t value) {
    with_register(0xb8, reg);
    word(value);
  }

  // None of these changes a flag.
  void load_address(ZydisRegister to, const ZydisDecodedOperandMem& from) {
    with_memory(0x8d, number(to), from);
  }
  void load(ZydisRegister to, const ZydisDecodedOperandMem& from) { with_memory(0x8b, number(to), from); }
  void store(const ZydisDecodedOperandMem& to, ZydisRegister from) { with_memory(0x89, number(from), to); }
  void wipe(const ZydisDecodedOperandMem& word_in_memory) {
    with_memory(0xc7, 0, word_in_memory);
    word(0);
  }
  void jump_through(const ZydisDecodedOperandMem& pointer) { with_memory(0xff, 4, pointer); }
  void jump_through(ZydisRegister reg) { bytes({0x40 | number(reg) >> 3, 0xff, 0xe0 | (number(reg) & 7)}); }
  void move_stack(std::int64_t distance) {
    load_address(ZYDIS_REGISTER_RSP, at(ZYDIS_REGISTER_RSP, distance));
  }

  static ZydisDecodedOperandMem at(ZydisRegister base, std::int64_t displacement = 0) {
    ZydisDecodedOperandMem memory{};
    memory.base = base;
    memory.disp.value = displacement;
    return memory;
  }

 private:
  static int number(ZydisRegister reg) {
    if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15) return reg - ZYDIS_REGISTER_RAX;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;
  }

  void with_register(int opcode, ZydisRegister reg) {
    if (number(reg) >= 8) bytes({0x41});
    bytes({opcode | (number(reg) & 7)});
  }

  /// REX.W, the opcode, ModRM, SIB, and one or four bytes of displacement. Not for rip.
  void with_memory(int opcode, int reg, const ZydisDecodedOperandMem& memory) {
    const bool has_base = memory.base != ZYDIS_REGISTER_NONE;
    const bool has_index = memory.index != ZYDIS_REGISTER_NONE;
    const int base = has_base ? number(memory.base) : 5;
    const int index = has_index ? number(memory.index) : 4;
    const int scale = has_index ? __builtin_ctz(memory.scale) : 0;
    const bool is_short = has_base && std::in_range<std::int8_t>(memory.disp.value);
    const int mode = is_short ? 0x44 : has_base ? 0x84 : 0x04;
    bytes({0x48 | reg >> 3 << 2 | index >> 3 << 1 | base >> 3, opcode, mode | (reg & 7) << 3,
           scale << 6 | (index & 7) << 3 | (base & 7)});
    is_short ? bytes({static_cast<int>(memory.disp.value)}) : word(memory.disp.value);
  }

  std::vector<std::uint8_t>& code_;
  std::uint64_t address_;
};

}  // namespace shmcheck::sim::arch
