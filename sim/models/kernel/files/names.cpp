// A call that must change several cells atomically first marks its names as `changing`. A call that reads
// the mark, or finds that what it checked has changed, discards the execution. That loses nothing: the
// search also explores the two calls one after the other.
#include "shmcheck/sim/models/kernel/files/names.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <set>

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/files/descriptors.hpp"
#include "shmcheck/sim/models/kernel/files/host_files.hpp"

namespace shmcheck::sim::files {
namespace {

constexpr Value changing = Value{1} << 64;

ExecutionLocal<ArenaMap<std::pair<std::uint32_t, std::string_view>, Name>> names;

Inode* file_of(Value value) {
  if ((value & changing) != 0) discard_execution();
  return value == 0 ? nullptr : find_inode(static_cast<Id>(value));
}

Value id_of(const Inode* inode) { return inode == nullptr ? 0 : inode->id; }

void mark_changing(Name& name, const Inode* expected) {
  const Value id = id_of(expected);
  const auto mark = [&](Value old) { return write_if(old == id, id | changing); };
  if (update(name.file, Order::Relaxed, mark) != id) discard_execution();
}

Name& parent_of(const Name& name) {
  return name_at(name.path.substr(0, std::max<std::size_t>(name.path.rfind('/'), 1)));
}

/// Removes and returns what comes before the first `separator`.
std::string_view take_part(std::string_view& rest, char separator) {
  const std::string_view part = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  return part;
}

// A list of names is their paths, each followed by a zero byte.
std::string_view list_text(Value list) {
  const std::span<const char> letters = interned_as<char>(list);
  return {letters.data(), letters.size()};
}

void add_to_list(Cell& list, const Name& name) {
  update(list, Order::Relaxed, [&](Value old) -> std::optional<Value> {
    for (std::string_view rest = list_text(old); !rest.empty();) {
      if (take_part(rest, '\0') == name.path) return std::nullopt;
    }
    return intern(std::as_bytes(std::span(text("{}{}{}", list_text(old), name.path, '\0'))));
  });
}

std::uint32_t count_in_list(Cell& list, FunctionRef<bool(const Inode*)> counts) {
  std::uint32_t count = 0;
  for (std::string_view rest = list_text(load(list)); !rest.empty();) {
    if (counts(file_of(load(name_at(take_part(rest, '\0')).file)))) ++count;
  }
  return count;
}

bool is_empty(Inode& directory) {
  return std::ranges::all_of(directory.by_rank, [](Cell& list) {
    return count_in_list(list, [](const Inode* inode) { return inode != nullptr; }) == 0;
  });
}

/// Lists the marked `name` in `parent`. A concurrent `rmdir` sees the mark, or this call sees the `rmdir`.
void enter_directory(Name& name, Inode& parent) {
  if (parent.by_rank.empty()) return;
  add_to_list(parent.by_rank[this_rank()], name);
  if (parent.kind == FileKind::Directory && look_up(parent_of(name)) != &parent) discard_execution();
}

/// The store releases, so writes to a file happen before a lookup that finds it under its new name.
void give_name(Name& marked, Inode& inode, Inode& parent) {
  if (&marked != inode.first_name) add_to_list(inode.later_names, marked);
  enter_directory(marked, parent);
  store(marked.file, inode.id, Order::Release);
}

Found directory_of(Name& name) {
  Name& parent = parent_of(name);
  Inode* const initial = file_of(parent.file.initial);
  if (initial != nullptr && initial->kind == FileKind::HostDirectory) return {initial};
  return find({.name = &parent, .must_be_directory = true});
}

}  // namespace

std::string_view read_path(const char* path, std::string_view operation) {
  return keep_text(read_string(path, operation));
}

Name& name_at(std::string_view normal_path) {
  auto& table = names.get();
  if (const auto known = table.find({this_node(), normal_path}); known != table.end()) return known->second;
  const std::string_view path = keep_text(normal_path);
  const HostFile host = path.starts_with('/') ? host_file(path) : HostFile{};
  Name& name = table[{this_node(), path}];
  name.path = path;
  if (host.kind) {
    // The id must not depend on which thread asks first, and must lie above those of `fresh_id`.
    constexpr Id host_bit = Id{1} << 62;
    Inode& inode =
        make_inode(*host.kind, host.permissions, ((operand(path) + this_node()) % host_bit) | host_bit);
    inode.first_name = &name;
    name.file.initial = inode.id;
    if (inode.kind == FileKind::HostDirectory && refinements().lists_directories)
      inode.by_rank = cells_by_rank();
    if (inode.kind == FileKind::Regular) {
      inode.awaits_contents = true;
      inode.object.label = text("file {}", path);
      inode.object.size.initial = inode.object.reserved.initial = host.size;
    }
  }
  return name;
}

void for_each_name(FunctionRef<void(const Name&)> visit) {
  for (const auto& [key, name] : names.get()) visit(name);
}

Resolved resolve(std::string_view path) {
  if (path.empty()) return {.error = -ENOENT};
  if (path.size() >= PATH_MAX) return {.error = -ENAMETOOLONG};
  std::string_view rest = path.starts_with('/') ? path : text("{}/{}", working_directory(), path);
  std::pmr::string normal(arena());
  std::string_view part;
  while (!rest.empty()) {
    part = take_part(rest, '/');
    if (part.size() > NAME_MAX) return {.error = -ENAMETOOLONG};
    if (part == "..") {
      normal.resize(normal.empty() ? 0 : normal.rfind('/'));
    } else if (!part.empty() && part != ".") {
      normal.append("/").append(part);
    }
  }
  return {.name = &name_at(normal.empty() ? "/" : std::string_view(normal)),
          .must_be_directory = path.ends_with('/') || part == "." || part == ".."};
}

Resolved resolve_shm(std::string_view shm_name) {
  shm_name.remove_prefix(std::min(shm_name.find_first_not_of('/'), shm_name.size()));
  if (shm_name.empty() || shm_name.find('/') != std::string_view::npos) return {.error = -EINVAL};
  return resolve(text("{}/{}", shm_directory, shm_name));
}

Resolved resolve_at(int directory, std::string_view path) {
  if (directory == AT_FDCWD || path.empty() || path.starts_with('/')) return resolve(path);
  const Found found = find_open(directory);
  if (found.error != 0 || !is_directory(*found.inode))
    return {.error = found.error != 0 ? found.error : -ENOTDIR};
  // A directory keeps its name for as long as it exists.
  if (found.inode->kind == FileKind::Directory && look_up(*found.inode->first_name) != found.inode)
    return {.error = -ENOENT};
  return resolve(text("{}/{}", found.inode->first_name->path, path));
}

std::string_view working_directory() {
  const std::string_view changed = process_files().directory;
  return changed.empty() ? first_directory() : changed;
}

void for_each_entry(Inode& directory, FunctionRef<void(const Name&, const Inode&)> visit) {
  const std::string_view path = directory.first_name->path;
  auto& paths = make<std::pmr::set<std::string_view>>(arena());
  if (directory.kind == FileKind::HostDirectory) {
    if (!refinements().lists_directories) require_refinements({.lists_directories = true});
    if (path == "/dev") unsupported("listing /dev");
    // Nothing else could be seen there.
    if (is_on_real_disk(path)) paths.insert(host_entries(path).begin(), host_entries(path).end());
  }
  for (Cell& list : directory.by_rank) {
    for (std::string_view rest = list_text(load(list)); !rest.empty();) paths.insert(take_part(rest, '\0'));
  }
  for (const std::string_view entry : paths) {
    if (const Inode* const inode = look_up(name_at(entry))) visit(name_at(entry), *inode);
  }
}

Result create_unique(char* pattern, std::size_t length, int suffix_length, FunctionRef<Result()> create) {
  constexpr std::string_view blank = "XXXXXX";
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  if (suffix_length < 0 || length < blank.size() + suffix_length) return -EINVAL;
  const std::span<char> field(pattern + length - suffix_length - blank.size(), blank.size());
  if (!std::ranges::equal(field, blank)) return -EINVAL;
  Result result = -EEXIST;
  while (result == -EEXIST) {
    Id id = fresh_id();
    check_write(field.data(), field.size(), "mkstemp");
    for (char& letter : field) letter = letters[std::exchange(id, id / letters.size()) % letters.size()];
    result = create();
  }
  return result;
}

Inode* look_up(Name& name) { return file_of(load(name.file, Order::Acquire)); }

Found find(const Resolved& resolved) {
  if (resolved.error != 0) return {.error = resolved.error};
  if (Inode* const inode = look_up(*resolved.name)) {
    if (resolved.must_be_directory && !is_directory(*inode)) return {.error = -ENOTDIR};
    return {inode};
  }
  const Found parent = directory_of(*resolved.name);
  return {.error = parent.error != 0 ? parent.error : -ENOENT};
}

Found writable_parent(Name& name) {
  const Found parent = directory_of(name);
  if (parent.error == 0 && parent.inode->kind == FileKind::Directory &&
      !permits(*parent.inode, W_OK | X_OK)) {
    return {.error = -EACCES};
  }
  return parent;
}

Inode* bind(Name& name, Inode& inode, Inode* parent, Order order) {
  const bool is_listed = parent != nullptr && !parent->by_rank.empty();
  const Value first = is_listed ? changing : inode.id;
  Inode* const existing =
      file_of(update(name.file, order, [&](Value old) { return write_if(old == 0, first); }));
  if (existing == nullptr && is_listed) {
    enter_directory(name, *parent);
    store(name.file, inode.id, model::releases(order) ? Order::Release : Order::Relaxed);
  }
  return existing;
}

Inode* unbind(Name& name, FunctionRef<bool(const Inode&)> removable) {
  return file_of(update(name.file, Order::Relaxed, [&](Value old) {
    return write_if(old != 0 && (old & changing) == 0 && removable(*file_of(old)), 0);
  }));
}

void copy_name(Name& from, Name& to, Inode& inode, Inode& parent) {
  mark_changing(to, nullptr);
  if (look_up(from) != &inode) discard_execution();
  give_name(to, inode, parent);
}

void move_name(Name& from, Name& to, Inode& inode, const Inode* replaced, Inode& parent) {
  mark_changing(from, &inode);
  mark_changing(to, replaced);
  give_name(to, inode, parent);
  store(from.file, 0);
}

bool remove_directory(Name& name, Inode& directory) {
  if (!is_empty(directory)) return false;
  mark_changing(name, &directory);
  if (!is_empty(directory)) discard_execution();
  store(name.file, 0);
  return true;
}

std::uint32_t link_count(Inode& inode) {
  if (inode.first_name == nullptr) return inode.kind == FileKind::Memory ? 0 : 1;
  const auto is_this = [&](const Inode* other) { return other == &inode; };
  const std::uint32_t first = is_this(file_of(load(inode.first_name->file))) ? 1 : 0;
  return first + count_in_list(inode.later_names, is_this);
}

}  // namespace shmcheck::sim::files
