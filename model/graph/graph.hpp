// An execution as a graph: program order, reads-from and coherence, with happens-before as vector clocks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "shmcheck/model/graph/event.hpp"

namespace shmcheck::model {

/// A prefix of a graph: for each thread, how many of its events are included.
using Prefix = std::vector<std::uint32_t>;

/// A copy of a graph's events from `first` on, which `Graph::set_tail` can put back.
struct Tail {
  EventId first = 0;
  std::size_t width = 0;
  /// Here a placed write's `position` is 1 + the number of earlier-added writes that are coherence-later.
  std::vector<Event> events;
  std::vector<std::uint32_t> clocks;
  /// The initial values of the locations that these events are the first to access.
  std::vector<Value> initial_values;
};

/// What `Graph::forget` has kept: the former id of each event and location, in the order of the new ones.
struct Survivors {
  std::vector<EventId> events;
  std::vector<LocationId> locations;
};

class Graph {
 public:
  void clear();

  std::uint32_t size() const { return size_; }
  const Event& operator[](EventId event) const { return events_[event]; }

  /// No thread with this number or a higher one has events.
  std::uint32_t thread_bound() const { return static_cast<std::uint32_t>(width_); }
  /// In program order. The first has `first_index`, which is 0 unless the graph has forgotten some.
  std::span<const EventId> events_of(ThreadId thread) const {
    return thread < width_ ? std::span<const EventId>(threads_[thread].ids) : std::span<const EventId>();
  }
  std::uint32_t first_index(ThreadId thread) const { return threads_[thread].first_index; }
  /// The event must not be forgotten.
  EventId event_at(ThreadId thread, std::uint32_t index) const {
    return threads_[thread].ids[index - threads_[thread].first_index];
  }
  /// Those that are not forgotten, from `index` on.
  std::span<const EventId> events_from(ThreadId thread, std::uint32_t index) const {
    const ThreadEvents& own = threads_[thread];
    return std::span(own.ids).subspan(index - std::min(index, own.first_index));
  }
  /// Neither end may be forgotten.
  std::span<const EventId> events_between(ThreadId thread, std::uint32_t first, std::uint32_t end) const {
    return {threads_[thread].ids.data() + (first - threads_[thread].first_index), end - first};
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

  /// `value_read`, under the bytes that a load takes from its thread's own coherence-later stores.
  Value value_seen(const Event& read) const {
    return has_parts_ ? value_seen_at(read, position_of(read)) : value_read(read);
  }
  Value value_seen_at(const Event& read, Position position) const;
  /// Visits the writes that gave `read` its bytes. There are several only if some wrote part of the location.
  template <class Visitor>
  void for_each_source(const Event& read, Visitor visit) const {
    ByteSet wanted = read.merges ? 0 : bytes_of(read);
    for (EventId id = read.source; id != none && wanted != 0;) {
      const Event& write = events_[id];
      if ((wanted & bytes_of(write)) != 0) visit(id);
      wanted &= write.untouched;
      if (wanted != 0) id = events_[write.paired_read].source;
    }
  }
  bool is_store_to_part(const Event& event) const {
    return event.untouched != 0 && is_write(event) && events_[event.paired_read].merges;
  }
  /// Whether some access, perhaps one that is gone, has touched only part of its location.
  bool has_parts() const { return has_parts_; }

  /// The vector clock: for each thread, how many of its events happen before `event` or are `event`.
  std::span<const std::uint32_t> clock(EventId event) const { return {&clocks_[row(event)], width_}; }
  /// Reflexive: an event happens before itself.
  bool happens_before(EventId earlier, EventId later) const {
    return clocks_[row(later) + events_[earlier].thread] > events_[earlier].index;
  }

  /// Whether `write`, or a read of it, happens before `event`.
  bool is_known_at(EventId write, EventId event) const {
    if (happens_before(write, event)) return true;
    for (EventId reader = events_[write].first_reader; reader != none; reader = events_[reader].next_reader) {
      if (happens_before(reader, event)) return true;
    }
    return false;
  }

  /// Whether program order and reads-from lead from `earlier` to `later`. Reflexive.
  bool depends_on(EventId later, const Event& earlier) const {
    return clocks_[row(later) + width_ + earlier.thread] > earlier.index;
  }
  bool orders_nothing(const Event& event) const {
    return event.merges || (event.peeks && is_expected(event, value_read(event)));
  }

  /// The earliest position, `lowest` or later, that coherence lets a read read from, or an unplaced
  /// write be placed directly after.
  Position coherence_floor(EventId access, Position lowest = 0) const;
  /// The same for a load, once the graph `has_parts`.
  Position floor_among_parts(const Event& load, Position lowest) const;

  /// Whether any event is sequentially consistent.
  bool has_seq_cst() const { return first_seq_cst_ != none; }
  /// Events below this id are frozen: no revisit changes them, and their writes have reached every thread.
  /// They justify an expiry, or the search has given up their alternatives.
  EventId frozen_bound() const { return frozen_bound_; }
  void freeze();
  /// False if `read` is frozen or too old. A thread that waits after it needs another turn to see `write`.
  bool may_revisit(EventId read, EventId write) const {
    return read >= frozen_bound_ && !is_long_before(events_[read], events_[write]);
  }
  /// Whether reading `write` acquires all that reading `other` would.
  bool releases_all_of(EventId write, EventId other) const;

  /// The next event added must be an access to the new location.
  LocationId add_location(Value initial);
  /// The new read reads from the coherence-latest write, unless it is `awaited`.
  EventId add_read(const Event& read, ThreadId thread, LocationId location);
  /// The new write is unplaced: it is not yet in coherence order.
  EventId add_write(const Event& write, ThreadId thread, LocationId location);
  /// Adds an event that is neither a read nor a write.
  EventId add(const Event& event, ThreadId thread);

  /// `read` must be the last event of its thread.
  void read_from(EventId read, Position position);
  /// Only choices may follow `read` in its thread, and it must not become sequentially consistent.
  void set_order(EventId read, Order order);
  void set_slept_ms(EventId event, std::uint32_t slept_ms) { events_[event].slept_ms = slept_ms; }
  /// Puts `write`, placed or not, directly after what is at `position` among the other writes.
  void place_after(EventId write, Position position);
  /// `place_after` for a write that is known to be unplaced.
  void insert_write(EventId write, Position after);
  void unplace(EventId write);
  /// Makes a read read, or places a write, so that `pick` writes are coherence-later. For a choice or a
  /// loop event, `pick` becomes the value.
  void decide(EventId event, std::uint32_t pick);

  /// Keeps the first `size` events, none of which may read from a later one.
  void truncate(std::uint32_t size);

  /// The greatest closed size up to `size`. A size is closed if no read below it reads from a write beyond.
  EventId closed_size(EventId size) const;

  /// Copies the events from `first` up to `end`. Both must be closed sizes.
  void copy_tail(EventId first, EventId end, Tail& tail);
  /// Replaces the events from `tail.first` on by those of `tail`.
  void set_tail(const Tail& tail);

  /// Makes `read` read from the last event, a write that is left without a place, and drops the events in
  /// between that the write does not depend on. `first` is the closed size up to `read`.
  void revisit(EventId read, EventId first);
  /// From `first`, a closed size, on: drops the unfrozen events that `last` does not depend on.
  void keep_past_of(EventId last, EventId first);

  /// Freezes the graph, and drops all but what later events can need: the latest write to each location that
  /// `is_in_use`, and each thread's clocks. Ids change, but indices do not. No RMW may be half done.
  void forget(const std::function<bool(LocationId)>& is_in_use, Survivors& survivors);

 private:
  struct ThreadEvents {
    std::vector<EventId> ids;
    std::uint32_t first_index = 0;
  };

  struct Location {
    Value initial = 0;
    EventId first_reader = none;
    EventId first_access = none;
    std::vector<EventId> writes;
  };

  /// An event's vector clocks: for happens-before, for `depends_on`, and what a read from the event acquires.
  static constexpr std::size_t clocks_per_event = 3;
  /// Where the event's clocks start in `clocks_`. The first row belongs to `none`, and holds zeros.
  std::size_t row(EventId event) const { return static_cast<EventId>(event + 1) * row_size_; }
  std::uint32_t* own_clock(EventId event) { return &clocks_[row(event)]; }
  std::uint32_t* released_clock(EventId event) { return own_clock(event) + 2 * width_; }
  EventId previous_of(const Event& event) const {
    return event.index == 0 ? none : event_at(event.thread, event.index - 1);
  }

  /// Puts the event in the graph's indices.
  [[gnu::always_inline]] void enter(const Event& event, EventId id) {
    threads_[event.thread].ids.push_back(id);
    if (event.location != none) {
      EventId& first = locations_[event.location].first_access;
      first = std::min(first, id);
    }
    has_parts_ |= event.untouched != 0;
    if (event.freezes) {
      freezes_.push_back(id);
      frozen_bound_ = id + 1;
    }
    if (event.order == Order::SeqCst || event.success_order == Order::SeqCst ||
        event.failure_order == Order::SeqCst)
      first_seq_cst_ = std::min(first_seq_cst_, id);
  }

  EventId& readers_of(const Event& read) {
    return read.source == none ? locations_[read.location].first_reader : events_[read.source].first_reader;
  }
  void link_reader(Event& read, EventId id) { read.next_reader = std::exchange(readers_of(read), id); }

  template <class Predicate>
  void copy_tail_if(EventId first, EventId end, Predicate is_kept, Tail& tail);
  void widen(std::size_t width);
  void make_room(std::uint32_t events);
  Event& append(const Event& event, ThreadId thread, LocationId location, EventId& previous);
  void compute_read_clocks(const Event& read, EventId id, EventId previous);
  void join_released(std::uint32_t* clock, const Event& read);
  void join_unfenced(std::uint32_t* clock, std::span<const EventId> earlier);
  std::uint32_t* keep(EventId event, Survivors& survivors);
  void keep_past(ThreadId thread, Survivors& survivors);
  void keep_latest_write(LocationId location, Survivors& survivors);
  void unlink_reader(EventId read);
  void read_from_write(EventId read, EventId write);
  void attach(Event& read, EventId id, EventId source, EventId previous);

  /// Only the first `size_` are in use.
  std::vector<Event> events_;
  std::uint32_t size_ = 0;
  std::vector<std::uint32_t> clocks_;
  std::size_t width_ = 0;
  std::size_t row_size_ = 0;
  /// How many events there is room for, with their clocks.
  std::uint32_t room_ = 0;
  std::vector<ThreadEvents> threads_;
  /// Only the first `location_count_` are in use; the rest keep their capacity for the next execution.
  std::vector<Location> locations_;
  std::uint32_t location_count_ = 0;
  std::vector<EventId> freezes_;
  EventId frozen_bound_ = 0;
  EventId first_seq_cst_ = none;
  bool has_parts_ = false;
  /// Room for the events that `revisit` or `forget` keeps.
  Tail kept_;
  std::vector<EventId> new_event_ids_;
  std::vector<LocationId> new_location_ids_;
};

}  // namespace shmcheck::model
