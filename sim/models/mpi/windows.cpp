// A window's life: creation, hints, attached memory and the end. Creation orders only each member's past
// before the operations on its memory; freeing is a barrier.
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/mpi/accesses.hpp"
#include "shmcheck/sim/models/mpi/lifetimes.hpp"
#include "shmcheck/sim/models/mpi/rounds.hpp"
#include "shmcheck/sim/models/mpi/synchronisation.hpp"

namespace shmcheck::sim::mpi {
namespace {

/// Null if the call is refused.
Part* begin_window(int flavour, MPI_Aint size, MPI_Aint unit, MPI_Comm communicator) {
  describe_call("({} bytes)", size);
  Team* team = find_team(communicator);
  if (team != nullptr && team->is_inter()) refuse("has an intercommunicator");
  if (size < 0) refuse(text("has the negative size {}", size));
  if (unit <= 0) refuse(text("has the displacement unit {}, which is not positive", unit));
  if (!call().misuse.empty()) return nullptr;
  export_stores();
  Round& round = enter_round(*team);
  if (round.window == nullptr) {
    round.window = &make<Window>(Team{team->ranks}, flavour);
    for (std::uint32_t member = 0; member < team->size(); ++member) round.window->parts.emplace_back(member);
    world().windows.push_back(round.window);
  }
  Part& part = round.window->own_part();
  part.unit = unit;
  part.created = round.entries[team->self()].moment;
  part.areas.clear();
  if (flavour != MPI_WIN_FLAVOR_DYNAMIC) part.areas.push_back({{0, static_cast<std::uint64_t>(size)}});
  return &part;
}

void take_hints(Part& part, MPI_Info info) {
  if (info == MPI_INFO_NULL) return;
  const auto take = [&](bool& allows, const char* key, const char* denial, const char* permission) {
    if (ask(&Queries::has_hint, info, key, allows ? denial : permission) != 0) allows = !allows;
  };
  take(part.allows_locks, "no_locks", "true", "false");
  take(part.keeps_order, "accumulate_ordering", "none", "rar,raw,war,waw");
}

void reach(Window& window, Part& part, const Area& area, std::uint64_t address) {
  watch_memory(address);
  own_rank().reaches.push_back({area.identities(), &window, &part == &window.own_part() ? &part : nullptr});
}

Window& finish_window(MPI_Info info, MPI_Win handle) {
  Window& window = *leave_round().window;
  if (!job().strict_rma) assume("Loads and stores in an MPI window need no MPI_Win_sync; see --strict-rma.");
  watch_process();
  own_rank().windows[handle] = &window;
  window.own_part().creation = call().step;
  take_hints(window.own_part(), info);
  return window;
}

void before_create(void* base, MPI_Aint size, MPI_Aint unit, MPI_Info, MPI_Comm communicator) {
  if (base == nullptr && size > 0) return refuse("has a null base, but a size");
  check_window_memory(base, size);
  if (Part* part = begin_window(MPI_WIN_FLAVOR_CREATE, size, unit, communicator))
    part->areas[0].identity = byte_identity(base);
}

void after_create(void* base, MPI_Aint, MPI_Aint, MPI_Info info, MPI_Comm, const MPI_Win* handle) {
  Window& window = finish_window(info, *handle);
  Part& part = window.own_part();
  if (part.areas[0].offsets.end == 0) return;
  part.base = layout::address(base);
  part.calls_at_creation = own_rank().calls;
  reach(window, part, part.areas[0], part.base);
}

template <int Flavour>
void before_allocate(MPI_Aint size, MPI_Aint unit, MPI_Info, MPI_Comm communicator) {
  begin_window(Flavour, size, unit, communicator);
}

// A member can be a target before its own call returns, so each caller looks up every member's memory.
void after_allocate(MPI_Aint, MPI_Aint, MPI_Info info, MPI_Comm, void*, const MPI_Win* handle) {
  Window& window = finish_window(info, *handle);
  for (std::uint32_t member = 0; member < window.team.size(); ++member) {
    Area& area = window.parts[member].areas[0];
    if (area.offsets.end == 0) continue;
    const std::uint64_t address = ask(&Queries::window_memory, *handle, member);
    if (address == 0) unsupported("an allocated window whose parts are not all in shared memory");
    area.identity = byte_identity(layout::pointer(address));
    reach(window, window.parts[member], area, address);
  }
}

void before_create_dynamic(MPI_Info, MPI_Comm communicator) {
  begin_window(MPI_WIN_FLAVOR_DYNAMIC, 0, 1, communicator);
}

void after_create_dynamic(MPI_Info info, MPI_Comm, const MPI_Win* handle) { finish_window(info, *handle); }

void before_any(MPI_Win handle) { find_window(handle); }

void after_set_info(MPI_Win, MPI_Info info) { take_hints(call().window->own_part(), info); }

void after_attach(MPI_Win, void* base, MPI_Aint size) {
  describe_call("({} bytes)", size);
  check_window_memory(base, size);
  Window& window = *call().window;
  Part& part = window.own_part();
  export_stores();
  const std::uint64_t address = layout::address(base);
  part.areas.push_back({{address, address + size}, byte_identity(base), now(), call().step});
  reach(window, part, part.areas.back(), address);
}

void before_detach(MPI_Win handle, const void* base) {
  describe_call("()");
  if (find_window(handle) == nullptr) return;
  import_updates();
  for (const Area& area : call().window->own_part().areas) {
    if (area.offsets.begin == layout::address(base) && call().window->flavour == MPI_WIN_FLAVOR_DYNAMIC)
      give_up_memory(area.identities());
  }
}

void after_detach(MPI_Win, const void* base) {
  Vector<Area>& areas = call().window->own_part().areas;
  const auto area =
      std::ranges::find(areas, layout::address(base), [](const Area& each) { return each.offsets.begin; });
  if (area == areas.end()) return;
  std::erase_if(own_rank().reaches, [&](const Rank::Reach& each) {
    return each.window == call().window && each.bytes == area->identities();
  });
  areas.erase(area);
}

void before_free(const MPI_Win* handle) {
  describe_call("()");
  keep_handle(handle);
  Window* window = find_window(call().handles[0]);
  if (window != nullptr && check_closing(*window)) enter_round(window->team);
}

void after_free() {
  learn_from_all(leave_round());
  import_updates();
  Rank& rank = own_rank();
  rank.windows.erase(call().handles[0]);
  std::erase_if(rank.reaches, [](const Rank::Reach& each) { return each.window == call().window; });
}

}  // namespace

void add_window_calls(Handlers& handlers) {
  handlers.add<before_create, after_create>(Role::Settles, {"MPI_Win_create"});
  handlers.add<before_allocate<MPI_WIN_FLAVOR_ALLOCATE>, after_allocate>(Role::Settles, {"MPI_Win_allocate"});
  handlers.add<before_allocate<MPI_WIN_FLAVOR_SHARED>, after_allocate>(Role::Settles,
                                                                       {"MPI_Win_allocate_shared"});
  handlers.add<before_create_dynamic, after_create_dynamic>(Role::Settles, {"MPI_Win_create_dynamic"});
  handlers.add<before_any, after_set_info>(Role::Settles, {"MPI_Win_set_info"});
  handlers.add<before_any, after_attach>(Role::Settles, {"MPI_Win_attach"});
  handlers.add<before_detach, after_detach>(Role::Settles, {"MPI_Win_detach"});
  handlers.add<before_free, after_free>(Role::Settles, {"MPI_Win_free"});
}

}  // namespace shmcheck::sim::mpi
