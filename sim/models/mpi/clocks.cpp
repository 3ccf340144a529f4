#include "shmcheck/sim/models/mpi/clocks.hpp"

#include "shmcheck/sim/models/mpi/monitor.hpp"

namespace shmcheck::sim::mpi {
namespace {

struct Observer {
  Clock clock{pool()};
  /// The clocks of writes that relaxed kernel reads have read from. An acquire fence joins them to `clock`.
  Clock unfenced{pool()};
  std::uint32_t events_seen = 0;
  std::uint32_t accesses_seen = 0;
  /// The clock that each of the thread's writes published, by event index.
  Map<std::uint32_t, Moment> writes;
  /// Used only in a process's first thread, for the whole process.
  Clock last_import{pool()};
};
ExecutionLocal<Vector<Observer*>> observers;

[[gnu::noinline]] Observer& add_observer(ThreadId thread) {
  Vector<Observer*>& all = observers.get();
  all.resize(std::max<std::size_t>(all.size(), thread + 1));
  all[thread] = &make<Observer>();
  all[thread]->clock.tick(thread);
  return *all[thread];
}

Observer& observer_of(ThreadId thread) {
  const Vector<Observer*>& all = observers.get();
  return thread < all.size() && all[thread] != nullptr ? *all[thread] : add_observer(thread);
}

Moment publish_of(ThreadId thread) {
  Clock& clock = observer_of(thread).clock;
  Moment moment = share<Clock>(clock);
  clock.tick(thread);
  return moment;
}

// Even a relaxed read of the program joins clocks: the data-race check already judges its memory order.
void see_read(Observer& reader, const model::Event& read, const model::Event& write) {
  if (const Moment* moment = lookup(observer_of(write.thread).writes, write.index))
    (read.kernel && !acquires(read.order) ? reader.unfenced : reader.clock).join(**moment);
}

}  // namespace

Clock& own_clock() { return observer_of(this_thread()).clock; }
Stamp now() { return own_clock().now(this_thread()); }
Moment publish() { return publish_of(this_thread()); }

// A read needs its writer's clock, so the writer catches up first. Such chains can be long: no recursion.
static void catch_up(ThreadId first, std::uint32_t events) {
  if (observer_of(first).events_seen >= events) return;
  const model::Graph& graph = execution_graph();
  Vector<std::pair<ThreadId, std::uint32_t>> goals{{first, events}};
  while (!goals.empty()) {
    const auto [thread, goal] = goals.back();
    Observer& observer = observer_of(thread);
    // A long run may have forgotten the events from before the first MPI call.
    observer.events_seen = std::max(observer.events_seen, graph.first_index(thread));
    if (observer.events_seen >= goal) {
      goals.pop_back();
      continue;
    }
    const model::Event& event = graph[graph.event_at(thread, observer.events_seen)];
    if (is_read(event) && event.source != none) {
      const model::Event& write = graph[event.source];
      // A writer inside an MPI call must not catch up: its events since it entered are the library's.
      if (observer_of(write.thread).events_seen <= write.index && !is_in_library(write.thread)) {
        goals.emplace_back(write.thread, write.index + 1);
        continue;
      }
      see_read(observer, event, write);
    }
    if (is_write(event)) observer.writes.emplace(event.index, publish_of(thread));
    if (event.kind == model::EventKind::Fence && acquires(event.order))
      observer.clock.join(observer.unfenced);
    if (is_access(event) && !event.clock) ++observer.accesses_seen;
    ++observer.events_seen;
  }
}

void catch_up(std::uint32_t events) { catch_up(this_thread(), events); }

void catch_up_all() {
  const model::Graph& graph = execution_graph();
  for (ThreadId thread = 0; observers.is_made() && thread < graph.thread_bound(); ++thread) {
    if (!graph.events_of(thread).empty() && !is_in_library(thread))
      catch_up(thread, graph[graph.events_of(thread).back()].index + 1);
  }
}

void skip_library_events() { observer_of(this_thread()).events_seen = own_event_count(); }

std::uint32_t own_access_count() { return observer_of(this_thread()).accesses_seen; }

void export_stores() {
  if (!job().strict_rma) return;
  for (const ThreadId thread : process_threads()) own_clock().make_public(thread);
  own_clock().tick(this_thread());
}

void import_updates() {
  if (job().strict_rma) observer_of(this_process()).last_import = own_clock();
}

const Clock* last_import() { return job().strict_rma ? &observer_of(this_process()).last_import : nullptr; }

}  // namespace shmcheck::sim::mpi
