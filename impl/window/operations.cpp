// A window's operations: each is checked, and then carried out at once or handed to the courier.
#include <cerrno>

#include "shmcheck/impl/window/window.hpp"

namespace shmcheck {

/// Notes an operation on the member, unless no epoch allows one.
bool Window::enter_epoch(int member) {
  if (access_ == Access::AfterFence) access_ = Access::Fenced;
  return access_ == Access::Fenced || peers_[member].is_started || peers_[member].lock;
}

/// The usual accumulate is one legal atomic instruction within a segment. True if it has made that.
inline bool Window::update_at_once(const Source* origin, const Sink* result, const Target& target,
                                   const Update& update) {
  const std::size_t bytes = bytes_of(update.element);
  if ((origin != nullptr && std::cmp_not_equal(origin->layout.plain_bytes(), bytes)) ||
      (result != nullptr && std::cmp_not_equal(result->layout.plain_bytes(), bytes)) ||
      !applies(update.op, update.element))
    return false;
  std::byte* word = enter_plain_copy(Layout::contiguous(bytes), target);
  if (word == nullptr || is_alone_at(target.member) ||
      !fits_a_word(bytes, reinterpret_cast<std::uintptr_t>(word)))
    return false;
  update_words(update, {word, bytes}, origin != nullptr ? origin->base : nullptr,
               result != nullptr ? result->base : nullptr);
  return true;
}

Result<void> Window::change(std::string_view call, const Source* origin, const Sink* result,
                            const Target& target, const Update& update) {
  if (update_at_once(origin, result, target, update)) return {};
  return issue(call, origin, result, target, update);
}

bool Window::is_alone_at(int member) const {
  return !is_in_segment() || peers_[member].lock == LockKind::Exclusive;
}

Result<void> Window::accumulate(const Source& origin, const Target& target, Element element, Operator op) {
  if (op == Operator::None)
    return make_error("accumulate", "window", EDOM, "only a call that fetches may change nothing");
  return change("accumulate", &origin, nullptr, target, Update{op, element});
}

Result<void> Window::get_accumulate(const Source& origin, const Sink& result, const Target& target,
                                    Element element, Operator op) {
  return change("get_accumulate", op == Operator::None ? nullptr : &origin, &result, target,
                Update{op, element});
}

Result<void> Window::compare_and_swap(const void* desired, const void* expected, void* result, int member,
                                      std::int64_t displacement, Element element) {
  if (!is_integer(element) && element != Element::Bool && element != Element::Byte)
    return make_error("compare_and_swap", "window", EILSEQ, "the element is no integer, truth value or byte");
  Update update{.op = Operator::Replace, .element = element, .compares = true};
  std::memcpy(&update.expected, expected, bytes_of(element));
  const Layout one = Layout::contiguous(bytes_of(element));
  const Source origin{desired, one};
  const Sink sink{result, one};
  return change("compare_and_swap", &origin, &sink, {member, displacement, one}, update);
}

Result<void> Window::issue(std::string_view call, const Source* origin, const Sink* result,
                           const Target& target, const std::optional<Update>& update) {
  if (Result<void> known = check_member(call, target.member); !known) return known;
  Operation operation{.member = target.member,
                      .layout = target.layout,
                      .update = update,
                      .origin = origin != nullptr ? *origin : Source{},
                      .result = result != nullptr ? *result : Sink{},
                      .is_passive = peers_[target.member].lock.has_value()};
  const std::optional<Layout::Reach> reach = target.layout.reach();
  const std::optional<Layout::Reach> given = operation.origin.layout.reach();
  const std::optional<Layout::Reach> room = operation.result.layout.reach();
  if (!reach || !given || !room)
    return make_error(call, "window", EOVERFLOW, "a count is negative or too large");
  operation.written_bytes = given->bytes;
  operation.fetched_bytes = result != nullptr ? reach->bytes : 0;
  if (given->bytes > reach->bytes || std::cmp_greater(operation.fetched_bytes, room->bytes))
    return make_error(call, "window", EMSGSIZE, "the receiving side is shorter than the sending side");
  if (update) {
    if (!applies(update->op, update->element))
      return make_error(call, "window", EDOM, "the operator does not apply to the element");
    const std::size_t element_bytes = bytes_of(update->element);
    if (given->bytes % element_bytes != 0 || reach->bytes % element_bytes != 0)
      return make_error(call, "window", EILSEQ, "it ends within an element");
  }

  if (reach->bytes != 0) {
    const Result<std::uintptr_t> address = locate(call, target, *reach);
    if (!address) return address.error();
    operation.address = *address;
  }
  if (!enter_epoch(target.member)) return out_of_turn(call, "no access epoch is open on the target");
  if (operation.written_bytes == 0 && operation.fetched_bytes == 0) return {};
  if (is_in_segment() || target.member == team_->self()) return keep_failure(carry_out(call, operation));
  return keep_failure(courier_.send(call, operation));
}

Result<std::uintptr_t> Window::locate(std::string_view call, const Target& target,
                                      const Layout::Reach& reach) const {
  const auto outside = [&](std::string_view why) {
    return make_rank_error(call, team_->ranks()[target.member], ERANGE, why);
  };
  if (kind_ == WindowKind::Dynamic) {
    // Only the target knows what it has attached.
    if (target.member != team_->self() || is_within(regions_, target.displacement, target.layout))
      return static_cast<std::uintptr_t>(target.displacement);
    return outside("the memory is not attached");
  }
  const Part& part = peers_[target.member].part;
  if (const std::optional<std::uintptr_t> address = part.find(target.displacement, reach.begin, reach.end))
    return *address;
  return outside(
      FixedString<127>::of("the operation lies outside its window of ", part.bytes, " bytes").view());
}

Result<void> Window::carry_out(std::string_view call, const Operation& operation) {
  Cursor target(operation.address, operation.layout);
  Cursor origin(operation.origin);
  Cursor result(operation.result);
  if (!operation.update) {
    if (operation.fetched_bytes != 0) {
      result.copy_from(target, operation.fetched_bytes);
    } else {
      target.copy_from(origin, operation.written_bytes);
    }
    return {};
  }
  const Update& update = *operation.update;
  const bool is_alone = is_alone_at(operation.member);
  const bool needs_guard = !is_alone && !is_lock_free(update.element, operation.address, operation.layout);
  if (needs_guard) {
    if (Result<void> guarded = locks().guard(call, operation.member); !guarded) return guarded;
  }
  const auto apply = is_alone ? update_alone : update_shared;
  const Operands operands{target, origin, operation.fetched_bytes != 0 ? &result : nullptr};
  apply(update, operands, operation.written_bytes);
  if (operation.fetched_bytes > operation.written_bytes)
    apply({Operator::None, update.element}, operands, operation.fetched_bytes - operation.written_bytes);
  if (needs_guard) locks().unguard(operation.member);
  return {};
}

Result<WindowRequest> Window::request(int member, Callback<Result<void>()> operation) {
  if (access_ == Access::Started) return out_of_turn("request", "the epoch is that of a start");
  if (Result<void> known = check_member("request", member); !known) return known.error();
  if (Result<void> issued = operation(); !issued) return issued.error();
  return WindowRequest{member, courier_.asked(member)};
}

bool Window::is_complete(const WindowRequest& request) const {
  return courier_.has_answered(request.member, request.answers);
}

Result<void> Window::wait(const WindowRequest& request) {
  if (Result<void> known = check_member("wait", request.member); !known) return known;
  if (Result<void> served = keep_failure(team_->endpoint().progress()); !served) return served;
  if (Result<void> answered = await("wait", [&] { return is_complete(request); }); !answered) return answered;
  return courier_.take_refusal("wait", request.member);
}

}  // namespace shmcheck
