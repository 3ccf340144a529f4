// What a program can attach to a communicator, a window or a datatype: a name, and attributes under keys.
#include <algorithm>
#include <array>
#include <climits>
#include <map>

#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

enum class Holder : std::uint8_t { Comm, Win, Type };

struct Keyval {
  Holder holder;
  // All handles are `int`, so the functions of all holders have these types.
  MPI_Comm_copy_attr_function* on_copy;
  MPI_Comm_delete_attr_function* on_delete;
  void* state;
  /// Objects may still have its attribute.
  bool is_freed = false;
};

constinit Table<Keyval> keyvals(9, 0, MPI_ERR_KEYVAL, "there is no such attribute key");

struct Attribute {
  int keyval;
  void* value;
};

struct Labels {
  std::optional<std::string> name;
  std::vector<Attribute> attributes;
};

/// By handle. Like a `Table`, it is made on first use and never destroyed.
constinit std::map<int, Labels>* all_labels = nullptr;

Labels* find_labels(int handle) {
  if (all_labels == nullptr) return nullptr;
  const auto found = all_labels->find(handle);
  return found == all_labels->end() ? nullptr : &found->second;
}

Labels& labels_of(int handle) {
  if (all_labels == nullptr) all_labels = new std::map<int, Labels>;
  return (*all_labels)[handle];
}

void check_handle(Holder holder, int handle) {
  if (holder == Holder::Comm) communicators[handle];
  if (holder == Holder::Win) windows[handle];
  if (holder == Holder::Type) datatype_of(handle);
}

Keyval& key_of(Holder holder, int keyval) {
  require(keyvals[keyval].holder == holder, MPI_ERR_KEYVAL, "the key is for another kind of object");
  return keyvals[keyval];
}

std::optional<void*> own_attribute(int handle, int keyval) {
  if (const Labels* labels = find_labels(handle)) {
    for (const Attribute& attribute : labels->attributes) {
      if (attribute.keyval == keyval) return attribute.value;
    }
  }
  return std::nullopt;
}

void delete_attribute(int handle, int keyval) {
  const std::optional<void*> value = own_attribute(handle, keyval);
  if (!value) return;
  const Keyval key = keyvals[keyval];
  const int code = key.on_delete != nullptr ? key.on_delete(handle, keyval, *value, key.state) : MPI_SUCCESS;
  require(code == MPI_SUCCESS, code, "an attribute's delete function has failed");
  // The function may have changed the attributes.
  std::erase_if(labels_of(handle).attributes,
                [keyval](const Attribute& each) { return each.keyval == keyval; });
}

std::optional<void*> attribute_of(Holder holder, int handle, int keyval) {
  if (holder == Holder::Win) {
    WindowObject& object = windows[handle];
    switch (keyval) {
      case MPI_WIN_BASE: return object.window->memory(object.window->team().self()).data();
      case MPI_WIN_SIZE: return &object.bytes;
      case MPI_WIN_DISP_UNIT: return &object.unit_bytes;
      case MPI_WIN_CREATE_FLAVOR: return &object.flavour;
      case MPI_WIN_MODEL: return &object.model;
      default: break;
    }
  }
  if (holder == Holder::Comm && keyval >= MPI_TAG_UB && keyval <= MPI_APPNUM) {
    // In the order of their keys. `MPI_UNIVERSE_SIZE` and `MPI_APPNUM` need not be set.
    static constinit std::array values{INT_MAX, 1, MPI_PROC_NULL, MPI_ANY_SOURCE, MPI_ERR_LASTCODE};
    if (keyval - MPI_TAG_UB >= std::ssize(values)) return std::nullopt;
    return &values[keyval - MPI_TAG_UB];
  }
  key_of(holder, keyval);
  return own_attribute(handle, keyval);
}

int with_handle(const char* name, Holder holder, int handle, Callback<void()> body) {
  return call(name, handle, [&] {
    check_handle(holder, handle);
    body();
  });
}

int create_keyval(const char* name, const Keyval& key, int* keyval) {
  return call(name, [&] {
    int& handle = pointee(keyval);
    handle = keyvals.add(key);
  });
}

int free_keyval(const char* name, Holder holder, int* keyval) {
  return call(name, [&] {
    require(!std::exchange(key_of(holder, pointee(keyval)).is_freed, true), MPI_ERR_KEYVAL,
            "the key has been freed");
    *keyval = MPI_KEYVAL_INVALID;
  });
}

int set_attribute(const char* name, Holder holder, int handle, int keyval, void* value) {
  return with_handle(name, holder, handle, [&] {
    require(!key_of(holder, keyval).is_freed, MPI_ERR_KEYVAL, "the key has been freed");
    delete_attribute(handle, keyval);
    labels_of(handle).attributes.push_back({keyval, value});
  });
}

int get_attribute(const char* name, Holder holder, int handle, int keyval, void* value, int* flag) {
  return with_handle(name, holder, handle, [&] {
    void*& result = pointee(static_cast<void**>(value));
    const std::optional<void*> found = attribute_of(holder, handle, keyval);
    pointee(flag) = found.has_value();
    if (found) result = *found;
  });
}

int remove_attribute(const char* name, Holder holder, int handle, int keyval) {
  return with_handle(name, holder, handle, [&] {
    key_of(holder, keyval);
    delete_attribute(handle, keyval);
  });
}

int set_name(const char* name, Holder holder, int handle, const char* text) {
  return with_handle(name, holder, handle, [&] {
    const std::string_view given = &pointee(text);
    labels_of(handle).name = given.substr(0, given.find_last_not_of(' ') + 1);
  });
}

std::string name_of(Holder holder, int handle) {
  constexpr std::array null_names{"MPI_COMM_NULL", "MPI_WIN_NULL", "MPI_DATATYPE_NULL"};
  if (handle == 0) return null_names[static_cast<std::size_t>(holder)];
  check_handle(holder, handle);
  if (const Labels* labels = find_labels(handle); labels != nullptr && labels->name) return *labels->name;
  if (datatypes.is_predefined(handle)) return std::string("MPI_") + predefined_name(handle);
  return handle == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : handle == MPI_COMM_SELF ? "MPI_COMM_SELF" : "";
}

int get_name(const char* name, Holder holder, int handle, char* text, int* length) {
  return call(name, handle, [&] {
    int& copied = pointee(length);
    copied = copy_text(name_of(holder, handle), text, MPI_MAX_OBJECT_NAME);
  });
}

}  // namespace

void delete_attributes(int handle) {
  const Labels* labels = find_labels(handle);
  if (labels == nullptr) return;
  while (!labels->attributes.empty()) delete_attribute(handle, labels->attributes.back().keyval);
  all_labels->erase(handle);
}

void copy_attributes(int from, int to) {
  const Labels* labels = find_labels(from);
  if (labels == nullptr) return;
  for (Attribute attribute : std::vector(labels->attributes)) {
    const Keyval key = keyvals[attribute.keyval];
    if (key.on_copy == nullptr) continue;
    int is_copied = 0;
    const int code =
        key.on_copy(from, attribute.keyval, key.state, attribute.value, &attribute.value, &is_copied);
    require(code == MPI_SUCCESS, code, "an attribute's copy function has failed");
    if (is_copied != 0) labels_of(to).attributes.push_back(attribute);
  }
}

extern "C" int MPIX_Copy_attribute(int /*handle*/, int /*keyval*/, void* /*state*/, void* value, void* copy,
                                   int* copied) {
  *static_cast<void**>(copy) = value;
  *copied = 1;
  return MPI_SUCCESS;
}

#define SHMCHECK_LABEL_CALLS(Kind)                                                                      \
  SHMCHECK_MPI_CALL(Kind##_create_keyval)                                                               \
  int PMPI_##Kind##_create_keyval(MPI_Comm_copy_attr_function* on_copy,                                 \
                                  MPI_Comm_delete_attr_function* on_delete, int* keyval, void* state) { \
    return create_keyval(__func__, {Holder::Kind, on_copy, on_delete, state}, keyval);                  \
  }                                                                                                     \
  SHMCHECK_MPI_CALL(Kind##_free_keyval)                                                                 \
  int PMPI_##Kind##_free_keyval(int* keyval) { return free_keyval(__func__, Holder::Kind, keyval); }    \
  SHMCHECK_MPI_CALL(Kind##_set_attr)                                                                    \
  int PMPI_##Kind##_set_attr(int handle, int keyval, void* value) {                                     \
    return set_attribute(__func__, Holder::Kind, handle, keyval, value);                                \
  }                                                                                                     \
  SHMCHECK_MPI_CALL(Kind##_get_attr)                                                                    \
  int PMPI_##Kind##_get_attr(int handle, int keyval, void* value, int* flag) {                          \
    return get_attribute(__func__, Holder::Kind, handle, keyval, value, flag);                          \
  }                                                                                                     \
  SHMCHECK_MPI_CALL(Kind##_delete_attr)                                                                 \
  int PMPI_##Kind##_delete_attr(int handle, int keyval) {                                               \
    return remove_attribute(__func__, Holder::Kind, handle, keyval);                                    \
  }                                                                                                     \
  SHMCHECK_MPI_CALL(Kind##_set_name)                                                                    \
  int PMPI_##Kind##_set_name(int handle, const char* name) {                                            \
    return set_name(__func__, Holder::Kind, handle, name);                                              \
  }                                                                                                     \
  SHMCHECK_MPI_CALL(Kind##_get_name)                                                                    \
  int PMPI_##Kind##_get_name(int handle, char* name, int* length) {                                     \
    return get_name(__func__, Holder::Kind, handle, name, length);                                      \
  }

SHMCHECK_LABEL_CALLS(Comm)
SHMCHECK_LABEL_CALLS(Win)
SHMCHECK_LABEL_CALLS(Type)

}  // namespace shmcheck::mpi
