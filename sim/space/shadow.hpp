// Shadow memory: for each word that several threads can reach, its access history for race checks and
// the graph locations in it. Words are named by `byte_identity`.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "shmcheck/model/graph/races.hpp"
#include "shmcheck/sim/base/function_ref.hpp"
#include "shmcheck/sim/base/hash.hpp"
#include "shmcheck/sim/base/undo_log.hpp"

namespace shmcheck::sim {

struct Cell;

class Shadow {
 public:
  static constexpr std::uint64_t word_bytes = 8;

  void clear();
  void save(UndoLog& log);
  std::size_t used_bytes() const {
    return chunks_.size() * sizeof(Chunk) + buckets_.size() * sizeof(std::uint32_t) + accesses.used_bytes();
  }

  /// The access history of the word that holds this byte. The next call invalidates the reference.
  std::uint32_t& history(std::uint64_t identity) { return word(identity).history; }

  /// The same for reading only. It makes no room for a word that has none.
  std::uint32_t history_if_any(std::uint64_t identity) {
    const Chunk* chunk = find(identity / chunk_bytes);
    return chunk == nullptr ? model::none : chunk->words[identity % chunk_bytes / word_bytes].history;
  }

  /// The cell of the `size`-byte atomic at this byte, null at first. The next call invalidates the reference.
  Cell*& cell(std::uint64_t identity, std::uint8_t size);

  /// Visits the words that a range touches, each with its `history`.
  template <class Visitor>
  void for_each_word(std::uint64_t identity, std::uint64_t bytes, Visitor visit) {
    const std::uint64_t end = identity + bytes;
    for (std::uint64_t first_byte = identity / word_bytes * word_bytes; first_byte < end;) {
      Word* next = &word(first_byte);
      do visit(first_byte, (next++)->history);
      while ((first_byte += word_bytes) < end && first_byte % chunk_bytes != 0);
    }
  }

  /// Visits the words in a range that have a history, however large the range is.
  void for_each_history(std::uint64_t identity, std::uint64_t bytes,
                        FunctionRef<void(std::uint64_t word_identity, std::uint32_t history)> visit);

  model::AccessHistories accesses;

 private:
  static constexpr std::uint64_t chunk_bytes = 128;

  struct Word {
    std::uint32_t history = model::none;
    std::uint32_t first_binding = model::none;
  };

  struct Chunk {
    std::uint64_t number;
    std::uint32_t next_in_bucket;
    std::array<Word, chunk_bytes / word_bytes> words;
  };

  struct Binding {
    Cell* cell;
    std::uint32_t next;
    std::uint8_t offset;
    std::uint8_t size;
  };

  std::uint32_t& bucket(std::uint64_t number) { return buckets_[(number * golden_gamma) >> shift_]; }

  Chunk* find(std::uint64_t number) {
    for (std::uint32_t index = bucket(number); index != model::none; index = chunks_[index].next_in_bucket) {
      if (chunks_[index].number == number) return &chunks_[index];
    }
    return nullptr;
  }

  Word& word(std::uint64_t identity) {
    Chunk* chunk = find(identity / chunk_bytes);
    return (chunk != nullptr ? *chunk : add(identity / chunk_bytes))
        .words[identity % chunk_bytes / word_bytes];
  }

  Chunk& add(std::uint64_t number);

  std::vector<Chunk> chunks_;
  unsigned shift_ = 64 - 5;
  std::vector<std::uint32_t> buckets_ = std::vector<std::uint32_t>(1 << 5, model::none);
  std::vector<Binding> bindings_;
};

}  // namespace shmcheck::sim
