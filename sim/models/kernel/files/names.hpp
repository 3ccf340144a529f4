// The names of each simulated host. A name is one cell, so calls on different names commute.
#pragma once

#include <string_view>

#include "shmcheck/sim/models/kernel/files/inode.hpp"

namespace shmcheck::sim::files {

/// What comes before the name of a message queue in its `Name::path`.
inline constexpr std::string_view queue_prefix = "message queue ";

struct Name {
  /// Absolute and normalised. That of a System V key or a message queue does not start with a slash.
  std::string_view path;
  /// The id of its file, or 0.
  Cell file;
};

/// The name that a path resolves to, or an error.
struct Resolved {
  Name* name = nullptr;
  Result error = 0;
  /// The string ended in a slash or a dot.
  bool must_be_directory = false;
};

/// The program's string, checked and copied.
std::string_view read_path(const char* path, std::string_view operation);

/// The entry for this path on the caller's host, made on first use. This adds no event.
Name& name_at(std::string_view normal_path);
/// Every name that was ever asked for, on any host. Only for verdicts.
void for_each_name(FunctionRef<void(const Name&)> visit);

Resolved resolve(std::string_view path);
/// Resolves a name by the rules of `shm_open`.
Resolved resolve_shm(std::string_view shm_name);

/// As an `*at` call does. It may read cells.
Resolved resolve_at(int directory, std::string_view path);
std::string_view working_directory();

/// Visits the names in a directory, sorted. It is no atomic step, and `readdir` need not be.
void for_each_entry(Inode& directory, FunctionRef<void(const Name&, const Inode&)> visit);

/// Replaces the XXXXXX before the suffix of the program's `pattern` until `create` does not say EEXIST.
Result create_unique(char* pattern, std::size_t length, int suffix_length, FunctionRef<Result()> create);

Inode* look_up(Name& name);

Found find(const Resolved& resolved);

/// The directory in which `name` could be made or removed, or why there is none.
Found writable_parent(Name& name);

/// Gives `name` to `inode` and returns null, or returns the file that has it already. A key has no `parent`.
Inode* bind(Name& name, Inode& inode, Inode* parent, Order order);

/// Takes the name from its file if `removable` agrees. Returns the file that it had, if any.
Inode* unbind(Name& name, FunctionRef<bool(const Inode&)> removable);

/// As `link`: atomically makes the free name `to` refer to `inode`, the file of `from`.
void copy_name(Name& from, Name& to, Inode& inode, Inode& parent);

/// As `rename`: atomically makes `to` refer to `inode` instead of `replaced`, and frees `from`.
void move_name(Name& from, Name& to, Inode& inode, const Inode* replaced, Inode& parent);

/// False if the directory is not empty.
bool remove_directory(Name& name, Inode& directory);

std::uint32_t link_count(Inode& inode);

}  // namespace shmcheck::sim::files
