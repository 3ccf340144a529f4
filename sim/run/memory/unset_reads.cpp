// Judges suspects, checks what models read, and words the findings.
#include "shmcheck/sim/run/core/unset_reads.hpp"

#include <algorithm>
#include <cstring>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"
#include "shmcheck/sim/run/core/regions.hpp"
#include "shmcheck/sim/run/core/scheduler.hpp"

namespace shmcheck::sim {
namespace {

UnsetShadow& unset_shadow() {
  engine().unset.shadow.enter_process();
  return engine().unset.shadow;
}

/// The same in a run that is followed and in one that is not.
std::uint64_t key_of_suspect(const model::Registers& registers) {
  const Thread& self = running();
  std::uint64_t key = combine(combine(registers.rip, registers.rsp), self.id);
  // Clang's checks are all in one function, so tell their callers apart.
  if (self.is_on_stack(registers.rbp, 2 * sizeof key))
    key = combine(key, layout::pointer<const std::uint64_t>(registers.rbp)[1] & (layout::slot_bytes - 1));
  return combine(combine(key, self.executed), self.plain_accesses);
}

/// Visits a range in pieces that each fit `arch::Bytes`.
template <class Visitor>
void for_each_piece(std::size_t size, Visitor visit) {
  for (std::size_t done = 0; done < size; done += arch::vector_bytes)
    visit(done, static_cast<unsigned>(std::min<std::size_t>(size - done, arch::vector_bytes)));
}

bool is_called_by_cxx_library() {
  const Image& image = *running().process->image;
  return image.program().cxx_library().code().contains(running().gate.registers.rip - image.bias());
}

void judge_read_of_model(bool is_suspect, arch::UnsetByte cause, std::string_view operation) {
  if (running().call_kind == CallKind::Initialiser) cause = {};
  if (is_suspect) note_suspect(running().gate.registers, cause.bits != 0);
  if (cause.bits != 0 && running().call_kind == CallKind::Model)
    report_unset_use(text("what {} does", operation), cause);
}

std::string culprit_text(const UnsetShadow& shadow, std::uint64_t origin) {
  const auto& [known, name, made_at] = shadow.culprit;
  const FreshMemory* fresh = shadow.fresh_memory_of(origin);
  const bool is_block = fresh != nullptr && fresh->kind == FreshMemory::Kind::Block;
  std::string words =
      is_block ? fmt::format("offset {} of a block of {} bytes", origin - fresh->first_origin, fresh->size)
               : "a local variable";
  if (known != origin) return words;
  if (!made_at.empty()) words += (is_block ? ", allocated at " : " from ") + made_at;
  return name.empty() ? words : fmt::format("{} ({})", name, words);
}

}  // namespace

bool UnsetReads::begin_run(bool repeats_last) {
  // Once the suspect has turned out to be real data, a repeat is like any later run.
  const auto judged = first_suspect ? suspects.find(*first_suspect) : suspects.end();
  const bool is_cleared = judged != suspects.end() && !judged->second;
  if (is_cleared || !repeats_last) first_suspect.reset();
  is_following = std::exchange(follows_next, false) || (is_following && repeats_last && !is_cleared);
  cpu = nullptr;
  is_paused = false;
  if (is_following) shadow.clear();
  return is_following;
}

[[gnu::cold, gnu::noinline]] void note_suspect(const model::Registers& registers, bool is_unset) {
  if (engine().is_long) return assume("In a long execution, uses of uninitialised memory are not found.");
  UnsetReads& unset = engine().unset;
  const std::uint64_t key = key_of_suspect(registers);
  if (unset.is_following) {
    unset.suspects[key] |= is_unset;
    unset.follows_next |= is_unset;
    return;
  }
  const auto known = unset.suspects.find(key);
  if ((known != unset.suspects.end() && !known->second) || recording() || running().loops.is_dry()) return;
  unset.follows_next = true;
  unset.first_suspect = key;
  start_over();
}

void note_suspect_load(std::uint64_t rip, std::uint64_t rsp, std::uint64_t rbp) {
  // A followed run does not make this call, and must count the same.
  --running().gate.contacts;
  note_suspect({.rbp = rbp, .rsp = rsp, .rip = rip}, false);
}

void stop_at_followed_instruction() {
  const arch::Cpu* cpu = engine().unset.cpu;
  if (cpu == nullptr) return;
  const Image& image = *running().process->image;
  const std::uint64_t rip = image.bias() + image.program().cxx_library().original_of(cpu->rip - image.bias());
  running().gate.registers = registers_of(*cpu, cpu->gprs[arch::Rsp], rip + 1);
}

void report_unset_use(std::string_view use, arch::UnsetByte cause) {
  UnsetReads& unset = engine().unset;
  if (!unset.follows_next || unset.is_paused) return;
  stop_at_followed_instruction();
  unset.cpu = nullptr;
  const std::string_view message =
      text("{} depends on uninitialised memory: {}", use, culprit_text(unset.shadow, cause.origin));
  unset.shadow.culprit.origin = std::uint64_t{cause.origin};
  end_with_finding(model::BugKind::BadAccess, message);
}

[[gnu::cold, gnu::noinline]] void check_word_read(const Target& target, Value value, bool is_used) {
  if (target.cell != nullptr) return;
  if (target.size < sizeof value) value &= (Value{1} << 8 * target.size) - 1;
  // A model's word may have unused bits above those that it needs.
  const Value tested = is_used ? static_cast<std::uint16_t>(value) : value;
  if (target.size == 1 ? tested != unset_byte : !looks_partly_unset(tested)) return;
  arch::Bytes bytes{target.size};
  std::memcpy(bytes.values.data(), &value, sizeof value);
  if (engine().unset.is_following) unset_shadow().load(target.address, bytes);
  if (is_used) return judge_read_of_model(true, bytes.first_unset(), "the call");
  note_suspect(running().gate.registers, !bytes.is_set());
}

void check_suspect_word(const void* address, std::size_t size, std::string_view operation) {
  arch::Bytes bytes;
  if (engine().unset.is_following && running().call_kind != CallKind::Initialiser)
    bytes = arch::bytes_at(unset_shadow(), layout::address(address), static_cast<unsigned>(size));
  note_suspect(running().gate.registers, !bytes.is_set());
  if (bytes.size != 0 && bytes.is_wholly_unset()) judge_read_of_model(false, bytes.first_unset(), operation);
}

void check_suspect_object(const void* address, std::size_t size, std::string_view operation) {
  const auto* first = static_cast<const unsigned char*>(address);
  if (!std::all_of(first, first + size, [](unsigned char byte) { return byte == unset_byte; })) return;
  arch::UnsetByte cause;
  if (engine().unset.is_following)
    cause = arch::bytes_at(unset_shadow(), layout::address(address), 1).first_unset();
  judge_read_of_model(true, cause, operation);
}

void check_set(const void* address, std::size_t size, std::string_view operation) {
  const bool is_suspect = std::memchr(address, unset_byte, size) != nullptr;
  if (!is_suspect && !engine().unset.is_following) return;
  arch::UnsetByte cause;
  if (engine().unset.is_following) {
    note_inspected(address, size);
    for_each_piece(size, [&](std::size_t offset, unsigned bytes) {
      if (cause.bits == 0)
        cause = arch::bytes_at(unset_shadow(), layout::address(address) + offset, bytes).first_unset();
    });
  }
  judge_read_of_model(is_suspect, cause, operation);
}

void check_compared(const void* left, const void* right, std::size_t size, std::string_view operation) {
  if (size == 0) return;
  // All but the last bytes are equal. The C++ library compares no padding, but does compare tables of every
  // byte.
  const auto is_last = [size](const void* bytes) {
    return static_cast<const unsigned char*>(bytes)[size - 1] == unset_byte;
  };
  const bool is_suspect = is_last(left) || is_last(right) ||
                          (std::memchr(left, unset_byte, size) != nullptr && !is_called_by_cxx_library());
  if (!engine().unset.is_following)
    return is_suspect ? note_suspect(running().gate.registers, false) : void();
  note_inspected(left, size);
  note_inspected(right, size);
  bool has_unset = false;
  arch::UnsetByte cause;
  for_each_piece(size, [&](std::size_t offset, unsigned bytes) {
    arch::Bytes first = arch::bytes_at(unset_shadow(), layout::address(left) + offset, bytes);
    arch::Bytes second = arch::bytes_at(unset_shadow(), layout::address(right) + offset, bytes);
    has_unset |= !first.is_set() || !second.is_set();
    cancel_copies(first, second);
    if (cause.bits == 0) cause = first.is_set() ? second.first_unset() : first.first_unset();
  });
  if (is_suspect) note_suspect(running().gate.registers, has_unset);
  judge_read_of_model(false, cause, operation);
}

void begin_store_of_words(std::uint64_t address, std::uint64_t size) {
  if (engine().unset.is_following) unset_shadow().remember(address, size);
}

void end_store_of_words(std::uint64_t address) {
  if (engine().unset.is_following) unset_shadow().keep_for_stale_reads(address);
}

void copy_bytes(void* target, const void* source, std::size_t size, std::string_view operation) {
  if (!engine().unset.is_following) {
    check_write(target, size, operation);
    std::memmove(target, source, size);
    return;
  }
  // The check would take the bytes for set, also those of a source that overlaps.
  const CallKind kind = std::exchange(running().call_kind, CallKind::Hook);
  check_write(target, size, operation);
  running().call_kind = kind;
  if ((layout::address(target) | layout::address(source) | size) % sizeof(void*) != 0)
    note_inspected(source, size);
  UnsetShadow& shadow = unset_shadow();
  const bool goes_down = layout::address(target) - layout::address(source) < size;
  for_each_piece(size, [&](std::size_t done, unsigned bytes) {
    const std::uint64_t offset = goes_down ? size - done - bytes : done;
    const std::uint64_t from = layout::address(source) + offset;
    const std::uint64_t to = layout::address(target) + offset;
    shadow.may_be_unset(from, bytes) ? shadow.store(to, arch::bytes_at(shadow, from, bytes))
                                     : shadow.set(to, bytes);
  });
  std::memmove(target, source, size);
}

}  // namespace shmcheck::sim
