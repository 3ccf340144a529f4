// What System V segments and semaphore sets share: keys, ids and owners.
#pragma once

#include <sys/ipc.h>

#include "shmcheck/sim/models/kernel/files/inode.hpp"

namespace shmcheck::sim::files {

/// The constant attributes of a segment or semaphore set.
struct Keyed {
  Inode* inode = nullptr;
  key_t key = IPC_PRIVATE;
  /// In bytes, or in semaphores.
  std::size_t size = 0;
  std::uint32_t node = 0;
};

/// The whole call of `shmget` or `semget`.
int get_by_key(std::string_view operation, FileKind kind, key_t key, std::size_t size, int flags);

/// Null if the caller's host never had an object of this kind and id. This adds no event.
const Keyed* keyed_object(FileKind kind, int id);

bool is_removed(const Keyed& object);
/// Removes the object's key. The caller has just seen `is_removed` return false.
void remove_key(const Keyed& object);

ipc_perm ownership_of(const Keyed& object);

/// At the end of a process: reverts its SEM_UNDO operations on this set.
void undo_semaphore_operations(Id set);

}  // namespace shmcheck::sim::files
