// An execution as a graph: program order, reads-from and coherence, with happens-before as vector clocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "shmcheck/model/event.hpp"

namespace shmcheck::model {

/// For each thread, a number of its first events.
using Cut = std::vector<std::uint32_t>;

/// The last events of a graph, apart from it.
struct Tail {
  /// For another process of the same executable.
  void serialise(std::vector<std::byte>& bytes) const;
  static Tail deserialise(std::span<const std::byte> bytes);

  EventId first = 0;
  std::uint32_t width = 0;
  /// The position of a placed write is 1 more than the number of earlier events that are coherence-later.
  std::vector<Event> events;
  std::vector<std::uint32_t> clocks;
  /// Of the locations that these events are the first to access.
  std::vector<Value> initial_values;
};

class Graph {
 public:
  void clear();

  std::uint32_t size() const { return static_cast<std::uint32_t>(events_.size()); }
  const Event& operator[](EventId event) const { return events_[event]; }

  /// No thread with this number or a higher one has events.
  std::uint32_t thread_bound() const { return width_; }
  std::span<const EventId> events_of(ThreadId thread) const {
    return thread < width_ ? std::span<const EventId>(threads_[thread]) : std::span<const EventId>();
  }

  std::uint32_t location_count() const { return location_count_; }
  Value initial_value(LocationId location) const { return locations_[location].initial; }
  /// In coherence order: the write at position p is element p - 1.
  std::span<const EventId> writes_to(LocationId location) const { return locations_[location].writes; }
  Position last_position(LocationId location) const {
    return static_cast<Position>(locations_[location].writes.size());
  }
  EventId write_at(LocationId location, Position position) const {
    return position == 0 ? none : locations_[location].writes[position - 1];
  }
  Value value_at(LocationId location, Position position) const {
    return position == 0 ? initial_value(location) : events_[write_at(location, position)].value;
  }
  EventId first_reader_at(LocationId location, Position position) const {
    return position == 0 ? locations_[location].first_reader
                         : events_[write_at(location, position)].first_reader;
  }

  bool is_first_access(EventId access) const {
    return locations_[events_[access].location].first_access == access;
  }

  /// The position of a write, or of the write that a read reads from.
  Position position_of(const Event& access) const {
    if (is_write(access)) return access.position;
    return access.source == none ? 0 : events_[access.source].position;
  }
  Value value_read(const Event& read) const {
    return read.source == none ? initial_value(read.location) : events_[read.source].value;
  }

  /// For each thread, how many of its events happen before `event` or are it.
  std::span<const std::uint32_t> clock(EventId event) const { return {&clocks_[row(event)], width_}; }
  /// Reflexive.
  bool happens_before(EventId earlier, EventId later) const {
    return clocks_[row(later) + events_[earlier].thread] > events_[earlier].index;
  }

  /// Whether program order and reads-from lead from `earlier` to `later`. Reflexive.
  bool depends_on(EventId later, const Event& earlier) const {
    return clocks_[row(later) + width_ + earlier.thread] > earlier.index;
  }
  bool orders_nothing(const Event& event) const { return event.peeks && value_read(event) == event.value; }

  /// The earliest position, `lowest` or later, that coherence lets a read read from, or an unplaced
  /// write be placed directly after.
  Position coherence_floor(EventId access, Position lowest = 0) const;

  /// Whether any event is sequentially consistent.
  bool has_seq_cst() const { return first_seq_cst_ != none; }
  std::span<const EventId> expiries() const { return expiries_; }
  /// Events below this one justify an expiry, and can no longer change. So much time has passed since
  /// that their writes have reached every thread.
  EventId frozen_bound() const { return expiries_.empty() ? 0 : expiries_.back() + 1; }

  /// The next event added must be an access to it.
  LocationId add_location(Value initial);
  /// A read starts out reading the latest write; a write starts out without a place.
  EventId add(const Event& event, ThreadId thread, LocationId location);

  /// `read` must be the last event of its thread.
  void read_from(EventId read, Position position);
  /// `read` must be the last event of its thread, and must not become sequentially consistent.
  void set_order(EventId read, Order order);
  /// Puts `write`, placed or not, directly after what is at `position` among the other writes.
  void place_after(EventId write, Position position);
  void unplace(EventId write);
  /// Makes a read read, or places a write, so that `pick` writes are coherence-later. Of a choice or a
  /// loop event, sets the value.
  void decide(EventId event, std::uint32_t pick);

  /// Keeps the first `size` events, none of which may read from a later one.
  void truncate(std::uint32_t size);

  /// The greatest size, up to `size`, to which the graph can be truncated.
  EventId closed_size(EventId size) const;

  /// Copies the events from `first` up to `end`. Both must be closed sizes.
  void copy_tail(EventId first, EventId end, Tail& tail);
  /// Replaces the events from the tail's first on.
  void set_tail(const Tail& tail);

  /// Makes `read` read from the last event, a write that is left without a place, and drops the events in
  /// between that the write does not depend on. `first` is the closed size up to `read`.
  void revisit(EventId read, EventId first);

 private:
  struct Location {
    Value initial = 0;
    EventId first_reader = none;
    EventId first_access = none;
    std::vector<EventId> writes;
  };

  /// Each event has three clocks: for happens-before, for `depends_on`, and the one that reading it acquires.
  static constexpr std::size_t clocks_per_event = 3;
  std::size_t row(EventId event) const { return std::size_t{event} * clocks_per_event * width_; }
  std::uint32_t* own_clock(EventId event) { return &clocks_[row(event)]; }
  std::uint32_t* dependency_clock(EventId event) { return own_clock(event) + width_; }
  std::uint32_t* released_clock(EventId event) { return dependency_clock(event) + width_; }

  template <class Predicate>
  void copy_tail_if(EventId first, EventId end, Predicate is_kept, Tail& tail);
  void widen(std::uint32_t width);
  void make_room(std::uint32_t events);
  void compute_clocks(EventId id);
  void enter(EventId id);
  EventId& readers_of(const Event& read);
  void link_reader(EventId read);
  void unlink_reader(EventId read);
  void attach(EventId read, EventId source);
  void insert_write(EventId write, Position after);

  std::vector<Event> events_;
  std::vector<std::uint32_t> clocks_;
  std::uint32_t width_ = 0;
  std::vector<std::vector<EventId>> threads_;
  /// Only the first `location_count_` are in use; the rest keep their capacity for the next execution.
  std::vector<Location> locations_;
  std::uint32_t location_count_ = 0;
  std::vector<EventId> expiries_;
  EventId first_seq_cst_ = none;
  Tail revisited_;
  std::vector<EventId> new_event_ids_;
  std::vector<LocationId> new_location_ids_;
};

}  // namespace shmcheck::model
