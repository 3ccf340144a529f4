// What System V segments and semaphore sets share: keys, ids and owners.
#pragma once

#include <sys/ipc.h>

#include "shmcheck/sim/models/kernel/files/inode.hpp"

namespace shmcheck::sim::files {

/// What never changes about such an object.
struct Keyed {
  Inode* inode = nullptr;
  key_t key = IPC_PRIVATE;
  /// In bytes, or in semaphores.
  std::size_t size = 0;
  std::uint32_t node = 0;
};

/// The whole call of `shmget` or `semget`.
int get_by_key(std::string_view operation, FileKind kind, key_t key, std::size_t size, int flags);

/// Null if the caller's host never had one with this id. It is no event.
const Keyed* keyed_object(FileKind kind, int id);

bool is_removed(const Keyed& object);
/// For an object that the caller has just found not to be removed.
void remove_key(const Keyed& object);

ipc_perm ownership_of(const Keyed& object);

/// At the end of a process: takes back what it did to this set with SEM_UNDO.
void undo_semaphore_operations(Id set);

}  // namespace shmcheck::sim::files
