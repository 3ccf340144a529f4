#include "shmcheck/model/graph.hpp"

#include <algorithm>
#include <cstring>

namespace shmcheck::model {

void Graph::clear() {
  forget_structure();
  events_.clear();
  location_count_ = 0;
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

EventId Graph::add(const Event& event) {
  const EventId id = size();
  if (event.thread >= width_) widen(event.thread + 1);
  make_room(id + 1);
  Event& added = events_.emplace_back(event);
  const std::vector<EventId>& thread = threads_[event.thread];
  added.index = static_cast<std::uint32_t>(thread.size());
  if (event.kind == EventKind::Fence && releases(event.order)) {
    added.release_fence = id;
  } else if (!thread.empty()) {
    added.release_fence = events_[thread.back()].release_fence;
  }
  enter(id);
  if (is_read(event)) {
    attach(id, event.awaited ? event.source : write_at(event.location, last_position(event.location)));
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
  const LocationId location = events_[write].location;
  std::vector<EventId>& writes = locations_[location].writes;
  writes.insert(writes.begin() + position, write);
  renumber(location, position);
}

void Graph::unplace(EventId write) {
  Event& event = events_[write];
  if (event.position == 0) return;
  std::vector<EventId>& writes = locations_[event.location].writes;
  writes.erase(writes.begin() + (event.position - 1));
  renumber(event.location, event.position - 1);
  event.position = 0;
}

void Graph::decide(EventId id, std::uint32_t pick) {
  Event& event = events_[id];
  if (is_write(event)) {
    unplace(id);
    place_after(id, last_position(event.location) - pick);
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
    if (is_read(event)) unlink_reader(id);
    if (is_write(event)) unplace(id);
    if (is_access(event) && locations_[event.location].first_access == id) --location_count_;
    if (event.kind == EventKind::Expiry) expiries_.pop_back();
    if (first_seq_cst_ == id) first_seq_cst_ = none;
    threads_[event.thread].pop_back();
    events_.pop_back();
  }
}

EventId Graph::assign_revisited(const Graph& other, const Cut& kept, EventId read) {
  clear();
  width_ = other.width_;
  if (threads_.size() < width_) threads_.resize(width_);
  make_room(other.size());
  new_event_ids_.resize(other.size());
  new_location_ids_.assign(other.location_count_, none);
  for (EventId old_id = 0; old_id < other.size(); ++old_id) {
    const Event& old_event = other[old_id];
    if (old_event.index >= kept[old_event.thread]) continue;
    new_event_ids_[old_id] = size();
    std::copy_n(&other.clocks_[row(old_id)], 2 * width_, own_clock(size()));
    Event& event = events_.emplace_back(old_event);
    if (!is_access(event)) continue;
    LocationId& location = new_location_ids_[event.location];
    if (location == none) location = add_location(other.initial_value(event.location));
    event.location = location;
  }

  const EventId new_read = new_event_ids_[read];
  const EventId write = size() - 1;
  events_[new_read].source = none;
  events_[write].position = 0;
  for (Event& event : events_) {
    for (EventId* reference : {&event.source, &event.paired_read, &event.release_fence}) {
      if (*reference != none) *reference = new_event_ids_[*reference];
    }
  }
  rebuild_structure();
  unlink_reader(new_read);
  attach(new_read, write);
  return new_read;
}

namespace {

template <class T>
void put(std::vector<std::byte>& bytes, const T* items, std::size_t count) {
  const auto* first = reinterpret_cast<const std::byte*>(items);
  bytes.insert(bytes.end(), first, first + count * sizeof(T));
}

template <class T>
void take(std::span<const std::byte>& bytes, T* items, std::size_t count) {
  std::memcpy(items, bytes.data(), count * sizeof(T));
  bytes = bytes.subspan(count * sizeof(T));
}

struct Dimensions {
  std::uint32_t events;
  std::uint32_t width;
  std::uint32_t locations;
};

}  // namespace

void Graph::serialise(std::vector<std::byte>& bytes) const {
  const Dimensions dimensions{size(), width_, location_count_};
  put(bytes, &dimensions, 1);
  put(bytes, events_.data(), size());
  put(bytes, clocks_.data(), row(size()));
  for (LocationId location = 0; location < location_count_; ++location) {
    put(bytes, &locations_[location].initial, 1);
  }
}

void Graph::deserialise(std::span<const std::byte> bytes) {
  clear();
  Dimensions dimensions{};
  take(bytes, &dimensions, 1);
  width_ = dimensions.width;
  if (threads_.size() < width_) threads_.resize(width_);
  make_room(dimensions.events);
  events_.resize(dimensions.events);
  take(bytes, events_.data(), size());
  take(bytes, clocks_.data(), row(size()));
  for (LocationId location = 0; location < dimensions.locations; ++location) {
    Value initial = 0;
    take(bytes, &initial, 1);
    add_location(initial);
  }
  rebuild_structure();
}

void Graph::widen(std::uint32_t width) {
  // Whole vector registers make joining clocks cheap, and doubling makes widening rare.
  constexpr std::uint32_t lanes = 4;
  const std::uint32_t new_width = std::max((width + lanes - 1) / lanes * lanes, width_ + width_ / 8 * lanes);
  std::vector<std::uint32_t> clocks(std::size_t{size()} * 2 * new_width);
  for (std::size_t clock = 0; clock < std::size_t{size()} * 2; ++clock) {
    std::copy_n(&clocks_[clock * width_], width_, &clocks[clock * new_width]);
  }
  clocks_ = std::move(clocks);
  width_ = new_width;
  if (threads_.size() < width_) threads_.resize(width_);
}

void Graph::make_room(std::uint32_t events) {
  if (clocks_.size() < row(events)) clocks_.resize(row(events + events / 2));
}

void Graph::join(std::uint32_t* __restrict into, const std::uint32_t* __restrict from) const {
  const std::uint32_t width = width_;
  for (std::uint32_t thread = 0; thread < width; ++thread)
    into[thread] = std::max(into[thread], from[thread]);
}

// Synchronises-with as in RC11 (Lahav et al., PLDI 2017), with the release sequences of C++20:
// only read-modify-writes continue one.
void Graph::compute_clocks(EventId id) {
  const Event& event = events_[id];
  const std::vector<EventId>& thread = threads_[event.thread];
  std::uint32_t* clock = own_clock(id);
  if (event.index == 0) {
    std::fill_n(clock, width_, 0);
  } else {
    std::copy_n(own_clock(thread[event.index - 1]), width_, clock);
  }
  clock[event.thread] = event.index + 1;

  if (is_read(event)) {
    if (acquires(event.order) && event.source != none) join(clock, released_clock(event.source));
  } else if (is_write(event)) {
    const EventId head = releases(event.order) ? id : event.release_fence;
    if (head == none) {
      std::fill_n(released_clock(id), width_, 0);
    } else {
      std::copy_n(own_clock(head), width_, released_clock(id));
    }
    const EventId overwritten = event.paired_read == none ? none : events_[event.paired_read].source;
    if (overwritten != none) join(released_clock(id), released_clock(overwritten));
  } else if (event.kind == EventKind::Fence && acquires(event.order)) {
    for (std::uint32_t index = event.index; index-- > 0;) {
      const Event& earlier = events_[thread[index]];
      if (earlier.kind == EventKind::Fence && acquires(earlier.order)) break;
      if (is_read(earlier) && earlier.source != none) join(clock, released_clock(earlier.source));
    }
  }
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

void Graph::renumber(LocationId location, std::size_t from) {
  const std::vector<EventId>& writes = locations_[location].writes;
  for (std::size_t index = from; index < writes.size(); ++index) {
    events_[writes[index]].position = static_cast<Position>(index + 1);
  }
}

void Graph::forget_structure() {
  for (std::vector<EventId>& thread : threads_) thread.clear();
  expiries_.clear();
  first_seq_cst_ = none;
}

// Derives every list from the events. Positions need only be in the right order.
void Graph::rebuild_structure() {
  for (Event& event : events_) event.first_reader = none;
  for (EventId id = 0; id < size(); ++id) {
    enter(id);
    const Event& event = events_[id];
    if (is_read(event)) link_reader(id);
    if (!is_write(event) || event.position == 0) continue;
    std::vector<EventId>& writes = locations_[event.location].writes;
    auto place = writes.end();
    while (place != writes.begin() && events_[*(place - 1)].position > event.position) --place;
    writes.insert(place, id);
  }
  for (LocationId location = 0; location < location_count_; ++location) renumber(location, 0);
}

}  // namespace shmcheck::model
