// The messages that a scenario is to send, read from arguments of the form SENDER,RECEIVER,SIZE.
#pragma once

#include <array>
#include <cerrno>
#include <span>

#include "scenario.hpp"
#include "shmcheck/impl/base/error.hpp"
#include "shmcheck/model/reference/delivery_model.hpp"

namespace scenario {

class MessagePlan {
 public:
  /// Rank `victim`, if there is one and it sends, is to die while sending its last message.
  MessagePlan(std::span<char*> words, std::size_t victim) : count_(words.size()) {
    for (std::size_t index = 0; index < count_; ++index) {
      std::string_view word = words[index];
      messages_.at(index) = {static_cast<int>(take_number(word)), static_cast<int>(take_number(word)),
                             take_number(word)};
      if (messages_[index].sender == static_cast<int>(victim)) fatal_ = index;
    }
  }

  [[nodiscard]] std::span<const shmcheck::model::PlannedMessage> messages() const {
    return {messages_.data(), count_};
  }
  /// The index of the message that the victim dies with.
  [[nodiscard]] std::optional<std::size_t> fatal() const { return fatal_; }

  [[nodiscard]] bool is_the_planned_death(const shmcheck::Error& error) const {
    return fatal_ && error.code == ESRCH && error.rank == messages_[*fatal_].sender;
  }

  /// Writes the message at `index` to the start of `room`, and returns that part.
  std::span<const std::byte> write(std::size_t index, std::span<std::byte> room) const {
    assert(messages_[index].size <= room.size());
    for (std::size_t offset = 0; offset < messages_[index].size; ++offset) {
      room[offset] = shmcheck::model::planned_byte(index, offset);
    }
    return room.first(messages_[index].size);
  }

 private:
  std::array<shmcheck::model::PlannedMessage, shmcheck::model::DeliveryModel::max_messages> messages_{};
  std::size_t count_;
  std::optional<std::size_t> fatal_;
};

/// Only an injected fault excuses such an error. If it is about a peer, it must name one.
inline shmcheck::Error unexpected(const shmcheck::Error& error, int own_rank) {
  if (error.code == ESRCH || error.code == EPIPE || error.code == ECANCELED) {
    assert(error.rank && *error.rank != own_rank);
    if (error.code == ESRCH) reach("a crashed peer is named");
  }
  return error;
}

}  // namespace scenario
