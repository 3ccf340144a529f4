// The buffer of `MPI_Bsend`. Messages wait in the library's own memory, so it only limits their size.
#include "shmcheck/impl/mpi/datatype.hpp"
#include "shmcheck/impl/mpi/message.hpp"
#include "shmcheck/impl/mpi/tool.hpp"

namespace shmcheck::mpi {
namespace {

struct AttachedBuffer {
  void* address;
  int size;
  std::set<int> receivers;
  /// Kept only for a tool, which may make the detaching wait for their receives.
  std::vector<MessageId> messages;
};

constinit AttachedBuffer* attached_buffer = nullptr;

}  // namespace

void check_attached_buffer(const Source& source) {
  require(attached_buffer != nullptr &&
              std::cmp_less_equal(bytes_in(source.layout) + MPI_BSEND_OVERHEAD, attached_buffer->size),
          MPI_ERR_BUFFER, "no buffer that is large enough for the message has been attached");
}

void note_buffered(const MessageId& message) {
  attached_buffer->receivers.insert(message.first);
  if (has_tool()) attached_buffer->messages.push_back(message);
}

SHMCHECK_MPI_CALL(Buffer_attach)
int PMPI_Buffer_attach(void* buffer, int size) {
  return call(__func__, [&] {
    require(attached_buffer == nullptr, MPI_ERR_BUFFER, "a buffer is already attached");
    attached_buffer = new AttachedBuffer{array_of(static_cast<std::byte*>(buffer), size).data(), size};
  });
}

SHMCHECK_MPI_CALL(Buffer_detach)
int PMPI_Buffer_detach(void* address, int* size) {
  return call(__func__, [&] {
    auto results = std::tie(pointee(static_cast<void**>(address)), pointee(size));
    const std::unique_ptr<AttachedBuffer> buffer(std::exchange(attached_buffer, nullptr));
    results = buffer ? std::pair(buffer->address, buffer->size) : std::pair<void*, int>(nullptr, 0);
    if (!buffer) return;
    for (const int rank : buffer->receivers)
      check(endpoint->wait("detach", {&rank, 1}, [&] { return endpoint->has_sent_all(rank); }));
    for (const MessageId& message : buffer->messages) {
      if (!tool_says(MPIX_WAITS_FOR_PEERS)) continue;
      inquire(message);
      check(endpoint->wait("detach", {&message.first, 1},
                           [&] { return !mailbox->unconfirmed.contains(message); }));
      MPIX_tool.end_wait();
    }
  });
}

}  // namespace shmcheck::mpi
