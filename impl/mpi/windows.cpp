// Making and freeing windows, and what is attached to them: memory and hints.
#include <algorithm>
#include <climits>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {

constinit Table<WindowObject> windows(8, 0, MPI_ERR_WIN, "the handle is that of no window");

namespace {

/// The hints of the standard, with their defaults. None changes how the library works.
Info default_hints() {
  return {{"no_locks", "false"},
          {"accumulate_ordering", "rar,raw,war,waw"},
          {"accumulate_ops", "same_op_no_op"},
          {"mpi_accumulate_granularity", "0"},
          {"same_size", "false"},
          {"same_disp_unit", "false"},
          {"alloc_shared_noncontig", "false"}};
}

void update_hints(WindowObject& object, MPI_Info info) {
  const Info given = hints_of(info);
  if (!given.empty() && object.hints.empty()) object.hints = default_hints();
  for (auto& [key, value] : object.hints) {
    for (const auto& entry : given) {
      if (entry.first == key) value = entry.second;
    }
  }
}

int as_int(MPI_Aint unit) { return unit > INT_MAX ? MPI_UNDEFINED : static_cast<int>(unit); }

/// Programs expect a part without bytes to be null, unless it has a place between its neighbours.
void* address_of(const WindowObject& object, int rank) {
  const std::span<std::byte> memory = object.window->memory(rank);
  const auto is_apart = [](const auto& hint) {
    return hint.first == "alloc_shared_noncontig" && hint.second == "true";
  };
  return memory.empty() && std::ranges::any_of(object.hints, is_apart) ? nullptr : memory.data();
}

/// `base` is the memory of a created window, and otherwise where its address goes.
int create_window(const char* name, WindowKind kind, void* base, MPI_Aint size, MPI_Aint unit, MPI_Info info,
                  MPI_Comm comm, MPI_Win* win) {
  return call(name, comm, [&] {
    Team& team = intracommunicator(comm).team;
    MPI_Win& result = pointee(win);
    const bool allocates = kind == WindowKind::Allocated || kind == WindowKind::Shared;
    if (allocates) pointee(static_cast<void**>(base));
    require(size >= 0, MPI_ERR_SIZE, "the size is negative");
    require(unit > 0, MPI_ERR_DISP, "the displacement unit is not positive");
    static_assert(MPI_WIN_FLAVOR_SHARED - MPI_WIN_FLAVOR_CREATE == static_cast<int>(WindowKind::Shared));
    WindowObject object{
        .bytes = size, .unit_bytes = as_int(unit), .flavour = MPI_WIN_FLAVOR_CREATE + static_cast<int>(kind)};
    update_hints(object, info);
    MPI_Win handle = windows.add(std::move(object));
    Result<std::unique_ptr<Window>> window =
        Window::create(team, {kind, allocates ? nullptr : base, size, unit});
    if (!window) {
      windows.remove(handle);
      fail_in_window(window.error());
    }
    windows[handle].window = std::move(*window);
    if (allocates) *static_cast<void**>(base) = address_of(windows[handle], team.self());
    result = handle;
  });
}

void query_shared(MPI_Win win, int rank, MPI_Aint& size, MPI_Aint& unit, void* base) {
  const Window& window = *windows[win].window;
  void*& address = pointee(static_cast<void**>(base));
  require(window.kind() != WindowKind::Dynamic, MPI_ERR_RMA_FLAVOR, "the window is dynamic");
  if (rank == MPI_PROC_NULL) {
    rank = 0;
    while (rank + 1 < window.team().size() && window.memory(rank).empty()) ++rank;
  }
  require(rank >= 0 && rank < window.team().size(), MPI_ERR_RANK, "the window has no such rank");
  size = std::ssize(window.memory(rank));
  address = address_of(windows[win], rank);
  unit = window.unit_bytes(rank);
}

}  // namespace

SHMCHECK_MPI_CALL(Win_create)
int PMPI_Win_create(void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return create_window(__func__, WindowKind::Created, base, size, unit, info, comm, win);
}

SHMCHECK_MPI_CALL(Win_create_c)
int PMPI_Win_create_c(void* base, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return create_window(__func__, WindowKind::Created, base, size, unit, info, comm, win);
}

SHMCHECK_MPI_CALL(Win_allocate)
int PMPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
  return create_window(__func__, WindowKind::Allocated, base, size, unit, info, comm, win);
}

SHMCHECK_MPI_CALL(Win_allocate_c)
int PMPI_Win_allocate_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void* base,
                        MPI_Win* win) {
  return create_window(__func__, WindowKind::Allocated, base, size, unit, info, comm, win);
}

SHMCHECK_MPI_CALL(Win_allocate_shared)
int PMPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base,
                             MPI_Win* win) {
  return create_window(__func__, WindowKind::Shared, base, size, unit, info, comm, win);
}

SHMCHECK_MPI_CALL(Win_allocate_shared_c)
int PMPI_Win_allocate_shared_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void* base,
                               MPI_Win* win) {
  return create_window(__func__, WindowKind::Shared, base, size, unit, info, comm, win);
}

SHMCHECK_MPI_CALL(Win_create_dynamic)
int PMPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
  return create_window(__func__, WindowKind::Dynamic, nullptr, 0, 1, info, comm, win);
}

SHMCHECK_MPI_CALL(Win_shared_query)
int PMPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint* size, int* unit, void* base) {
  return call(__func__, win, [&] {
    int& narrow = pointee(unit);
    MPI_Aint wide = 0;
    query_shared(win, rank, pointee(size), wide, base);
    narrow = as_int(wide);
  });
}

SHMCHECK_MPI_CALL(Win_shared_query_c)
int PMPI_Win_shared_query_c(MPI_Win win, int rank, MPI_Aint* size, MPI_Aint* unit, void* base) {
  return call(__func__, win, [&] { query_shared(win, rank, pointee(size), pointee(unit), base); });
}

SHMCHECK_MPI_CALL(Win_attach)
int PMPI_Win_attach(MPI_Win win, void* base, MPI_Aint size) {
  return call(__func__, win, [&] {
    require(size >= 0, MPI_ERR_SIZE, "the size is negative");
    check_window(
        windows[win].window->attach({static_cast<std::byte*>(base), static_cast<std::size_t>(size)}));
  });
}

SHMCHECK_MPI_CALL(Win_detach)
int PMPI_Win_detach(MPI_Win win, const void* base) {
  return call(__func__, win, [&] { check_window(windows[win].window->detach(base)); });
}

SHMCHECK_MPI_CALL(Win_free)
int PMPI_Win_free(MPI_Win* win) {
  return call(__func__, win != nullptr ? *win : MPI_WIN_NULL, [&] {
    WindowObject& object = windows[pointee(win)];
    // A wrong call deletes nothing, and the delete functions may still use the window.
    if (!object.window->has_open_epoch()) delete_attributes(*win);
    check_window(Window::free(object.window));
    windows.remove(*win);
  });
}

SHMCHECK_MPI_CALL(Win_get_group)
int PMPI_Win_get_group(MPI_Win win, MPI_Group* group) {
  return call(__func__, win, [&] {
    MPI_Group& handle = pointee(group);
    handle = make_group(windows[win].window->team().ranks());
  });
}

SHMCHECK_MPI_CALL(Win_set_info)
int PMPI_Win_set_info(MPI_Win win, MPI_Info info) {
  return call(__func__, win, [&] { update_hints(windows[win], info); });
}

SHMCHECK_MPI_CALL(Win_get_info)
int PMPI_Win_get_info(MPI_Win win, MPI_Info* info) {
  return call(__func__, win, [&] {
    MPI_Info& handle = pointee(info);
    const Info& hints = windows[win].hints;
    handle = make_info(hints.empty() ? default_hints() : hints);
  });
}

}  // namespace shmcheck::mpi
