// Exhaustive search: TruSt (Kokologiannakis et al., POPL 2022). It visits each consistent graph once.
//
// An execution takes the first way at each event and notes the others. A read may read an older
// write, a write may take an earlier place, and a write may also revisit an earlier read, which
// starts a new frame with a smaller graph. So memory is bounded by the size of one execution, not
// by their number.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "shmcheck/sim/engine/strategy.hpp"
#include "shmcheck/sim/search/random.hpp"
#include "shmcheck/sim/search/revisits.hpp"

namespace shmcheck::sim {

class Exhaustive final : public Strategy {
 public:
  /// Ready to run the first execution.
  explicit Exhaustive(model::MemoryModel memory_model);

  /// Gets ready to run the next execution; false if there is none.
  bool advance();

  /// Back to the first execution.
  void restart();

  /// Forgets all the ways not taken but one, drawn at random, and returns how many there were.
  std::size_t keep_one(Random& random);

  /// Gives away the oldest way not taken, as likely the largest, if that leaves any. Otherwise empty.
  std::vector<std::byte> give_work();
  /// Replaces all work by some that was given away. `advance` comes next.
  void take_work(std::span<const std::byte> work);

  model::Graph& graph() override { return top().graph; }
  model::ThreadId schedule(const Threads& threads) override;
  Pick pick(const Decision& decision) override;
  bool revisits_reads() const override { return true; }
  bool is_dead_end(model::EventId read) const override { return Revisits::is_final(top().graph, read); }

 private:
  /// With the graph cut back to `event`: decide it by `pick`, or have it revisit `reader`.
  struct Way {
    model::EventId event;
    model::EventId reader = model::none;
    Pick pick = 0;
  };

  struct Frame {
    model::Graph graph;
    /// In the order of their events.
    std::vector<Way> ways;
  };

  Frame& top() const { return *frames_[depth_]; }
  void revisit(model::EventId reader);
  bool is_futile(model::EventId event);

  model::Consistency consistency_;
  Revisits revisits_;
  /// Those above `depth_` are unused, and keep their capacity.
  std::vector<std::unique_ptr<Frame>> frames_;
  std::size_t depth_ = 0;
  std::vector<Pick> allowed_;
};

}  // namespace shmcheck::sim
