// The attributes of windows, and their keys.
#include <algorithm>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

struct Keyval {
  MPI_Win_delete_attr_function* on_delete;
  void* state;
  /// Windows may still have its attribute.
  bool is_freed = false;
};

constinit Table<Keyval> keyvals(9, 0, MPI_ERR_KEYVAL, "there is no such attribute key");

std::vector<Attribute>::iterator find_attribute(WindowObject& object, int keyval) {
  return std::find_if(object.attributes.begin(), object.attributes.end(),
                      [keyval](const Attribute& each) { return each.keyval == keyval; });
}

void delete_attribute(MPI_Win win, int keyval) {
  WindowObject& object = windows[win];
  const Keyval key = keyvals[keyval];
  const auto attribute = find_attribute(object, keyval);
  if (attribute == object.attributes.end()) return;
  const int code =
      key.on_delete != nullptr ? key.on_delete(win, keyval, attribute->value, key.state) : MPI_SUCCESS;
  require(code == MPI_SUCCESS, code, "an attribute's delete function has failed");
  // The function may have changed the attributes.
  std::erase_if(object.attributes, [keyval](const Attribute& each) { return each.keyval == keyval; });
}

std::optional<void*> attribute_of(WindowObject& object, int keyval) {
  switch (keyval) {
    case MPI_WIN_BASE: return object.window->memory(object.window->team().self()).data();
    case MPI_WIN_SIZE: return &object.bytes;
    case MPI_WIN_DISP_UNIT: return &object.unit_bytes;
    case MPI_WIN_CREATE_FLAVOR: return &object.flavour;
    case MPI_WIN_MODEL: return &object.model;
    default: keyvals[keyval];
  }
  const auto attribute = find_attribute(object, keyval);
  return attribute == object.attributes.end() ? std::nullopt : std::optional(attribute->value);
}

}  // namespace

void delete_attributes(MPI_Win win) {
  while (!windows[win].attributes.empty()) delete_attribute(win, windows[win].attributes.back().keyval);
}

SHMCHECK_MPI_CALL(Win_create_keyval)
int PMPI_Win_create_keyval(MPI_Win_copy_attr_function* /*on_copy*/, MPI_Win_delete_attr_function* on_delete,
                           int* keyval, void* state) {
  return call(__func__, [&] {
    int& handle = pointee(keyval);
    handle = keyvals.add({on_delete, state});
  });
}

SHMCHECK_MPI_CALL(Win_free_keyval)
int PMPI_Win_free_keyval(int* keyval) {
  return call(__func__, [&] {
    require(!std::exchange(keyvals[pointee(keyval)].is_freed, true), MPI_ERR_KEYVAL,
            "the key has been freed");
    *keyval = MPI_KEYVAL_INVALID;
  });
}

SHMCHECK_MPI_CALL(Win_set_attr)
int PMPI_Win_set_attr(MPI_Win win, int keyval, void* value) {
  return call(__func__, win, [&] {
    require(!keyvals[keyval].is_freed, MPI_ERR_KEYVAL, "the key has been freed");
    delete_attribute(win, keyval);
    windows[win].attributes.push_back({keyval, value});
  });
}

SHMCHECK_MPI_CALL(Win_get_attr)
int PMPI_Win_get_attr(MPI_Win win, int keyval, void* value, int* flag) {
  return call(__func__, win, [&] {
    void*& result = pointee(static_cast<void**>(value));
    const std::optional<void*> found = attribute_of(windows[win], keyval);
    pointee(flag) = found.has_value();
    if (found) result = *found;
  });
}

SHMCHECK_MPI_CALL(Win_delete_attr)
int PMPI_Win_delete_attr(MPI_Win win, int keyval) {
  return call(__func__, win, [&] { delete_attribute(win, keyval); });
}

}  // namespace shmcheck::mpi
