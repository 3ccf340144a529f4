// Info objects. They may be used before `MPI_Init` and after `MPI_Finalize`.
#include <algorithm>

#include "shmcheck/impl/mpi/objects.hpp"

namespace shmcheck::mpi {
namespace {

constinit Table<Info> infos(6, 1, MPI_ERR_INFO, "the handle is that of no info object");

Info& info_of(MPI_Info handle) {
  return handle == MPI_INFO_ENV && infos.find(handle) == nullptr ? infos.put(handle, {}) : infos[handle];
}

Info::iterator find_key(Info& info, const char* key) {
  require(key != nullptr && *key != '\0' && std::strlen(key) < MPI_MAX_INFO_KEY, MPI_ERR_INFO_KEY,
          "the key is empty or too long");
  return std::find_if(info.begin(), info.end(), [key](const auto& entry) { return entry.first == key; });
}

int with_info(const char* name, MPI_Info handle, Callback<void(Info&)> body) {
  return call_at_any_time(name, MPI_COMM_NULL, [&] { body(info_of(handle)); });
}

/// Sets the flag, and calls `use` if the key is there.
int with_value(const char* name, MPI_Info handle, const char* key, int* flag,
               Callback<void(const std::string&)> use) {
  return with_info(name, handle, [&](Info& info) {
    int& is_there = pointee(flag);
    const auto entry = find_key(info, key);
    if (entry != info.end()) use(entry->second);
    is_there = entry != info.end();
  });
}

}  // namespace

Info hints_of(MPI_Info handle) { return handle == MPI_INFO_NULL ? Info() : info_of(handle); }

MPI_Info make_info(Info info) { return infos.add(std::move(info)); }

SHMCHECK_MPI_CALL(Info_create)
int PMPI_Info_create(MPI_Info* info) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] {
    MPI_Info& handle = pointee(info);
    handle = make_info({});
  });
}

SHMCHECK_MPI_CALL(Info_dup)
int PMPI_Info_dup(MPI_Info info, MPI_Info* copy) {
  return with_info(__func__, info, [&](const Info& original) {
    MPI_Info& handle = pointee(copy);
    handle = make_info(original);
  });
}

SHMCHECK_MPI_CALL(Info_free)
int PMPI_Info_free(MPI_Info* info) {
  return call_at_any_time(__func__, MPI_COMM_NULL, [&] { infos.remove(pointee(info)); });
}

SHMCHECK_MPI_CALL(Info_set)
int PMPI_Info_set(MPI_Info info, const char* key, const char* value) {
  return with_info(__func__, info, [&](Info& entries) {
    const auto entry = find_key(entries, key);
    require(value != nullptr && std::strlen(value) < MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE,
            "the value is missing or too long");
    (entry != entries.end() ? *entry : entries.emplace_back(key, "")).second = value;
  });
}

SHMCHECK_MPI_CALL(Info_delete)
int PMPI_Info_delete(MPI_Info info, const char* key) {
  return with_info(__func__, info, [&](Info& entries) {
    const auto entry = find_key(entries, key);
    require(entry != entries.end(), MPI_ERR_INFO_NOKEY, "the key is not set");
    entries.erase(entry);
  });
}

SHMCHECK_MPI_CALL(Info_get)
int PMPI_Info_get(MPI_Info info, const char* key, int length, char* value, int* flag) {
  return with_value(__func__, info, key, flag, [&](const std::string& text) {
    require(length >= 0, MPI_ERR_ARG, "the length is negative");
    copy_text(text, value, length + std::size_t{1});
  });
}

SHMCHECK_MPI_CALL(Info_get_string)
int PMPI_Info_get_string(MPI_Info info, const char* key, int* room, char* value, int* flag) {
  return with_value(__func__, info, key, flag, [&](const std::string& text) {
    require(pointee(room) >= 0, MPI_ERR_ARG, "the length is negative");
    if (*room > 0) copy_text(text, value, *room);
    *room = static_cast<int>(text.size()) + 1;
  });
}

SHMCHECK_MPI_CALL(Info_get_valuelen)
int PMPI_Info_get_valuelen(MPI_Info info, const char* key, int* length, int* flag) {
  return with_value(__func__, info, key, flag,
                    [&](const std::string& text) { pointee(length) = static_cast<int>(text.size()); });
}

SHMCHECK_MPI_CALL(Info_get_nkeys)
int PMPI_Info_get_nkeys(MPI_Info info, int* count) {
  return with_info(__func__, info,
                   [&](const Info& entries) { pointee(count) = static_cast<int>(entries.size()); });
}

SHMCHECK_MPI_CALL(Info_get_nthkey)
int PMPI_Info_get_nthkey(MPI_Info info, int index, char* key) {
  return with_info(__func__, info, [&](const Info& entries) {
    require(index >= 0 && index < std::ssize(entries), MPI_ERR_ARG, "there is no key of that number");
    copy_text(entries[index].first, key, MPI_MAX_INFO_KEY);
  });
}

}  // namespace shmcheck::mpi
