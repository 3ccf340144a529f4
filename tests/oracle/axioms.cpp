// The relations have the papers' names, so that each line can be compared with its definition.
#include "shmcheck/tests/oracle/axioms.hpp"

#include <stdexcept>

#include "shmcheck/tests/oracle/relation.hpp"

namespace shmcheck::oracle {
namespace {

class Execution {
 public:
  explicit Execution(std::span<const Event> events) : events_(events) {}

  Judgement judge(bool is_strict) const {
    const Relation hb = happens_before(is_strict);
    Judgement judgement{.has_race = has_race(hb)};
    if (!(rmw_ & (rb_ * mo_)).is_empty()) return judgement;
    judgement.consistent[Rc11] = is_rc11(hb) && is_untorn() && (!is_strict || is_arm());
    judgement.consistent[Tso] = is_tso();
    judgement.consistent[Sc] = whole(sb_ | rf_ | mo_ | rb_).is_acyclic();
    return judgement;
  }

 private:
  /// An edge to one event of an access is an edge to all.
  Relation whole(const Relation& edges) const { return has_parts_ ? edges * si_ : edges; }

  bool is_untorn() const { return !has_parts_ || whole(whole(rf_) * rb_).is_irreflexive(); }

  /// Alglave, Deacon, Grisenthwaite, Hacquard and Maranget, TOPLAS 2021.
  bool is_arm() const {
    const Set acquiring = with(Mode::Acquire) | with(Mode::AcquireRelease) | seq_cst_;
    const Set releasing = with(Mode::Release) | with(Mode::AcquireRelease) | seq_cst_;
    const auto across = [&](Set fences) { return sb_.between(everything, fences_ & fences) * sb_; };
    const Relation bob = across(releasing) | across(acquiring).between(reads_, everything) |
                         sb_.between(reads_ & acquiring, everything) |
                         sb_.between(everything, writes_ & releasing) |
                         sb_.between(writes_ & releasing, reads_ & seq_cst_);
    const Relation aob = rf_.between(updates_, acquiring);
    return whole((rf_ - sb_) | mo_ | rb_ | bob | aob).between(~fences_, ~fences_).is_acyclic();
  }

  /// With the release sequences of C++20, which only read-modify-writes continue.
  Relation happens_before(bool is_strict) const {
    const Set releasing = with(Mode::Release) | with(Mode::AcquireRelease) | seq_cst_;
    const Set acquiring = with(Mode::Acquire) | with(Mode::AcquireRelease) | seq_cst_;
    const Relation rs =
        (is_strict ? whole(rf_ * rmw_) : rf_ * rmw_).plus().optional().between(writes_ & ~plain_, everything);
    const Relation sw = sb_.between(fences_, everything).optional() * rs * rf_.between(everything, ~plain_) *
                        sb_.between(everything, fences_).optional();
    return (sb_ | sw.between(releasing, acquiring)).plus();
  }

  /// Lahav, Vafeiadis, Kang, Hur and Dreyer, PLDI 2017, definition 1.
  bool is_rc11(const Relation& hb) const {
    const Relation eco = (rf_ | mo_ | rb_).plus();
    if (!(hb * eco.optional()).is_irreflexive()) return false;

    // A compiler may move a plain access, so the orders of atomic ones cannot rest on it.
    const Relation sb_elsewhere = (sb_ - same_location_).between(~plain_, ~plain_);
    const Relation scb = sb_ | sb_elsewhere * hb * sb_elsewhere | (hb & same_location_) | mo_ | rb_;
    const Set sc_fences = fences_ & seq_cst_;
    const Relation psc_base =
        hb.between(sc_fences, everything).optional() * scb * hb.between(everything, sc_fences).optional();
    const Relation psc_f = hb | hb * eco * hb;
    if (!(psc_base.between(seq_cst_, seq_cst_) | psc_f.between(sc_fences, sc_fences)).is_acyclic())
      return false;

    // No values out of thin air, and our one addition: kernel state is never stale.
    return (sb_ | rf_ | (mo_ | rb_).between(kernel_, kernel_)).is_acyclic();
  }

  /// Owens, Sarkar and Sewell's x86-TSO, in the form of Alglave, Maranget and Tautschnig, TOPLAS 2014.
  bool is_tso() const {
    if (!((sb_ & same_location_) | rf_ | mo_ | rb_).is_acyclic()) return false;
    const Set draining = updates_ | kernel_ | (seq_cst_ & ~reads_);
    const Set instructions = reads_ | writes_ | draining;
    const Relation ppo =
        sb_.between(instructions, instructions) - sb_.between(writes_ & ~draining, reads_ & ~draining);
    return whole(ppo | (rf_ - sb_) | mo_ | rb_).is_acyclic();
  }

  bool has_race(const Relation& hb) const {
    const Set data = plain_ & ~kernel_;
    const Relation conflicts = same_location_.between(data, data) - same_location_.between(reads_, reads_);
    const auto is_unordered = [&](int a, int b) {
      return a != b && ((hb[a] & only(b)) | (hb[b] & only(a))) == 0;
    };
    return data != 0 && !(conflicts & Relation::where(size_, is_unordered)).is_empty();
  }

  template <class Predicate>
  Set those(Predicate holds) const {
    Set set = 0;
    for (int a = 0; a < size_; ++a) set |= Set{holds(events_[a])} << a;
    return set;
  }
  Set with(Mode mode) const {
    return those([&](const Event& event) { return event.mode == mode; });
  }
  Set of(Kind kind) const {
    return those([&](const Event& event) { return event.kind == kind; });
  }
  template <class Predicate>
  Relation pairs(Predicate holds) const {
    return Relation::where(size_, [&](int a, int b) { return holds(events_[a], events_[b]); });
  }

  std::span<const Event> events_;
  int size_ = static_cast<int>(events_.size());
  Set reads_ = of(Kind::Read);
  Set writes_ = of(Kind::Write);
  Set fences_ = of(Kind::Fence);
  Set plain_ = with(Mode::Plain);
  Set seq_cst_ = with(Mode::SeqCst);
  Set updates_ = those([](const Event& event) { return event.is_update; });
  Set kernel_ = those([](const Event& event) { return event.is_kernel; });

  bool has_parts_ = those([](const Event& event) { return event.continues; }) != 0;

  static const Event* access_of(const Event* event) {
    return event->continues ? access_of(event - 1) : event;
  }
  Relation si_ = pairs([](const Event& a, const Event& b) { return access_of(&a) == access_of(&b); });
  Relation sb_ = pairs([](const Event& a, const Event& b) { return a.thread == b.thread && &a < &b; }) - si_;
  Relation same_location_ = pairs([](const Event& a, const Event& b) {
                              return a.location == b.location;
                            }).between(~fences_, ~fences_);
  Relation same_rank_ =
      same_location_ & pairs([](const Event& a, const Event& b) { return a.rank == b.rank; });
  Relation higher_rank_ =
      same_location_ & pairs([](const Event& a, const Event& b) { return a.rank < b.rank; });
  Relation rf_ = same_rank_.between(writes_, reads_);
  Relation mo_ = higher_rank_.between(writes_, writes_);
  Relation rb_ = higher_rank_.between(reads_, writes_);
  Relation sb_here_ = sb_ & same_location_;
  Relation rmw_ = (sb_here_ - sb_here_ * sb_here_).between(reads_, writes_& updates_);
};

Judgement judge(std::span<const Event> events, bool is_strict) {
  if (events.size() > max_events) throw std::length_error("the oracle's execution has too many events");
  return Execution(events).judge(is_strict);
}

}  // namespace

Judgement judge(std::span<const Event> events) { return judge(events, false); }
Judgement judge_strictly(std::span<const Event> events) { return judge(events, true); }

}  // namespace shmcheck::oracle
