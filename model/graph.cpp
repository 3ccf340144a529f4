#include "shmcheck/model/graph.hpp"

#include <algorithm>

#include "shmcheck/model/clock_lanes.hpp"

namespace shmcheck::model {

void Graph::clear() {
  for (std::vector<EventId>& thread : threads_) thread.clear();
  events_.clear();
  expiries_.clear();
  location_count_ = 0;
  first_seq_cst_ = none;
}

Position Graph::coherence_floor(EventId access, Position lowest) const {
  const Event& event = events_[access];
  if (event.index == 0) return lowest;
  const EventId before = threads_[event.thread][event.index - 1];
  const EventId settled = frozen_bound();
  for (Position position = last_position(event.location); position > lowest; --position) {
    const EventId write = write_at(event.location, position);
    if (write < settled || happens_before(write, before)) return position;
    for (EventId reader = events_[write].first_reader; reader != none; reader = events_[reader].next_reader) {
      if (happens_before(reader, before)) return position;
    }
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

EventId Graph::add(const Event& event, ThreadId thread, LocationId location) {
  const EventId id = size();
  if (thread >= width_) widen(thread + 1);
  make_room(id + 1);
  Event& added = events_.emplace_back(event);
  added.thread = thread;
  added.location = location;
  const std::vector<EventId>& earlier = threads_[thread];
  added.index = static_cast<std::uint32_t>(earlier.size());
  if (event.kind == EventKind::Fence && releases(event.order)) {
    added.release_fence = id;
  } else if (!earlier.empty()) {
    added.release_fence = events_[earlier.back()].release_fence;
  }
  enter(id);
  if (is_read(event)) {
    attach(id, event.awaited ? event.source : write_at(location, last_position(location)));
  } else {
    compute_clocks(id);
  }
  return id;
}

void Graph::read_from(EventId read, Position position) {
  unlink_reader(read);
  attach(read, write_at(events_[read].location, position));
}

void Graph::set_order(EventId read, Order order) {
  events_[read].order = order;
  compute_clocks(read);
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
  while (events_.size() > size) {
    const EventId id = this->size() - 1;
    const Event& event = events_.back();
    if (is_read(event) && (event.source == none || event.source < size)) unlink_reader(id);
    if (is_write(event)) unplace(id);
    if (is_access(event) && locations_[event.location].first_access == id) --location_count_;
    if (event.kind == EventKind::Expiry) expiries_.pop_back();
    if (first_seq_cst_ == id) first_seq_cst_ = none;
    threads_[event.thread].pop_back();
    events_.pop_back();
  }
}

void Graph::widen(std::uint32_t width) {
  // Growing by half makes widening rare.
  const std::uint32_t new_width =
      std::max((width + lane_count - 1) / lane_count * lane_count, width_ + width_ / 16 * 2 * lane_count);
  std::vector<std::uint32_t> clocks(size() * clocks_per_event * new_width);
  for (std::size_t clock = 0; clock < size() * clocks_per_event; ++clock) {
    std::copy_n(&clocks_[clock * width_], width_, &clocks[clock * new_width]);
  }
  clocks_ = std::move(clocks);
  width_ = new_width;
  if (threads_.size() < width_) threads_.resize(width_);
}

void Graph::make_room(std::uint32_t events) {
  if (clocks_.size() < row(events)) clocks_.resize(row(events + events / 2));
}

// Synchronises-with as in RC11 (Lahav et al., PLDI 2017), with the release sequences of C++20:
// only read-modify-writes continue one.
void Graph::compute_clocks(EventId id) {
  const Event& event = events_[id];
  const std::vector<EventId>& thread = threads_[event.thread];
  const std::uint32_t width = width_;
  std::uint32_t* clock = own_clock(id);
  std::uint32_t* dependencies = clock + width;
  std::uint32_t* released = dependencies + width;
  event.index == 0 ? clear_clock(clock, 2 * width)
                   : copy_clock(clock, own_clock(thread[event.index - 1]), 2 * width);

  if (is_read(event) && event.source != none) {
    std::uint32_t* source = dependency_clock(event.source);
    join_clock(dependencies, source, width);
    if (acquires(event.order)) join_clock(clock, source + width, width);
  } else if (event.kind == EventKind::Fence && acquires(event.order)) {
    for (std::uint32_t index = event.index; index-- > 0;) {
      const Event& earlier = events_[thread[index]];
      if (earlier.kind == EventKind::Fence && acquires(earlier.order)) break;
      if (is_read(earlier) && earlier.source != none && !orders_nothing(earlier))
        join_clock(clock, released_clock(earlier.source), width);
    }
  }
  if (is_write(event)) {
    const EventId head = releases(event.order) ? id : event.release_fence;
    head == none ? clear_clock(released, width) : copy_clock(released, own_clock(head), width);
    const EventId overwritten = event.paired_read == none ? none : events_[event.paired_read].source;
    if (overwritten != none) join_clock(released, released_clock(overwritten), width);
    if (head == id) released[event.thread] = event.index + 1;
  }
  // Last, since a register cannot be loaded quickly from a store to one of its lanes.
  clock[event.thread] = dependencies[event.thread] = event.index + 1;
}

void Graph::enter(EventId id) {
  const Event& event = events_[id];
  threads_[event.thread].push_back(id);
  if (is_access(event) && locations_[event.location].first_access == none) {
    locations_[event.location].first_access = id;
  }
  if (event.kind == EventKind::Expiry) expiries_.push_back(id);
  const bool seq_cst = event.order == Order::SeqCst || event.success_order == Order::SeqCst ||
                       event.failure_order == Order::SeqCst;
  if (seq_cst && first_seq_cst_ == none) first_seq_cst_ = id;
}

EventId& Graph::readers_of(const Event& read) {
  return read.source == none ? locations_[read.location].first_reader : events_[read.source].first_reader;
}

void Graph::link_reader(EventId read) {
  EventId& first = readers_of(events_[read]);
  events_[read].next_reader = first;
  first = read;
}

void Graph::unlink_reader(EventId read) {
  EventId* link = &readers_of(events_[read]);
  while (*link != read) link = &events_[*link].next_reader;
  *link = events_[read].next_reader;
}

void Graph::attach(EventId read, EventId source) {
  Event& event = events_[read];
  event.source = source;
  link_reader(read);
  if (event.compares)
    event.order = value_read(event) == event.value ? event.success_order : event.failure_order;
  compute_clocks(read);
}

}  // namespace shmcheck::model
