// Keeps the graph of a long execution small.
//
// In a frozen graph every write has reached every thread. So no later event can read a write that has been
// overwritten, and no edge leads from a later event back to a frozen one, to close a cycle. All that later
// events take from the frozen ones is the latest values, and vector clocks.
#include "shmcheck/model/graph/clock_lanes.hpp"
#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

/// Appends a copy of the event to `kept_`, and returns the copy of its clocks.
std::uint32_t* Graph::keep(EventId event, Survivors& survivors) {
  survivors.events.push_back(event);
  kept_.events.push_back(events_[event]);
  kept_.clocks.insert(kept_.clocks.end(), own_clock(event), own_clock(event) + row_size_);
  return &kept_.clocks[kept_.clocks.size() - row_size_];
}

// The clock that a `Past` releases is what an acquire fence after it would acquire.
void Graph::keep_past(ThreadId thread, Survivors& survivors) {
  const Event& last = events_[threads_[thread].ids.back()];
  EventId release_fence = none;
  if (last.release_fence != none) {
    release_fence = static_cast<EventId>(kept_.events.size());
    keep(last.release_fence, survivors);
  }
  std::uint32_t* unfenced = keep(threads_[thread].ids.back(), survivors) + 2 * width_;
  copy_clock(unfenced, own_clock(none), width_);
  join_unfenced(unfenced, threads_[thread].ids);
  kept_.events.back() = {.thread = thread,
                         .index = last.index,
                         .release_fence = release_fence,
                         .slept_ms = last.slept_ms,
                         .kind = EventKind::Past};
  threads_[thread].first_index = last.index;
  threads_[thread].ids.assign(1, static_cast<EventId>(kept_.events.size() - 1));
}

// It becomes a plain store to the whole word, which releases all that the writes of its bytes did.
void Graph::keep_latest_write(LocationId location, Survivors& survivors) {
  Location& kept = locations_[location];
  kept.first_reader = none;
  kept.first_access = 0;
  if (kept.writes.empty()) return;
  kept.initial = value_at(location, last_position(location) - 1);
  join_released(keep(kept.writes.back(), survivors) + 2 * width_, {.source = kept.writes.back()});
  Event& write = kept_.events.back();
  write.location = static_cast<LocationId>(survivors.locations.size());
  write.position = 1;
  write.paired_read = write.first_reader = none;
  write.untouched = 0;
  if (write.release_fence != none)
    write.release_fence = kept_.events[threads_[write.thread].ids[0]].release_fence;
  kept.writes.assign(1, static_cast<EventId>(kept_.events.size() - 1));
}

void Graph::forget(const std::function<bool(LocationId)>& is_in_use, Survivors& survivors) {
  survivors.events.clear();
  survivors.locations.clear();
  kept_.events.clear();
  kept_.clocks.clear();
  for (ThreadId thread = 0; thread < width_; ++thread) {
    if (!threads_[thread].ids.empty()) keep_past(thread, survivors);
  }
  for (LocationId location = 0; location < location_count_; ++location) {
    if (!is_in_use(location)) continue;
    keep_latest_write(location, survivors);
    std::swap(locations_[survivors.locations.size()], locations_[location]);
    survivors.locations.push_back(location);
  }

  location_count_ = static_cast<std::uint32_t>(survivors.locations.size());
  frozen_bound_ = size_ = static_cast<std::uint32_t>(kept_.events.size());
  if (size_ > room_) make_room(size_);
  std::ranges::copy(kept_.events, events_.begin());
  std::ranges::copy(kept_.clocks, own_clock(0));
  freezes_.assign(1, size_ - 1);
  first_seq_cst_ = none;
}

}  // namespace shmcheck::model
