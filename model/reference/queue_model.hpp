// An inbox of a queue whose calls do not overlap, and who initialises a queue. It allocates nothing, so that
// a program under test can consult it.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

namespace shmcheck::model {

/// Holds the numbers that stand for messages. The end of a job changes nothing in it.
class InboxModel {
 public:
  static constexpr std::size_t max_slots = 8;

  InboxModel() = default;
  explicit InboxModel(std::size_t slots) : slots_(slots) {}

  /// False if it is full.
  bool push(std::size_t message) {
    if (count_ == slots_) return false;
    messages_.at(count_++) = message;
    return true;
  }

  std::optional<std::size_t> pop() {
    if (count_ == 0) return std::nullopt;
    const std::size_t oldest = messages_[0];
    for (std::size_t index = 1; index < count_; ++index) messages_[index - 1] = messages_[index];
    --count_;
    return oldest;
  }

 private:
  std::array<std::size_t, max_slots> messages_{};
  std::size_t slots_ = 0;
  std::size_t count_ = 0;
};

/// How many processes of one host initialise its queue, in a start that follows `earlier_starts` others.
inline std::size_t initialisers_per_host(bool persistent, std::size_t earlier_starts) {
  return persistent && earlier_starts != 0 ? 0 : 1;
}

}  // namespace shmcheck::model
