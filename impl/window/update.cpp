// Whether an element is updated atomically depends only on its type and address, so all ranks agree on it.
// A fetch that sees an update also sees what came before it, as locks that programs build from them need.
#include "shmcheck/impl/window/update.hpp"

#include <array>
#include <atomic>

namespace shmcheck {
namespace {

constexpr std::size_t batch_bytes = 16 * largest_element_bytes;

/// Returns the value before.
template <class Word>
Word update_atomically(const Update& update, std::atomic_ref<Word> word, Word operand) {
  Word before = 0;
  const auto swap_for = [&](Word after) {
    return word.compare_exchange_strong(before, after, std::memory_order_acq_rel);
  };
  if (update.compares) {
    std::memcpy(&before, &update.expected, sizeof before);
    swap_for(operand);
    return before;
  }
  if (update.op == Operator::Replace) return word.exchange(operand, std::memory_order_acq_rel);
  if (update.op == Operator::Sum && is_integer(update.element))
    return word.fetch_add(operand, std::memory_order_acq_rel);
  before = word.load(std::memory_order_acquire);
  while (update.op != Operator::None) {
    Word after = before;
    combine(update.op, update.element, reinterpret_cast<const std::byte*>(&operand),
            std::as_writable_bytes(std::span(&after, 1)));
    if (swap_for(after)) break;
  }
  return before;
}

template <class Word>
void update_as(const Update& update, std::span<std::byte> words, const void* origin, void* result) {
  for (std::size_t at = 0; at < words.size(); at += sizeof(Word)) {
    Word operand = 0;
    if (update.op != Operator::None)
      std::memcpy(&operand, static_cast<const std::byte*>(origin) + at, sizeof operand);
    const Word before =
        update_atomically(update, std::atomic_ref(*reinterpret_cast<Word*>(&words[at])), operand);
    if (result != nullptr) std::memcpy(static_cast<std::byte*>(result) + at, &before, sizeof before);
  }
}

}  // namespace

bool fits_a_word(std::size_t element_bytes, std::uintptr_t address) {
  // Its size is a power of two, and its address a multiple of that.
  return element_bytes <= sizeof(std::uint64_t) && ((element_bytes | address) & (element_bytes - 1)) == 0;
}

void update_words(const Update& update, std::span<std::byte> words, const void* origin, void* result) {
  switch (bytes_of(update.element)) {
    case 1: return update_as<std::uint8_t>(update, words, origin, result);
    case 2: return update_as<std::uint16_t>(update, words, origin, result);
    case 4: return update_as<std::uint32_t>(update, words, origin, result);
    default: return update_as<std::uint64_t>(update, words, origin, result);
  }
}

void update_alone(const Update& update, const Operands& operands, std::size_t bytes) {
  std::array<std::byte, batch_bytes> origin;
  std::array<std::byte, batch_bytes> target;
  const std::size_t most = batch_bytes - batch_bytes % bytes_of(update.element);
  while (bytes != 0) {
    const std::span<std::byte> values = std::span(target).first(std::min(bytes, most));
    bytes -= values.size();
    if (update.op != Operator::None) operands.origin.read(std::span(origin).first(values.size()));
    Cursor writer = operands.target;
    operands.target.read(values);
    if (operands.result != nullptr) operands.result->write(values);
    if (update.op == Operator::None) continue;
    if (update.compares && std::memcmp(values.data(), &update.expected, values.size()) != 0) continue;
    combine(update.op, update.element, origin.data(), values);
    writer.write(values);
  }
}

bool is_lock_free(Element element, std::uintptr_t base, const Layout& layout) {
  if (layout.is_dense()) return fits_a_word(bytes_of(element), base + layout.blocks[0].offset);
  std::uintptr_t low_bits = layout.count > 1 ? layout.stride : 0;
  for (const Block& block : layout.blocks) low_bits |= (base + block.offset) | block.bytes;
  return fits_a_word(bytes_of(element), low_bits);
}

void update_shared(const Update& update, const Operands& operands, std::size_t bytes) {
  const std::size_t element_bytes = bytes_of(update.element);
  std::array<std::byte, batch_bytes> room;
  while (bytes != 0) {
    const std::span<std::byte> piece = Cursor(operands.target).next(std::min(bytes, batch_bytes));
    if (piece.size() < element_bytes ||
        !fits_a_word(element_bytes, reinterpret_cast<std::uintptr_t>(piece.data()))) {
      update_alone(update, operands, element_bytes);
      bytes -= element_bytes;
      continue;
    }
    const std::span<std::byte> words = operands.target.next(piece.size() - piece.size() % element_bytes);
    const std::span<std::byte> passed = std::span(room).first(words.size());
    if (update.op != Operator::None) operands.origin.read(passed);
    update_words(update, words, passed.data(), operands.result != nullptr ? passed.data() : nullptr);
    if (operands.result != nullptr) operands.result->write(passed);
    bytes -= words.size();
  }
}

}  // namespace shmcheck
