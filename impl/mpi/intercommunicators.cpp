// Intercommunicators, and `MPI_Comm_create_group`. Their members have no team in common, and meet by
// messages.
#include "shmcheck/impl/mpi/message.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

/// Messages between ranks that are forming a team. Ranks are those of the job.
struct Meeting {
  std::uint64_t context;
  int tag;

  template <class T>
  Result<void> send(int rank, std::span<T> values) const {
    const Envelope envelope{context | meeting_contexts, endpoint->session().rank(), tag};
    return endpoint->post(rank, mailbox_context,
                          {Source::of(envelope), {values.data(), Layout::contiguous(values.size_bytes())}});
  }

  /// Leaves the values beyond the message's end as they are.
  template <class T>
  Result<void> receive(int rank, std::span<T> values) const {
    const Receive incoming({values.data(), Layout::contiguous(values.size_bytes())},
                           {{context | meeting_contexts, rank, tag}, {&rank, 1}}, MPI_COMM_NULL);
    return endpoint->wait("meet", incoming.needed(), [&] { return incoming.is_complete(); });
  }

  /// The first rank collects the words, and sends all of them to each of the others.
  Result<void> gather(std::span<const int> ranks, std::span<std::uint64_t> words) const {
    const int self = position_of(endpoint->session().rank(), ranks);
    if (self != 0) {
      Result<void> sent = send(ranks[0], words.subspan(self, 1));
      return sent ? receive(ranks[0], words) : sent;
    }
    Result<void> done;
    for (std::size_t member = 1; done && member < ranks.size(); ++member)
      done = receive(ranks[member], words.subspan(member, 1));
    for (std::size_t member = 1; done && member < ranks.size(); ++member) {
      done = send(ranks[member], words);
      if (done) done = endpoint->wait("meet", ranks, [&] { return endpoint->has_sent_all(ranks[member]); });
    }
    return done;
  }

  [[nodiscard]] Team form(const char* call, std::span<const int> ranks) const {
    const auto share = [&](std::uint64_t own, Callback<void(int, std::uint64_t)> take) {
      std::vector<std::uint64_t> words(ranks.size(), own);
      Result<void> gathered = gather(ranks, words);
      for (std::size_t member = 0; gathered && member < ranks.size(); ++member)
        take(ranks[member], words[member]);
      return gathered;
    };
    return checked(Team::form_among(
        *endpoint, call, ranks.size(), [&](int member) { return ranks[member]; }, share));
  }
};

/// The leaders swap their groups, and each shows the other's to its own.
Group remote_group(Team& local, int leader, MPI_Comm bridge, int remote_leader, int tag) {
  Group remote(endpoint->session().size(), MPI_UNDEFINED);
  const Layout layout = Layout::contiguous(remote.size() * sizeof(int));
  if (local.self() == leader) {
    const Communicator& between = communicators[bridge];
    require(remote_leader >= 0 && remote_leader < std::ssize(between.peers()), MPI_ERR_RANK,
            "the bridge has no such leader");
    const Meeting leaders{between.team.context(), tag};
    check(leaders.send(between.peers()[remote_leader], local.ranks()));
    check(leaders.receive(between.peers()[remote_leader], std::span(remote)));
  }
  Cursor cursor(remote.data(), layout);
  check(local.share("MPI_Intercomm_create", local.self() == leader ? Source{remote.data(), layout} : Source{},
                    [&](const Team::Piece& piece) {
                      if (piece.member == leader) cursor.write(piece.bytes);
                    }));
  std::erase(remote, MPI_UNDEFINED);
  return remote;
}

Communicator& intercommunicator(MPI_Comm comm) {
  Communicator& found = communicators[comm];
  require(found.is_inter(), MPI_ERR_COMM, "the call needs an intercommunicator");
  return found;
}

}  // namespace

SHMCHECK_MPI_CALL(Comm_create_group)
int PMPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
  return call(__func__, comm, [&] {
    MPI_Comm& handle = pointee(made);
    const Communicator& parent = intracommunicator(comm);
    const Group ranks = group_of(group);
    require(tag >= 0, MPI_ERR_TAG, "the tag is negative");
    const bool joins = position_of(parent.rank(), positions_of(ranks, parent.locals())) != MPI_UNDEFINED;
    handle =
        joins ? communicators.add({Meeting{parent.team.context(), tag}.form("MPI_Comm_create_group", ranks),
                                   parent.handler})
              : MPI_COMM_NULL;
  });
}

SHMCHECK_MPI_CALL(Intercomm_create)
int PMPI_Intercomm_create(MPI_Comm local, int leader, MPI_Comm bridge, int remote_leader, int tag,
                          MPI_Comm* made) {
  return derive_communicator(__func__, local, made, [&](Communicator& parent) {
    Team& team = intracommunicator(local).team;
    require(leader >= 0 && leader < team.size(), MPI_ERR_RANK, "the communicator has no such leader");
    require(tag >= 0, MPI_ERR_TAG, "the tag is negative");
    Group all = remote_group(team, leader, bridge, remote_leader, tag);
    for (const int rank : all)
      require(position_of(rank, team.ranks()) == MPI_UNDEFINED, MPI_ERR_COMM, "the two groups overlap");
    const bool comes_first = team.ranks()[0] < all[0];
    const int second_group = comes_first ? team.size() : static_cast<int>(all.size());
    all.insert(comes_first ? all.begin() : all.end(), parent.locals().begin(), parent.locals().end());
    // Only the leaders know the bridge, so this meeting has no context of its own.
    return Communicator{.team = Meeting{0, tag}.form("MPI_Intercomm_create", all),
                        .second_group = second_group};
  });
}

SHMCHECK_MPI_CALL(Intercomm_merge)
int PMPI_Intercomm_merge(MPI_Comm comm, int is_high, MPI_Comm* made) {
  return derive_communicator(__func__, comm, made, [&](Communicator& parent) {
    Team& team = intercommunicator(comm).team;
    std::vector<int> highs(team.size());
    check(team.share_values<int>("MPI_Intercomm_merge", is_high != 0 ? 1 : 0,
                                 [&](int member, int high) { highs[member] = high; }));
    const int first = highs.front() > highs.back() ? parent.second_group : 0;
    std::vector<int> members(team.size());
    for (int index = 0; index < team.size(); ++index) members[index] = (first + index) % team.size();
    return Communicator{checked(team.form("MPI_Intercomm_merge", members))};
  });
}

SHMCHECK_MPI_CALL(Comm_test_inter)
int PMPI_Comm_test_inter(MPI_Comm comm, int* flag) {
  return call(__func__, comm, [&] { pointee(flag) = communicators[comm].is_inter(); });
}

SHMCHECK_MPI_CALL(Comm_remote_size)
int PMPI_Comm_remote_size(MPI_Comm comm, int* size) {
  return call(__func__, comm,
              [&] { pointee(size) = static_cast<int>(intercommunicator(comm).peers().size()); });
}

SHMCHECK_MPI_CALL(Comm_remote_group)
int PMPI_Comm_remote_group(MPI_Comm comm, MPI_Group* group) {
  return call(__func__, comm, [&] {
    MPI_Group& handle = pointee(group);
    handle = make_group(intercommunicator(comm).peers());
  });
}

}  // namespace shmcheck::mpi
