// What a queue or a connection may hand to a receiver: each sender's messages, whole, once and in order.
// It allocates nothing, so that a program under test can consult it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

namespace shmcheck::model {

struct PlannedMessage {
  int sender = 0;
  int receiver = 0;
  std::size_t size = 0;
};

/// The bytes of the message at `index` of a plan. None is zero, and messages differ at every offset.
inline std::byte planned_byte(std::size_t index, std::size_t offset) {
  return static_cast<std::byte>(1 + (index * 7 + offset + offset / 251) % 251);
}

inline bool has_planned_bytes(std::span<const std::byte> bytes, std::size_t index) {
  for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
    if (bytes[offset] != planned_byte(index, offset)) return false;
  }
  return true;
}

class DeliveryModel {
 public:
  static constexpr std::size_t max_messages = 32;

  /// Each sender sends its messages in the order of `plan`.
  DeliveryModel(std::span<const PlannedMessage> plan, int receiver) : plan_(plan) {
    for (std::size_t index = 0; index < plan.size(); ++index)
      owed_.at(index) = plan[index].receiver == receiver;
  }

  /// The index of the first message that is still owed, by that sender or by any.
  [[nodiscard]] std::optional<std::size_t> next(std::optional<int> sender = std::nullopt) const {
    for (std::size_t index = 0; index < plan_.size(); ++index) {
      if (owed_[index] && (!sender || plan_[index].sender == *sender)) return index;
    }
    return std::nullopt;
  }

  /// False unless this is exactly the sender's next message.
  bool deliver(int sender, std::span<const std::byte> bytes) {
    const std::optional<std::size_t> index = next(sender);
    if (!index || bytes.size() != plan_[*index].size || !has_planned_bytes(bytes, *index)) return false;
    owed_[*index] = false;
    return true;
  }

  /// The receiver is told of the death of a sender that died while sending the message at `unfinished`.
  /// False if that comes before an earlier message of that sender.
  bool report_death(std::size_t unfinished) {
    if (next(plan_[unfinished].sender).value_or(unfinished) != unfinished) return false;
    owed_[unfinished] = false;
    return true;
  }

 private:
  std::span<const PlannedMessage> plan_;
  std::array<bool, max_messages> owed_{};
};

}  // namespace shmcheck::model
