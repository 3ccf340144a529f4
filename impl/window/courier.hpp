// Carries operations to memory that only its owner can address, and carries out those that arrive.
#pragma once

#include <cstdint>
#include <string_view>

#include "shmcheck/impl/window/operation.hpp"
#include "shmcheck/impl/window/regions.hpp"
#include "shmcheck/impl/window/signal.hpp"
#include "shmcheck/impl/window/team.hpp"

namespace shmcheck {

class Courier final : public Listener {
 public:
  static constexpr std::size_t bytes_needed(std::size_t members) { return members * row_bytes(members); }

  /// Takes the memory that it will need for a team of this size.
  Result<void> reserve(int members);
  /// Starts to serve. `memory` is `bytes_needed` shared bytes that start on a cache line and are zero at
  /// first. With `regions`, an operation must lie within them, and each is answered.
  void open(Team& team, std::byte* memory, const Regions* regions);

  /// The origin's buffer is free at the return, and the result is there once it `has_answered`.
  Result<void> send(std::string_view call, const Operation& operation);

  /// Operations sent to the member and answers asked of it, ever.
  [[nodiscard]] std::uint64_t sent(int member) const { return peers_[member].sent; }
  [[nodiscard]] std::uint64_t asked(int member) const { return peers_[member].asked; }
  [[nodiscard]] bool has_answered(int member, std::uint64_t asked) const {
    return peers_[member].answered >= asked;
  }
  /// The member has carried out all passive operations that were sent to it and that get no answer.
  [[nodiscard]] bool has_receipt_of(int member) const;
  /// The member's first `sent` operations are carried out here, and their answers are on their way.
  [[nodiscard]] bool has_served(int member, std::uint64_t sent) const;

  /// Collective: completes all operations that any member has sent.
  Result<void> settle(std::string_view call);

  /// Fails once if the member has refused an operation since the last call.
  Result<void> take_refusal(std::string_view call, int member);

 private:
  struct Head;
  struct Peer {
    std::uint64_t sent = 0;
    std::uint64_t asked = 0;
    std::uint64_t answered = 0;
    std::uint64_t served = 0;
    /// What `served` must reach in `settle`.
    std::uint64_t announced = 0;
    /// The receipt for the last operation sent; 0 if it gets none.
    std::uint64_t receipt = 0;
    bool has_refused = false;
  };

  static constexpr std::size_t row_bytes(std::size_t members) {
    return round_up_to_cache_line(members * sizeof(Signal));
  }
  /// The target's `served` for the origin, as of the last operation that wanted a receipt.
  [[nodiscard]] Signal& receipt(int target, int origin) const;

  Result<void> receive(int sender, std::span<const std::byte> message) override;
  Result<void> serve(int sender, Head head, std::span<const Block> result_blocks,
                     std::span<const std::byte> rest);

  Team* team_ = nullptr;
  std::byte* memory_ = nullptr;
  const Regions* regions_ = nullptr;
  HeapArray<Peer> peers_;
  bool has_unsettled_ = false;
};

/// Whether every byte of the layout is attached.
bool is_within(const Regions& regions, std::uintptr_t address, const Layout& layout);

}  // namespace shmcheck
