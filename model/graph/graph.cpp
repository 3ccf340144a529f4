#include "shmcheck/model/graph/graph.hpp"

#include <algorithm>
#include <functional>

#include "shmcheck/model/graph/clock_lanes.hpp"

namespace shmcheck::model {

void Graph::clear() {
  for (ThreadEvents& thread : threads_) {
    thread.ids.clear();
    thread.first_index = 0;
  }
  freezes_.clear();
  size_ = location_count_ = frozen_bound_ = 0;
  first_seq_cst_ = none;
  has_parts_ = false;
}

Position Graph::coherence_floor(EventId access, Position lowest) const {
  const Event& event = events_[access];
  if (event.index == 0) return lowest;
  if (has_parts_ && is_read(event) && !event.exclusive) return floor_among_parts(event, lowest);
  const EventId before = event_at(event.thread, event.index - 1);
  const EventId settled = frozen_bound();
  for (Position position = last_position(event.location); position > lowest; --position) {
    const EventId write = write_at(event.location, position);
    if (write < settled || is_long_before(events_[write], event) || is_known_at(write, before))
      return position;
  }
  return lowest;
}

LocationId Graph::add_location(Value initial) {
  if (location_count_ == locations_.size()) locations_.emplace_back();
  Location& location = locations_[location_count_];
  location.initial = initial;
  location.first_reader = none;
  location.first_access = none;
  location.writes.clear();
  return location_count_++;
}

[[gnu::always_inline]] inline Event& Graph::append(const Event& event, ThreadId thread, LocationId location,
                                                   EventId& previous) {
  if (thread >= width_) [[unlikely]]
    widen(thread + 1);
  if (size_ == room_) [[unlikely]]
    make_room(size_ + 1);
  const std::vector<EventId>& earlier = threads_[thread].ids;
  previous = earlier.empty() ? none : earlier.back();
  Event& added = events_[size_] = event;
  added.thread = thread;
  added.location = location;
  added.index = static_cast<std::uint32_t>(earlier.size()) + threads_[thread].first_index;
  if (previous != none) added.release_fence = events_[previous].release_fence;
  enter(added, size_++);
  return added;
}

// Synchronises-with as in RC11 (Lahav et al., PLDI 2017), with the release sequences of C++20:
// only read-modify-writes continue one.
[[gnu::always_inline]] inline void Graph::compute_read_clocks(const Event& read, EventId id,
                                                              EventId previous) {
  const std::size_t width = width_;
  std::uint32_t* clock = own_clock(id);
  std::uint32_t* before = own_clock(previous);
  std::uint32_t* source = own_clock(read.source) + width;
  std::uint32_t* acquired = acquires(read.order) && !has_parts_ ? source + width : before;
  for_each_register(width, [=](std::size_t at) {
    lanes(clock + at) = joined(lanes(before + at), lanes(acquired + at));
    lanes(clock + width + at) = joined(lanes(before + width + at), lanes(source + at));
  });
  if (has_parts_ && acquires(read.order)) join_released(clock, read);
  // The thread's own entry comes last: a vector load right after a store to one of its lanes stalls.
  clock[read.thread] = clock[width + read.thread] = read.index + 1;
}

[[gnu::always_inline]] inline void Graph::attach(Event& read, EventId id, EventId source, EventId previous) {
  read.source = source;
  link_reader(read, id);
  if (read.compares)
    read.order = is_expected(read, value_read(read)) ? read.success_order : read.failure_order;
  compute_read_clocks(read, id, previous);
}

EventId Graph::add_read(const Event& read, ThreadId thread, LocationId location) {
  const EventId id = size_;
  EventId previous = none;
  Event& added = append(read, thread, location, previous);
  const std::vector<EventId>& writes = locations_[location].writes;
  attach(added, id, read.awaited || writes.empty() ? read.source : writes.back(), previous);
  return id;
}

EventId Graph::add_write(const Event& write, ThreadId thread, LocationId location) {
  const EventId id = size_;
  EventId previous = none;
  const Event& added = append(write, thread, location, previous);
  const std::size_t width = width_;
  std::uint32_t* clock = own_clock(id);
  std::uint32_t* before = own_clock(previous);
  const bool is_release = releases(write.order) && !write.clock;
  std::uint32_t* head = is_release ? before : own_clock(write.clock ? none : added.release_fence);
  std::uint32_t* overwritten =
      released_clock(write.paired_read == none || has_parts_ ? none : events_[write.paired_read].source);
  for_each_register(width, [=](std::size_t at) {
    lanes(clock + at) = lanes(before + at);
    lanes(clock + width + at) = lanes(before + width + at);
    lanes(clock + 2 * width + at) = joined(lanes(head + at), lanes(overwritten + at));
  });
  if (has_parts_ && write.paired_read != none) join_released(clock + 2 * width, events_[write.paired_read]);
  clock[thread] = clock[width + thread] = added.index + 1;
  if (is_release) clock[2 * width + thread] = added.index + 1;
  return id;
}

EventId Graph::add(const Event& event, ThreadId thread) {
  const EventId id = size_;
  EventId previous = none;
  Event& added = append(event, thread, none, previous);
  const bool is_fence = event.kind == EventKind::Fence;
  if (is_fence && releases(event.order)) added.release_fence = id;
  std::uint32_t* clock = own_clock(id);
  copy_clock(clock, own_clock(previous), 2 * width_);
  if (event.kind == EventKind::Link) join_clock(clock + width_, own_clock(event.source) + width_, width_);
  if (is_fence && acquires(event.order))
    join_unfenced(clock, events_between(thread, first_index(thread), added.index));
  clock[thread] = clock[width_ + thread] = added.index + 1;
  return id;
}

/// Joins what an acquire fence after a thread's `earlier` events would acquire.
void Graph::join_unfenced(std::uint32_t* clock, std::span<const EventId> earlier) {
  for (auto id = earlier.rbegin(); id != earlier.rend(); ++id) {
    const Event& event = events_[*id];
    if (event.kind == EventKind::Fence && acquires(event.order)) break;
    if (event.kind == EventKind::Past) join_clock(clock, released_clock(*id), width_);
    if (is_read(event) && !acquires(event.order) && !orders_nothing(event)) join_released(clock, event);
  }
}

void Graph::join_released(std::uint32_t* clock, const Event& read) {
  for_each_source(read, [&](EventId write) { join_clock(clock, released_clock(write), width_); });
}

void Graph::read_from(EventId read, Position position) {
  read_from_write(read, write_at(events_[read].location, position));
}

void Graph::read_from_write(EventId read, EventId write) {
  unlink_reader(read);
  attach(events_[read], read, write, previous_of(events_[read]));
}

void Graph::set_order(EventId read, Order order) {
  Event& event = events_[read];
  event.order = order;
  compute_read_clocks(event, read, previous_of(event));
  for (const EventId choice : events_from(event.thread, event.index + 1)) {
    std::uint32_t* clock = own_clock(choice);
    copy_clock(clock, own_clock(read), width_);
    clock[event.thread] = events_[choice].index + 1;
  }
}

void Graph::freeze() {
  if (frozen_bound_ == size_) return;
  events_[size_ - 1].freezes = true;
  freezes_.push_back(size_ - 1);
  frozen_bound_ = size_;
}

bool Graph::releases_all_of(EventId write, EventId other) const {
  const auto released = [&](EventId id) { return std::span(&clocks_[row(id) + 2 * width_], width_); };
  return std::ranges::equal(released(write), released(other), std::greater_equal());
}

void Graph::place_after(EventId write, Position position) {
  unplace(write);
  insert_write(write, position);
}

void Graph::insert_write(EventId write, Position after) {
  std::vector<EventId>& writes = locations_[events_[write].location].writes;
  writes.push_back(write);
  for (auto index = static_cast<Position>(writes.size() - 1); index > after; --index) {
    writes[index] = writes[index - 1];
    events_[writes[index]].position = index + 1;
  }
  writes[after] = write;
  events_[write].position = after + 1;
}

void Graph::unplace(EventId write) {
  Event& event = events_[write];
  if (event.position == 0) return;
  std::vector<EventId>& writes = locations_[event.location].writes;
  for (Position index = event.position; index < writes.size(); ++index) {
    writes[index - 1] = writes[index];
    events_[writes[index]].position = index;
  }
  writes.pop_back();
  event.position = 0;
}

void Graph::decide(EventId id, std::uint32_t pick) {
  Event& event = events_[id];
  if (is_write(event)) {
    unplace(id);
    insert_write(id, last_position(event.location) - pick);
  } else if (is_read(event)) {
    const Position position = last_position(event.location) - pick;
    if (position != position_of(event) && !event.awaited) read_from(id, position);
  } else if (event.kind == EventKind::Choice || event.kind == EventKind::Loop) {
    event.value = pick;
  }
}

void Graph::truncate(std::uint32_t size) {
  for (; size_ > size; --size_) {
    const EventId id = size_ - 1;
    const Event& event = events_[id];
    if (is_read(event)) {
      if (event.source == none || event.source < size) unlink_reader(id);
    } else if (is_write(event)) {
      unplace(id);
    }
    threads_[event.thread].ids.pop_back();
  }
  while (location_count_ > 0 && locations_[location_count_ - 1].first_access >= size) --location_count_;
  for (; frozen_bound_ > size; frozen_bound_ = freezes_.empty() ? 0 : freezes_.back() + 1)
    freezes_.pop_back();
  if (first_seq_cst_ >= size) first_seq_cst_ = none;
}

void Graph::widen(std::size_t width) {
  // Growing by half makes widening rare.
  const std::size_t new_width =
      std::max((width + lane_count - 1) / lane_count * lane_count, width_ + width_ / 16 * 2 * lane_count);
  std::vector<std::uint32_t> clocks((room_ + 1) * clocks_per_event * new_width);
  for (std::size_t clock = clocks_per_event; clock < (size_ + 1) * clocks_per_event; ++clock) {
    std::copy_n(&clocks_[clock * width_], width_, &clocks[clock * new_width]);
  }
  clocks_ = std::move(clocks);
  width_ = new_width;
  row_size_ = clocks_per_event * width_;
  threads_.resize(width_);
}

void Graph::make_room(std::uint32_t events) {
  room_ = events + events / 2;
  events_.resize(room_);
  clocks_.resize(row(room_));
}

void Graph::unlink_reader(EventId read) {
  EventId* link = &readers_of(events_[read]);
  while (*link != read) link = &events_[*link].next_reader;
  *link = events_[read].next_reader;
}

}  // namespace shmcheck::model
