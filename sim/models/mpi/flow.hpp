// What one rank gives and gets in a collective call: its buffers' accesses, and its entry in the round.
#pragma once

#include "shmcheck/sim/models/mpi/call.hpp"

namespace shmcheck::sim::mpi {

/// The arguments that describe one side of a call.
struct Buffer {
  enum class Shape : std::uint8_t { One, Even, Varying, Mixed };

  /// One part for all peers.
  static Buffer one(const void* address, MPI_Count count, MPI_Datatype type) {
    return {Shape::One, address, count, type};
  }
  static Buffer even(const void* address, int count, MPI_Datatype type) {
    return {Shape::Even, address, count, type};
  }
  static Buffer varying(const void* address, const int* counts, const int* places, MPI_Datatype type) {
    return {Shape::Varying, address, 0, type, counts, places};
  }
  static Buffer mixed(const void* address, const int* counts, const int* places, const MPI_Datatype* types) {
    return {Shape::Mixed, address, 0, MPI_DATATYPE_NULL, counts, places, types};
  }

  bool is_in_place() const { return address == MPI_IN_PLACE; }
  bool has_parts() const { return shape != Shape::One; }
  bool varies() const { return shape == Shape::Varying || shape == Shape::Mixed; }

  Shape shape;
  const void* address;
  MPI_Count count;
  MPI_Datatype type;
  const int* counts = nullptr;
  const int* places = nullptr;
  const MPI_Datatype* types = nullptr;
};

/// Call `get` before `give`, which finds buffers that overlap. A buffer that is `MPI_IN_PLACE` is passed
/// over.
class Flow {
 public:
  /// Members of the team.
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };

  explicit Flow(MPI_Comm communicator, std::optional<int> root = std::nullopt);
  /// False once the call is refused.
  explicit operator bool() const { return call().misuse.empty(); }

  const Team& team() const { return *team_; }
  Range peers() const { return {team_->first_peer(), team_->first_peer() + team_->peer_count()}; }
  bool is_root() const { return entry_.root == team_->self(); }
  /// Empty unless the root is a peer.
  Range root() const;
  bool gets_nothing() const { return entry_.gets.items.empty() || entry_.gets.items[0].bytes() == 0; }

  /// With `keeps_own_part`, the part that the caller would get from itself is in place, and only read.
  void get(Range from, const Buffer& buffer, bool keeps_own_part = false);
  /// With `is_result`, it is the buffer that `get` was given.
  void give(Range to, const Buffer& buffer, bool is_result = false);
  /// Gives each peer its own part of the buffer that `get` was given, or else the caller's part.
  void give_in_place(const Buffer& result, bool each_its_own);
  void combine_with(MPI_Op op);
  /// Both sides of a reduce-scatter. `counts` are those of the caller's own group, or null if each is
  /// `count`.
  void scatter_fold(const void* send, void* receive, const int* counts, int count, MPI_Datatype type);

  /// `is_loose` says that some member needs no data of some other. All members must say the same.
  void enter(bool is_loose);

 private:
  Team* team_;
  Round::Entry entry_;
};

}  // namespace shmcheck::sim::mpi
