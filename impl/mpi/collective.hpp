// A collective call is an exchange in which every rank sees what all have given, and keeps what is meant for
// it.
#pragma once

#include <algorithm>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {

/// One collective call of one rank.
class Collective {
 public:
  Collective(const char* name, MPI_Comm comm, std::optional<int> root)
      : team_(communicators[comm].team), root_(root) {
    require(!root || (*root >= 0 && *root < team_.size()), MPI_ERR_ROOT, "the communicator has no such root");
    // Ranks that disagree on the root are in different calls.
    name_ = root ? FixedString<31>::of(name + 1, " root ", *root) : FixedString<31>::of(name + 1);
  }

  [[nodiscard]] int size() const { return team_.size(); }
  [[nodiscard]] int self() const { return team_.self(); }
  /// True in all ranks if there is no root.
  [[nodiscard]] bool is_root() const { return root_.value_or(self()) == self(); }

  /// `sink_for` gives where the bytes of a member go, if they are wanted; each is cut into `shares`, of which
  /// this rank keeps its own. Fails, after the exchange, if a sink is too short.
  void share(const Source& own, Callback<std::optional<Sink>(int member)> sink_for, int shares = 1) {
    struct Stream {
      Cursor cursor;
      std::size_t room;
    };
    std::vector<std::optional<Stream>> streams(size());
    for (int member = 0; member < size(); ++member) {
      if (const std::optional<Sink> sink = sink_for(member))
        streams[member] = {Cursor(*sink), bytes_in(sink->layout)};
    }
    bool fits = true;
    check(team_.share(name_.view(), own, [&](const Team::Piece& piece) {
      std::optional<Stream>& stream = streams[piece.member];
      if (!stream) return;
      const std::size_t share = piece.total_bytes / shares;
      const std::size_t first = shares == 1 ? 0 : self() * share;
      fits = fits && share <= stream->room;
      is_exact_ = is_exact_ && share == stream->room;
      const std::size_t begin = std::max(first, piece.offset);
      const std::size_t end =
          std::min(first + std::min(share, stream->room), piece.offset + piece.bytes.size());
      if (begin < end) stream->cursor.write(piece.bytes.subspan(begin - piece.offset, end - begin));
    }));
    require(fits, MPI_ERR_TRUNCATE, "a rank has sent more than the receive buffer holds");
  }

  /// Every sink so far was filled.
  [[nodiscard]] bool is_exact() const { return is_exact_; }

 private:
  Team& team_;
  std::optional<int> root_;
  FixedString<31> name_;
  bool is_exact_ = true;
};

/// The `index`th of the buffers like `first` that follow each other.
template <class Memory>
Memory nth(Memory first, std::int64_t index) {
  first.base = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(first.base) +
                                       index * first.layout.count * first.layout.stride);
  return first;
}

}  // namespace shmcheck::mpi
