#include "shmcheck/impl/mpi/collective.hpp"

#include <algorithm>
#include <climits>
#include <list>

#include "shmcheck/impl/mpi/message.hpp"
#include "shmcheck/impl/mpi/tool.hpp"

namespace shmcheck::mpi {
namespace {

/// Where a member's part lies in what another shares. A table of these comes first if the parts differ.
struct Slice {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

void check_amount(bool fits, bool is_exact, bool must_fill) {
  require(fits, MPI_ERR_TRUNCATE, "a rank has sent more than the receive buffer holds");
  require(is_exact || !must_fill, MPI_ERR_COUNT, "the ranks give different counts");
}

}  // namespace

/// All messages are sent at the start, so the call needs nothing of this rank afterwards.
class Collective::Exchange final : public Request {
 public:
  Exchange(const Collective& collective, std::function<void()> epilogue)
      : Request(collective.form_.comm, collective.communicator_.team.ranks()),
        context_(collective.communicator_.team.context()),
        number_(++collective.communicator_.exchanges),
        epilogue_(std::move(epilogue)) {
    Team& team = collective.communicator_.team;
    if (has_tool()) team.announce(number_);
    const auto envelope_of = [&](int member) {
      return Envelope{context_ | collective_contexts, member, static_cast<int>(number_ & INT_MAX)};
    };
    const auto travels = [&](const auto& memory) {
      return collective.gives_ == Gives::Nothing || bytes_in(memory.layout) != 0;
    };
    for (int member = 0; member < team.size(); ++member) {
      const std::optional<Source>& source = collective.routes_[member].source;
      if (!source || !travels(*source)) continue;
      check(
          endpoint->post(needed()[member], mailbox_context, {Source::of(envelope_of(team.self())), *source}));
      receivers_.push_back(needed()[member]);
    }
    for (int member = 0; member < team.size(); ++member) {
      const std::optional<Sink>& sink = collective.routes_[member].sink;
      if (!sink || !travels(*sink)) continue;
      receives_.emplace_back(*sink, Pattern{envelope_of(member)}, owner());
      awaited_bytes_ += bytes_in(sink->layout);
    }
  }

  [[nodiscard]] bool is_complete() const override {
    return std::ranges::all_of(receives_, &Receive::is_complete) &&
           std::ranges::all_of(receivers_, [](int rank) { return endpoint->has_sent_all(rank); }) &&
           (!waits_for_peers() || have_all_begun());
  }

  void finish(MPI_Status& /*status*/) override {
    std::size_t bytes = 0;
    for (Receive& receive : receives_) {
      MPI_Status status;
      receive.finish(status);
      bytes += status.private_bytes;
    }
    check_amount(true, bytes == awaited_bytes_, epilogue_ != nullptr);
    if (epilogue_) std::exchange(epilogue_, nullptr)();
  }

 private:
  [[nodiscard]] bool may_wait_for_peers() const override { return true; }
  [[nodiscard]] bool have_all_begun() const {
    const Communicator* communicator = communicators.find(owner());
    const bool is_freed = communicator == nullptr || communicator->team.context() != context_;
    return is_freed || communicator->team.have_all_announced(number_);
  }

  std::uint64_t context_;
  std::uint64_t number_;
  /// It may own the memory of the receives.
  std::function<void()> epilogue_;
  std::vector<int> receivers_;
  std::list<Receive> receives_;
  std::size_t awaited_bytes_ = 0;
};

Collective::Collective(const CollectiveForm& form, Gives gives, std::optional<int> root)
    : form_(form),
      communicator_(communicators[form.comm]),
      gives_(gives),
      root_(root),
      routes_(communicator_.team.size()) {
  const int given = root.value_or(0);
  const bool is_in_roots_group = communicator_.is_inter() && (given == MPI_ROOT || given == MPI_PROC_NULL);
  require(is_in_roots_group || (given >= 0 && given < peers()), MPI_ERR_ROOT,
          "the communicator has no such root");
  is_in_segment_ = !form.request && !tool_says(MPIX_RETURNS_EARLY);
}

void Collective::run(std::function<void()> epilogue) {
  if (form_.request)
    return issue_request(*form_.request,
                         [&] { return std::make_unique<Exchange>(*this, std::move(epilogue)); });
  if (!is_in_segment_) {
    Exchange exchange(*this, std::move(epilogue));
    return wait_for(exchange, MPI_STATUS_IGNORE);
  }
  share(epilogue != nullptr);
  if (epilogue) epilogue();
}

std::vector<std::byte> Collective::pack_parts() const {
  std::vector<Slice> slices;
  std::size_t end = routes_.size() * sizeof(Slice);
  for (const Route& route : routes_) {
    slices.push_back({end, route.source ? bytes_in(route.source->layout) : 0});
    end += slices.back().bytes;
  }
  std::vector<std::byte> packed(end);
  std::memcpy(packed.data(), slices.data(), slices.size() * sizeof(Slice));
  for (std::size_t member = 0; member < routes_.size(); ++member) {
    if (const std::optional<Source>& source = routes_[member].source)
      Cursor(*source).read(std::span(packed).subspan(slices[member].offset, slices[member].bytes));
  }
  return packed;
}

// Every member sees what all have given, and keeps what is meant for it.
void Collective::share(bool must_fill) {
  Team& team = communicator_.team;
  Source own;
  std::vector<std::byte> packed;
  for (const Route& route : routes_) own = route.source.value_or(own);
  if (gives_ == Gives::EachItsOwn &&
      std::ranges::any_of(routes_, [](const Route& route) { return route.source.has_value(); })) {
    packed = pack_parts();
    own = {packed.data(), Layout::contiguous(packed.size())};
  }
  struct Stream {
    Cursor cursor;
    std::size_t room;
    Slice slice;
  };
  std::vector<std::optional<Stream>> streams;
  streams.reserve(routes_.size());
  for (const Route& route : routes_)
    streams.push_back(route.sink ? std::optional(Stream{Cursor(*route.sink), bytes_in(route.sink->layout)})
                                 : std::nullopt);
  // Ranks that disagree on the root are in different calls.
  const auto name = root_ && !communicator_.is_inter() ? FixedString<47>::of(form_.name + 1, " root ", *root_)
                                                       : FixedString<47>::of(form_.name + 1);
  check(team.share(name.view(), own, [&](const Team::Piece& piece) {
    std::optional<Stream>& stream = streams[piece.member];
    if (!stream) return;
    Slice& slice = stream->slice;
    if (gives_ == Gives::SameToAll) {
      slice.bytes = piece.total_bytes;
    } else if (const std::size_t entry = team.self() * sizeof slice - piece.offset;
               entry < piece.bytes.size()) {
      std::memcpy(&slice, &piece.bytes[entry], sizeof slice);
    }
    const std::size_t begin = std::max(slice.offset, piece.offset);
    const std::size_t end =
        std::min(slice.offset + std::min(slice.bytes, stream->room), piece.offset + piece.bytes.size());
    if (begin < end) stream->cursor.write(piece.bytes.subspan(begin - piece.offset, end - begin));
  }));
  for (const std::optional<Stream>& stream : streams) {
    if (stream)
      check_amount(stream->slice.bytes <= stream->room, stream->slice.bytes == stream->room, must_fill);
  }
}

}  // namespace shmcheck::mpi
