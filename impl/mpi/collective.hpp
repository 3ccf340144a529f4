// A collective call is a list of what the rank gives to each peer and gets from each, and two ways to move
// that. A blocking call goes through the team's segment, and so waits for all members. Any other goes by
// messages.
#pragma once

#include <functional>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {

struct CollectiveForm {
  const char* name;
  MPI_Comm comm;
  /// Only in a nonblocking call.
  std::optional<MPI_Request*> request;
};

/// One collective call of one rank. Its peers are those of the communicator.
class Collective {
 public:
  /// What the call gives. All members must say the same.
  enum class Gives : std::uint8_t { SameToAll, EachItsOwn, Nothing };

  Collective(const CollectiveForm& form, Gives gives, std::optional<int> root = std::nullopt);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] int peers() const { return static_cast<int>(communicator_.peers().size()); }
  [[nodiscard]] bool is_self(int peer) const {
    return !communicator_.is_inter() && peer == communicator_.rank();
  }
  [[nodiscard]] bool is_root() const { return root_ == MPI_ROOT || (root_ && is_self(*root_)); }
  /// The root is a peer, which may be the caller itself.
  [[nodiscard]] bool reaches_root() const { return root_.value_or(-1) >= 0; }
  /// `run` may be called several times.
  [[nodiscard]] bool is_in_segment() const { return is_in_segment_; }

  void give(int peer, const Source& source) { routes_[communicator_.first_peer() + peer].source = source; }
  void get(int peer, const Sink& sink) { routes_[communicator_.first_peer() + peer].sink = sink; }

  /// Moves the data, or begins to. It reads what it gives before it overwrites that. With an `epilogue`,
  /// which runs at the end, every sink must be filled.
  void run(std::function<void()> epilogue = {});

 private:
  /// To and from one member of the team.
  struct Route {
    std::optional<Source> source;
    std::optional<Sink> sink;
  };
  class Exchange;

  [[nodiscard]] std::vector<std::byte> pack_parts() const;
  void share(bool must_fill);

  CollectiveForm form_;
  Communicator& communicator_;
  Gives gives_;
  std::optional<int> root_;
  bool is_in_segment_;
  std::vector<Route> routes_;
};

/// Defines the two forms of a call, from its parameters before the communicator and what it makes of them.
#define SHMCHECK_COLLECTIVE(name, nonblocking_name, PARAMETERS, function, ...)                 \
  SHMCHECK_MPI_CALL(name)                                                                      \
  int PMPI_##name(SHMCHECK_LIST PARAMETERS, MPI_Comm comm) {                                   \
    return function({__func__, comm}, __VA_ARGS__);                                            \
  }                                                                                            \
  SHMCHECK_MPI_CALL(nonblocking_name)                                                          \
  int PMPI_##nonblocking_name(SHMCHECK_LIST PARAMETERS, MPI_Comm comm, MPI_Request* request) { \
    return function({__func__, comm, request}, __VA_ARGS__);                                   \
  }
#define SHMCHECK_LIST(...) __VA_ARGS__

}  // namespace shmcheck::mpi
