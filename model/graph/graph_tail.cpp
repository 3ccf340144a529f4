// Taking the last events out of a graph and putting them back. The cost grows with their number alone.
#include <algorithm>

#include "shmcheck/model/graph/clock_lanes.hpp"
#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

EventId Graph::closed_size(EventId size) const {
  for (EventId id = this->size(); id-- > size;) {
    for (EventId read = events_[id].first_reader; read != none; read = events_[read].next_reader)
      size = std::min(size, read);
  }
  return size;
}

template <class Predicate>
void Graph::copy_tail_if(EventId first, EventId end, Predicate is_kept, Tail& tail) {
  LocationId old_locations = location_count_;
  while (old_locations > 0 && locations_[old_locations - 1].first_access >= first) --old_locations;
  new_location_ids_.assign(location_count_ - old_locations, none);
  if (new_event_ids_.size() < end) new_event_ids_.resize(end);
  EventId next = first;
  for (EventId id = first; id < end; ++id) new_event_ids_[id] = is_kept(id) ? next++ : none;
  const auto renumber = [&](EventId& id) {
    if (id >= first && id != none) id = new_event_ids_[id];
  };

  tail.first = first;
  tail.width = width_;
  tail.events.clear();
  tail.initial_values.clear();
  if (tail.clocks.size() < (next - first) * row_size_) tail.clocks.resize((next - first) * row_size_);
  for (EventId id = first; id < end; ++id) {
    if (new_event_ids_[id] == none) continue;
    copy_clock(&tail.clocks[(new_event_ids_[id] - first) * row_size_], own_clock(id), row_size_);
    Event& event = tail.events.emplace_back(events_[id]);
    event.first_reader = none;
    renumber(event.source);
    renumber(event.paired_read);
    renumber(event.release_fence);
    if (event.position != 0) {
      const auto is_there = [&](EventId other) {
        return other < first || (other < id && new_event_ids_[other] != none);
      };
      event.position = 1 + static_cast<Position>(std::ranges::count_if(
                               writes_to(event.location).subspan(event.position), is_there));
    }
    if (event.location < old_locations || event.location == none) continue;
    LocationId& location = new_location_ids_[event.location - old_locations];
    if (location == none) {
      location = old_locations + static_cast<LocationId>(tail.initial_values.size());
      tail.initial_values.push_back(initial_value(event.location));
    }
    event.location = location;
  }
}

void Graph::copy_tail(EventId first, EventId end, Tail& tail) {
  copy_tail_if(
      first, end, [](EventId /*id*/) { return true; }, tail);
}

void Graph::set_tail(const Tail& tail) {
  truncate(tail.first);
  if (tail.width > width_) widen(tail.width);
  size_ += static_cast<std::uint32_t>(tail.events.size());
  if (size_ > room_) make_room(size_);
  std::ranges::copy(tail.events, events_.begin() + tail.first);
  const std::size_t clocks = tail.events.size() * clocks_per_event;
  if (tail.width == width_) {
    std::copy_n(tail.clocks.data(), clocks * width_, clocks_.data() + row(tail.first));
  } else {
    for (std::size_t clock = 0; clock < clocks; ++clock) {
      std::uint32_t* into = own_clock(tail.first) + clock * width_;
      std::fill(std::copy_n(&tail.clocks[clock * tail.width], tail.width, into), into + width_, 0);
    }
  }
  for (const Value initial : tail.initial_values) add_location(initial);
  for (EventId id = tail.first; id < size(); ++id) {
    Event& event = events_[id];
    enter(event, id);
    if (is_read(event)) link_reader(event, id);
    if (event.position != 0) insert_write(id, last_position(event.location) - (event.position - 1));
  }
}

void Graph::revisit(EventId read, EventId first) {
  const EventId write = size() - 1;
  unplace(write);
  read_from_write(read, write);
  copy_tail_if(
      first, size(), [&](EventId id) { return id <= read || depends_on(write, events_[id]); }, kept_);
  set_tail(kept_);
}

void Graph::keep_past_of(EventId last, EventId first) {
  copy_tail_if(
      first, size(), [&](EventId id) { return id < frozen_bound_ || depends_on(last, events_[id]); }, kept_);
  set_tail(kept_);
}

}  // namespace shmcheck::model
