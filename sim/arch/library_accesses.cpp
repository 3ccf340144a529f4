// Machine code does not tell an atomic load or store from a plain one. The rules here find those of
// libstdc++, and its few races that are meant. Taking a plain load for an atomic one hides no race with a
// plain write.
#include "shmcheck/sim/arch/library_accesses.hpp"

#include <algorithm>
#include <optional>

namespace shmcheck::sim::arch {
namespace {

using AccessKind = LibraryAccess::Kind;

constexpr std::string_view cache_installer = "_ZNSt6locale5_Impl16_M_install_cache";

std::string_view update_of(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_XCHG: return "exchange";
    case ZYDIS_MNEMONIC_CMPXCHG: return "compare_exchange_val";
    case ZYDIS_MNEMONIC_XADD:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_ADD: return "fetch_add";
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_SUB: return "fetch_sub";
    case ZYDIS_MNEMONIC_AND: return "fetch_and";
    case ZYDIS_MNEMONIC_OR: return "fetch_or";
    case ZYDIS_MNEMONIC_XOR: return "fetch_xor";
    default: return {};
  }
}

/// The function's own frame, constants and the library's own variables need no hook.
bool may_be_users(const ZydisDecodedOperandMem& memory) {
  return memory.type == ZYDIS_MEMOP_TYPE_MEM && memory.base != ZYDIS_REGISTER_RSP &&
         memory.base != ZYDIS_REGISTER_RIP && memory.segment != ZYDIS_REGISTER_FS;
}

LibraryAccess string_access(const Instruction& instruction) {
  // The opcodes of the forms for bytes and for wider elements differ in the lowest bit.
  constexpr int move = 0xa4;
  constexpr int store = 0xaa;
  const int opcode = instruction.info.opcode & ~1;
  return {opcode == move ? AccessKind::Copy : opcode == store ? AccessKind::Fill : AccessKind::Unknown};
}

LibraryAccess access_of(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  if (info.avx.vector_length > 128 || info.address_width != 64) return {AccessKind::Unknown};
  if (info.meta.category == ZYDIS_CATEGORY_STRINGOP) return string_access(instruction);
  if (info.mnemonic == ZYDIS_MNEMONIC_NOP || info.meta.category == ZYDIS_CATEGORY_PREFETCH) return {};
  for (std::uint8_t index = 0; index < info.operand_count_visible; ++index) {
    const ZydisDecodedOperand& operand = instruction.operands[index];
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || !may_be_users(operand.mem)) continue;
    if ((info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || info.mnemonic == ZYDIS_MNEMONIC_XCHG) {
      const std::string_view operation = update_of(info.mnemonic);
      return {operation.empty() ? AccessKind::Unknown : AccessKind::Atomic, index, operation};
    }
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    return {writes ? AccessKind::Write : AccessKind::Read, index};
  }
  return {};
}

class FunctionAccesses {
 public:
  FunctionAccesses(std::span<const Instruction> function,
                   FunctionRef<std::string_view(std::uint64_t)> name_at)
      : function_(function), name_at_(name_at) {
    accesses.reserve(function.size());
    for (const Instruction& instruction : function) accesses.push_back(access_of(instruction));
  }

  /// A function that updates a word atomically, such as a count of references, loads it atomically too. Which
  /// of its loads are of that word is not known, so all of that size count.
  void find_loads_of_updated_words() {
    std::vector<std::uint16_t> sizes;
    for (std::size_t index = 0; index < accesses.size(); ++index) {
      if (accesses[index].kind == AccessKind::Atomic) sizes.push_back(memory(index).size);
    }
    for (const std::uint16_t bits : sizes) find_loads(bits);
  }

  void find_loads(std::uint16_t bits, std::optional<std::int64_t> offset = std::nullopt) {
    for (std::size_t index = 0; index < accesses.size(); ++index) {
      if (is_load(index) && memory(index).size == bits && (!offset || memory(index).mem.disp.value == offset))
        make_atomic(index, "load");
    }
  }

  /// An owner of a shared_ptr loads both counts at once, after the vtable pointer, to see whether both are 1.
  void find_loads_of_both_counts() {
    const auto has_ones = [](const Instruction& each) {
      return each.info.raw.imm[0].value.u == 0x1'0000'0001;
    };
    if (std::ranges::any_of(function_, has_ones)) find_loads(64, sizeof(void*));
  }

  /// The guard of a local static decides whether `__cxa_guard_acquire` is called, so its load must be an
  /// event.
  void find_loads_of_guards() {
    for (std::size_t index = 0; index < accesses.size(); ++index) {
      const Instruction& instruction = function_[index];
      for (std::uint8_t operand = 0; operand < instruction.info.operand_count_visible; ++operand) {
        const std::optional<std::uint64_t> variable = instruction.static_address(operand);
        if (variable && instruction.operands[operand].size == 8 &&
            instruction.operands[operand].actions == ZYDIS_OPERAND_ACTION_READ &&
            name_at_(*variable).starts_with("_ZGVZ"))
          accesses[index] = {AccessKind::Atomic, operand, "load"};
      }
    }
  }

  /// A locale fills its caches at first use. Their users ask for the facet's number, and branch on the slot.
  void find_loads_of_caches() {
    if (std::ranges::none_of(function_,
                             [&](const Instruction& each) { return calls(each, cache_installer); }))
      return;
    for (std::size_t call = 0; call < accesses.size(); ++call) {
      if (!calls(function_[call], "_ZNKSt6locale2id5_M_id")) continue;
      std::size_t last_load = call;
      std::size_t next = call + 1;
      for (; next < accesses.size() && function_[next].info.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;
           ++next)
        last_load = is_load(next) ? next : last_load;
      if (last_load != call) make_atomic(last_load, "load");
    }
  }

  void find_stores_of_caches() {
    for (std::size_t index = 0; index < accesses.size(); ++index) {
      if (accesses[index].kind == AccessKind::Write && function_[index].info.mnemonic == ZYDIS_MNEMONIC_MOV &&
          memory(index).size == 64)
        make_atomic(index, "exchange");
    }
  }

  void ignore(AccessKind kind) {
    for (LibraryAccess& access : accesses) {
      if (access.kind == kind) access = {};
    }
  }

  std::vector<LibraryAccess> accesses;

 private:
  const ZydisDecodedOperand& memory(std::size_t index) const {
    return function_[index].operands[accesses[index].operand];
  }

  bool is_load(std::size_t index) const {
    const ZydisMnemonic mnemonic = function_[index].info.mnemonic;
    return accesses[index].kind == AccessKind::Read &&
           (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_CMP);
  }

  bool calls(const Instruction& instruction, std::string_view prefix) const {
    return instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL &&
           name_at_(instruction.target().value_or(0)).starts_with(prefix);
  }

  void make_atomic(std::size_t index, std::string_view operation) {
    accesses[index].kind = AccessKind::Atomic;
    accesses[index].operation = operation;
  }

  std::span<const Instruction> function_;
  FunctionRef<std::string_view(std::uint64_t)> name_at_;
};

}  // namespace

std::vector<LibraryAccess> library_accesses(std::string_view name, std::span<const Instruction> function,
                                            FunctionRef<std::string_view(std::uint64_t)> name_at) {
  FunctionAccesses found(function, name_at);
  found.find_loads_of_updated_words();
  found.find_loads_of_both_counts();
  found.find_loads_of_guards();
  found.find_loads_of_caches();
  // The only `int` of a string of the old ABI, which exceptions still use, is its count of references.
  if (name.starts_with("_ZNSs") || name.starts_with("_ZNKSs")) found.find_loads(32);
  if (name.starts_with(cache_installer)) found.find_stores_of_caches();
  // A new locale copies the slots of an old one, whether or not they are filled.
  if (name.starts_with("_ZNSt6locale5_ImplC")) found.ignore(AccessKind::Read);
  // Const members of ctype<char> fill tables at first use. Threads that race there write the same bytes.
  if (name.starts_with("_ZNKSt5ctypeIcE") && name.find("_init") != std::string_view::npos)
    found.ignore(AccessKind::Write);
  return std::move(found.accesses);
}

}  // namespace shmcheck::sim::arch
