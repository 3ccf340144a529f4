// Which write each read of a trace saw, where no event of the graph says so.
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {

void Recorder::note_plain_access(AddressRange bytes, Use use, std::uint32_t step) {
  if (is_surveying_) return;
  if (use == Use::Write) {
    const WriteMap::Steps writers = writers_for(bytes, step);
    latest_writes_.set(bytes, writers);
    plain_writes_.set(bytes, writers);
  } else if (step != none) {
    // The library's writes to private memory are not seen. If a transfer has yet to make its own, it races.
    const WriteMap::Steps transfers =
        running().is_in_library ? WriteMap::Steps() : transfers_.writers_of(bytes);
    steps_[step].writers = transfers.empty() ? latest_writes_.writers_of(bytes) : transfers;
  }
}

std::uint32_t Recorder::note_atomic(std::uint64_t identity, std::uint8_t size) {
  is_contended(identity);
  const std::uint32_t step = current_step();
  if (step == none) return step;
  const Graph& graph = *engine().graph;
  const Event& event = graph[running().last_event];
  const AddressRange bytes{identity,
                           identity + (event.untouched == 0 ? size : std::popcount(bytes_of(event)))};
  // A location starts with what the last plain write has left, however many stores have run since.
  if (steps_[step].sources.empty()) steps_[step].writers = plain_writes_.writers_of(bytes);
  if (is_write(event) && event.position == graph.last_position(event.location))
    latest_writes_.set(bytes, writers_for(bytes, step));
  return step;
}

WriteMap::Steps Recorder::writers_for(AddressRange bytes, std::uint32_t step) {
  if (!running().is_in_library) {
    transfers_.set(bytes, {});
  } else if (WriteMap::Steps transfers = transfers_.writers_of(bytes); !transfers.empty()) {
    // The target's own call may be what copies the bytes of a put.
    return transfers;
  } else if (step == none) {
    step = progress().mpi_call;
  }
  return step == none ? WriteMap::Steps() : WriteMap::Steps{step};
}

void Recorder::note_transfer(AddressRange bytes, TransferUse use) {
  if (is_surveying_) return transferred_.set(bytes, {0});
  const std::uint32_t call = progress().mpi_call;
  if (call == none) return;
  WriteMap::Steps writers = transfers_.writers_of(bytes);
  if (use == TransferUse::Replaces) return transfers_.set(bytes, {call});
  if (writers.empty()) writers = latest_writes_.writers_of(bytes);
  if (use == TransferUse::Reads) {
    if (!writers.empty()) steps_[call].writers = writers;
    return;
  }
  writers.insert(writers.begin(), call);
  transfers_.set(bytes, writers);
}

}  // namespace shmcheck::sim
