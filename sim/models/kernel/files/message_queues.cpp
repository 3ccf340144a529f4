// POSIX message queues. One cell holds a queue's messages in the order of their delivery, and a send happens
// before every later receive.
#include <mqueue.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"

namespace shmcheck::sim::files {

struct QueueSize {
  long messages;
  long message_bytes;
};

namespace {

/// Linux's default, which is also the most that an unprivileged user gets.
constexpr QueueSize largest_queue{10, 8192};

/// Without padding, since it is interned.
struct QueuedMessage {
  Value bytes;
  Value priority;
};

using QueuedMessages = std::pmr::vector<QueuedMessage>;

Resolved resolve_queue(std::string_view name) {
  if (!name.starts_with('/')) return {.error = -EINVAL};
  const std::string_view rest = name.substr(1);
  if (rest.empty()) return {.error = -ENOENT};
  if (rest == "." || rest == ".." || rest.find('/') != std::string_view::npos) return {.error = -EACCES};
  if (rest.size() > NAME_MAX) return {.error = -ENAMETOOLONG};
  return {&name_at(text("{}{}", queue_prefix, name))};
}

Result open_existing_queue(Inode& inode, int flags) {
  if ((flags & O_CREAT) != 0 && (flags & O_EXCL) != 0) return -EEXIST;
  const int access = flags & O_ACCMODE;
  if (access == O_ACCMODE) return -EINVAL;
  if (!permits(inode, (access != O_WRONLY ? R_OK : 0) | (access != O_RDONLY ? W_OK : 0))) return -EACCES;
  return open_descriptor(inode, (flags & (O_ACCMODE | O_NONBLOCK)) | O_CLOEXEC);
}

Result open_queue(std::string_view spelling, int flags, mode_t mode, QueueSize size) {
  const Resolved resolved = resolve_queue(spelling);
  if (resolved.error != 0) return resolved.error;
  if (const int error = inject_error({EMFILE})) return -error;
  const bool has_valid_size = size.messages > 0 && size.messages <= largest_queue.messages &&
                              size.message_bytes > 0 && size.message_bytes <= largest_queue.message_bytes;
  if ((flags & O_CREAT) == 0 || !has_valid_size) {
    Inode* const existing = look_up(*resolved.name);
    return existing != nullptr      ? open_existing_queue(*existing, flags)
           : (flags & O_CREAT) != 0 ? -EINVAL
                                    : -ENOENT;
  }
  const auto mask = static_cast<mode_t>(process_files().umask.get(process_is_threaded()));
  Inode& inode = make_inode(FileKind::MessageQueue, mode & ACCESSPERMS & ~mask);
  inode.first_name = resolved.name;
  inode.creation = current_step();
  inode.object.label = resolved.name->path;
  inode.queue_size = &make<QueueSize>(size);
  Inode* const existing = bind(*resolved.name, inode, nullptr, Order::Relaxed);
  return existing != nullptr ? open_existing_queue(*existing, flags)
                             : open_descriptor(inode, (flags & (O_ACCMODE | O_NONBLOCK)) | O_CLOEXEC);
}

int model_mq_open(const char* name, int flags, mode_t mode, const mq_attr* attributes) {
  const std::string_view spelling = read_path(name, "mq_open");
  const bool creates = (flags & O_CREAT) != 0;
  const QueueSize size = !creates || attributes == nullptr
                             ? largest_queue
                             : QueueSize{read_object(&attributes->mq_maxmsg, "mq_open"),
                                         read_object(&attributes->mq_msgsize, "mq_open")};
  begin("mq_open", creates ? Visibility::Changes : Visibility::Observes, operand(spelling), flags);
  return conclude(open_queue(spelling, flags, mode, size), "\"{}\", {}", spelling,
                  spell_flags(flags & ~O_ACCMODE,
                              {{O_CREAT, "O_CREAT"}, {O_EXCL, "O_EXCL"}, {O_NONBLOCK, "O_NONBLOCK"}}));
}

int model_mq_unlink(const char* name) {
  const std::string_view spelling = read_path(name, "mq_unlink");
  begin("mq_unlink", Visibility::Changes, operand(spelling));
  auto [entry, result, unused] = resolve_queue(spelling);
  if (result == 0 && unbind(*entry, [](const Inode& /*queue*/) { return true; }) == nullptr) result = -ENOENT;
  return conclude(result, "\"{}\"", spelling);
}

/// Null unless the descriptor is that of a queue.
OpenFile* queue_file_of(int descriptor) {
  OpenFile* const file = open_file_of(descriptor);
  return file != nullptr && file->inode.kind == FileKind::MessageQueue ? file : nullptr;
}

bool is_nonblocking(OpenFile& file) { return (file.status_flags.get(file.shared()) & O_NONBLOCK) != 0; }

/// Waits until `edit` returns true, as it does once it has changed the list.
Result edit_queue(int descriptor, OpenFile& file, const std::optional<timespec>& deadline, Order order,
                  FunctionRef<bool(QueuedMessages&)> edit) {
  const auto attempt = [&] {
    bool has_changed = false;
    update(file.inode.counts, order, [&](Value old) {
      const std::span<const QueuedMessage> queued = interned_as<QueuedMessage>(old);
      QueuedMessages messages(queued.begin(), queued.end(), arena());
      has_changed = edit(messages);
      return write_if(has_changed, intern(std::as_bytes(std::span(messages))));
    });
    return has_changed;
  };
  if (is_nonblocking(file)) return attempt() ? 0 : -EAGAIN;
  Patience patience;
  if (deadline) patience.deadline_ns = deadline_ns(CLOCK_REALTIME, *deadline);
  const Result error = wait_on(descriptor, file, attempt, patience);
  return error == -EAGAIN ? -ETIMEDOUT : error;
}

std::optional<timespec> read_deadline(const timespec* deadline, std::string_view operation) {
  return deadline == nullptr ? std::nullopt : std::optional(read_object(deadline, operation));
}

Result send_to_queue(int descriptor, iovec part, unsigned priority, const std::optional<timespec>& deadline) {
  if ((deadline && !is_valid(*deadline)) || priority >= MQ_PRIO_MAX) return -EINVAL;
  OpenFile* const file = queue_file_of(descriptor);
  if (file == nullptr || !file->writable()) return -EBADF;
  const QueueSize size = *file->inode.queue_size;
  if (part.iov_len > static_cast<std::size_t>(size.message_bytes)) return -EMSGSIZE;
  const QueuedMessage sent{intern(gather({&part, 1}, "mq_send")), priority};
  const Result error = edit_queue(descriptor, *file, deadline, Order::Release, [&](QueuedMessages& messages) {
    if (std::ssize(messages) == size.messages) return false;
    messages.insert(
        std::ranges::upper_bound(messages, sent.priority, std::greater(), &QueuedMessage::priority), sent);
    return true;
  });
  if (error == 0) note_edge(file->inode, POLLIN);
  return error;
}

int model_mq_timedsend(int descriptor, void* bytes, std::size_t size, unsigned priority,
                       const timespec* until) {
  const std::optional<timespec> deadline = read_deadline(until, "mq_send");
  begin("mq_send", Visibility::Changes, descriptor, operand(bytes), size, priority);
  describe("({}, {} bytes, priority {})", descriptor, size, priority);
  return conclude(send_to_queue(descriptor, {bytes, size}, priority, deadline), "{}, {} bytes, priority {}",
                  descriptor, size, priority);
}

Result receive_from_queue(int descriptor, iovec room, unsigned* priority,
                          const std::optional<timespec>& deadline) {
  if (deadline && !is_valid(*deadline)) return -EINVAL;
  OpenFile* const file = queue_file_of(descriptor);
  if (file == nullptr || !file->readable()) return -EBADF;
  if (room.iov_len < static_cast<std::size_t>(file->inode.queue_size->message_bytes)) return -EMSGSIZE;
  QueuedMessage taken{};
  const Result error = edit_queue(descriptor, *file, deadline, Order::Acquire, [&](QueuedMessages& messages) {
    if (messages.empty()) return false;
    taken = messages.front();
    messages.erase(messages.begin());
    return true;
  });
  if (error != 0) return error;
  note_edge(file->inode, POLLOUT);
  if (priority != nullptr) write_object(priority, static_cast<unsigned>(taken.priority), "mq_receive");
  return scatter(interned(taken.bytes), {descriptor, *file, {&room, 1}, std::nullopt, "mq_receive"});
}

ssize_t model_mq_timedreceive(int descriptor, void* room, std::size_t size, unsigned* priority,
                              const timespec* until) {
  const std::optional<timespec> deadline = read_deadline(until, "mq_receive");
  begin("mq_receive", Visibility::Changes, descriptor, operand(room), size);
  describe("({})", descriptor);
  return conclude<ssize_t>(receive_from_queue(descriptor, {room, size}, priority, deadline), "{}",
                           descriptor);
}

long queued_count(OpenFile& file) {
  return std::ssize(interned_as<QueuedMessage>(load(file.inode.counts, Order::Acquire)));
}

Result exchange_attributes(int descriptor, std::optional<long> flags, mq_attr* old) {
  if ((flags.value_or(0) & ~O_NONBLOCK) != 0) return -EINVAL;
  OpenFile* const file = queue_file_of(descriptor);
  if (file == nullptr) return -EBADF;
  const std::uint64_t before = file->status_flags.change(file->shared(), [&](Value status) {
    const Value changed = flags ? (status & ~Value{O_NONBLOCK}) | *flags : status;
    return write_if(changed != status, changed);
  });
  const QueueSize size = *file->inode.queue_size;
  if (old != nullptr) {
    write_object(
        old, {static_cast<long>(before & O_NONBLOCK), size.messages, size.message_bytes, queued_count(*file)},
        "mq_getattr");
  }
  return 0;
}

int model_mq_setattr(int descriptor, const mq_attr* given, mq_attr* old) {
  const auto flags =
      given == nullptr ? std::nullopt : std::optional(read_object(&given->mq_flags, "mq_setattr"));
  begin(flags ? "mq_setattr" : "mq_getattr", flags ? Visibility::Changes : Visibility::Observes, descriptor,
        flags.value_or(0));
  return conclude(exchange_attributes(descriptor, flags, old), "{}", descriptor);
}

int queue_events(OpenFile& file, int wanted) {
  const long count = queued_count(file);
  return wanted & ((count != 0 ? POLLIN | POLLRDNORM : 0) |
                   (count < file.inode.queue_size->messages ? POLLOUT | POLLWRNORM : 0));
}

}  // namespace

const FileOperations message_queue_operations{
    S_IFREG, false, [](Transfer&) -> Result { unsupported("`read` of a message queue"); }, refuse_write,
    queue_events};

void add_message_queue_calls(Imports& imports) {
  imports.model("mq_open", model_mq_open);
  imports.model("mq_unlink", model_mq_unlink);
  imports.model("mq_close", close_descriptor);
  imports.model("mq_timedsend", model_mq_timedsend);
  imports.model("mq_send", [](int descriptor, void* bytes, std::size_t size, unsigned priority) {
    return model_mq_timedsend(descriptor, bytes, size, priority, nullptr);
  });
  imports.model("mq_timedreceive", model_mq_timedreceive);
  imports.model("mq_receive", [](int descriptor, void* room, std::size_t size, unsigned* priority) {
    return model_mq_timedreceive(descriptor, room, size, priority, nullptr);
  });
  imports.model("mq_setattr", model_mq_setattr);
  imports.model("mq_getattr",
                [](int descriptor, mq_attr* old) { return model_mq_setattr(descriptor, nullptr, old); });
}

}  // namespace shmcheck::sim::files
