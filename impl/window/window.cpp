// A window's life, from its creation to its failure or its end.
#include "shmcheck/impl/window/window.hpp"

#include <cerrno>
#include <new>
#include <utility>

namespace shmcheck {

Window::Offsets Window::offsets() const {
  const std::size_t members = peers_.size();
  Offsets at{.receipts = Locks::bytes_needed(members),
             .notices_row_bytes = round_up_to_cache_line(members * sizeof(Notices))};
  at.notices = at.receipts + Courier::bytes_needed(members);
  at.parts = at.notices + members * at.notices_row_bytes;
  return at;
}

Window::Notices& Window::notices(int from, int to) const {
  const Offsets at = offsets();
  return reinterpret_cast<Notices*>(team_->shared_memory() + at.notices + from * at.notices_row_bytes)[to];
}

Result<std::unique_ptr<Window>> Window::create(Team& team, const WindowOptions& options) {
  if (options.bytes < 0) return make_error("create", "window", EINVAL, "its size is negative");
  if (options.unit_bytes <= 0) return make_error("create", "window", EINVAL, "its unit is not positive");
  if (options.kind == WindowKind::Created && options.base == nullptr && options.bytes != 0)
    return make_error("create", "window", EFAULT, "its base is null");
  std::unique_ptr<Window> window(new (std::nothrow) Window(options.kind));
  Result<void> done =
      team.agree("create", window ? window->reserve(team.size()) : make_error("malloc", "a window", ENOMEM));
  if (done) done = window->join(team, options);
  if (!done) return done.error();
  return window;
}

Result<void> Window::reserve(int members) {
  Result<HeapArray<Peer>> peers = HeapArray<Peer>::allocate(members, "a window's members");
  if (!peers) return peers.error();
  peers_ = std::move(*peers);
  return courier_.reserve(members);
}

Result<void> Window::join(Team& parent, const WindowOptions& options) {
  Part own{.kind = kind_};
  if (kind_ != WindowKind::Dynamic)
    own = {reinterpret_cast<std::uintptr_t>(options.base), options.bytes, options.unit_bytes, kind_};
  if (Result<void> met = parent.share_values<Part>(
          "create", own, [&](int member, const Part& part) { peers_[member].part = part; });
      !met)
    return met;

  std::size_t end = offsets().parts;
  for (int member = 0; member < parent.size(); ++member) {
    Part& part = peers_[member].part;
    if (part.kind != kind_)
      return make_rank_error("create", parent.ranks()[member], EBADE, "it asks for another kind of window");
  }
  const std::span<Peer> in_segment(peers_.data(), is_in_segment() ? peers_.size() : 0);
  for (Peer& peer : in_segment) {
    peer.part.base = kind_ == WindowKind::Shared ? end : round_up_to_cache_line(end);
    end = peer.part.base + peer.part.bytes;
    if (end > PTRDIFF_MAX / 2) return make_error("create", "window", ENOMEM, "it is too large");
  }
  Result<Team> team = parent.duplicate("create", end);
  if (!team) return team.error();
  team_.emplace(std::move(*team));
  for (Peer& peer : in_segment) peer.part.base += reinterpret_cast<std::uintptr_t>(team_->shared_memory());
  courier_.open(*team_, team_->shared_memory() + offsets().receipts,
                kind_ == WindowKind::Dynamic ? &regions_ : nullptr);
  // Nobody sends before all listen.
  return keep_failure(team_->barrier("create"));
}

Result<void> Window::free(std::unique_ptr<Window>& window) {
  if (!window) return make_error("free", "window", EINVAL, "it has been freed");
  if (!window->status_) return window->status_;
  if (window->has_open_epoch()) return out_of_turn("free", "an epoch is open");
  // A member that holds a lock has not arrived.
  if (Result<void> met = window->keep_failure(window->team_->disband("free")); !met) return met;
  window->is_freed_ = true;
  window.reset();
  return {};
}

Window::~Window() {
  if (!team_) return;
  team_->endpoint().stop_listening(courier_);
  if (!is_freed_ && status_)
    team_->endpoint().give_up(make_error("free", "window", ECANCELED, "it was destroyed without this call"));
}

std::span<std::byte> Window::memory(int member) const {
  if (!has_member(member) || (!is_in_segment() && member != team_->self())) return {};
  const Part& part = peers_[member].part;
  return {reinterpret_cast<std::byte*>(part.base), static_cast<std::size_t>(part.bytes)};
}

Result<void> Window::attach(std::span<std::byte> memory) {
  if (kind_ != WindowKind::Dynamic) return make_error("attach", "window", ENOTSUP, "it is not dynamic");
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  if (begin == 0 && !memory.empty()) return make_error("attach", "window", EFAULT, "the base is null");
  return regions_.attach(begin, begin + memory.size());
}

Result<void> Window::detach(const void* base) {
  if (kind_ != WindowKind::Dynamic) return make_error("detach", "window", ENOTSUP, "it is not dynamic");
  return regions_.detach(reinterpret_cast<std::uintptr_t>(base));
}

Error Window::out_of_turn(std::string_view call, std::string_view why) {
  return make_error(call, "window", EPERM, why);
}

Error Window::refusal_of(std::string_view call, int member) const {
  if (!status_) return status_.error();
  return make_error(call, "window", ENXIO, FixedString<63>::of("it has no member ", member).view());
}

// The caller may now reuse buffers that operations still point to, so nothing more is served. A peer that
// waits for that finds the same member gone; if none is to blame, this one goes.
const Error& Window::fail(const Error& error) {
  status_ = error;
  team_->endpoint().stop_listening(courier_);
  if (!error.rank) team_->endpoint().give_up(error);
  return status_.error();
}

Result<void> Window::synchronise(std::string_view call, Endpoint::Condition condition) {
  return keep_failure(team_->endpoint().synchronise(call, team_->ranks(), condition));
}

Result<void> Window::await(std::string_view call, Endpoint::Condition condition) {
  return keep_failure(team_->endpoint().wait(call, team_->ranks(), condition));
}

}  // namespace shmcheck
