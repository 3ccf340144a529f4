#include "shmcheck/sim/space/shadow.hpp"

namespace shmcheck::sim {

void Shadow::clear() {
  for (const Chunk& chunk : chunks_) bucket(chunk.number) = model::none;
  chunks_.clear();
  bindings_.clear();
  accesses.clear();
}

void Shadow::save(UndoLog& log) {
  log.save(chunks_);
  log.save(shift_);
  log.save(buckets_);
  log.save(bindings_);
  accesses.visit_members([&](auto& member) { log.save(member); });
}

Cell*& Shadow::cell(std::uint64_t identity, std::uint8_t size) {
  const auto offset = static_cast<std::uint8_t>(identity % word_bytes);
  std::uint32_t& first = word(identity).first_binding;
  for (std::uint32_t index = first; index != model::none; index = bindings_[index].next) {
    if (bindings_[index].offset == offset && bindings_[index].size == size) return bindings_[index].cell;
  }
  bindings_.push_back({nullptr, first, offset, size});
  first = static_cast<std::uint32_t>(bindings_.size() - 1);
  return bindings_.back().cell;
}

void Shadow::for_each_history(std::uint64_t identity, std::uint64_t bytes,
                              FunctionRef<void(std::uint64_t, std::uint32_t)> visit) {
  const auto visit_chunk = [&](const Chunk& chunk) {
    for (std::size_t index = 0; index < chunk.words.size(); ++index) {
      const std::uint64_t first_byte = chunk.number * chunk_bytes + index * word_bytes;
      const bool overlaps = first_byte + word_bytes > identity && first_byte < identity + bytes;
      if (overlaps && chunk.words[index].history != model::none)
        visit(first_byte, chunk.words[index].history);
    }
  };
  if (bytes / chunk_bytes > chunks_.size()) {
    for (const Chunk& chunk : chunks_) visit_chunk(chunk);
    return;
  }
  for (std::uint64_t number = identity / chunk_bytes; number * chunk_bytes < identity + bytes; ++number) {
    if (const Chunk* chunk = find(number)) visit_chunk(*chunk);
  }
}

Shadow::Chunk& Shadow::add(std::uint64_t number) {
  if (chunks_.size() * 2 >= buckets_.size()) {
    --shift_;
    buckets_.assign(buckets_.size() * 2, model::none);
    for (std::uint32_t index = 0; index < chunks_.size(); ++index) {
      chunks_[index].next_in_bucket = std::exchange(bucket(chunks_[index].number), index);
    }
  }
  const auto index = static_cast<std::uint32_t>(chunks_.size());
  return chunks_.emplace_back(Chunk{number, std::exchange(bucket(number), index), {}});
}

}  // namespace shmcheck::sim
