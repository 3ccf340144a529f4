// Which writes a new read may read, and where a new write may go, under a memory model.
//
// All three models demand coherence and atomic read-modify-writes, and forbid cycles of program
// order and reads-from. On top of that each forbids one more kind of cycle, and kernel accesses
// are sequentially consistent under all of them.
#pragma once

#include <cstdint>
#include <vector>

#include "shmcheck/model/graph/graph.hpp"
#include "shmcheck/model/graph/plain_cycles.hpp"
#include "shmcheck/model/graph/seq_cst.hpp"

namespace shmcheck::model {

/// How many coherence-later writes there are: 0 is to read the latest write, or to become it.
using Staleness = std::uint32_t;

class Consistency {
 public:
  /// `on_long_work` is called now and then while very many picks are judged, and need not return.
  explicit Consistency(
      MemoryModel model, void (*on_long_work)() = [] {})
      : model_(model == MemoryModel::X86 ? MemoryModel::Tso : model), on_long_work_(on_long_work) {}

  /// Appends, in rising order up to `limit`, each staleness with which `read` keeps the graph
  /// consistent. `read` is the newest event, and is left reading the latest write.
  void allowed_reads(Graph& graph, EventId read, Staleness limit, std::vector<Staleness>& allowed);

  /// Appends each consistent staleness for `write`, the newest event, which is unplaced and is left so.
  /// `reader` is `none`, or a revisited read that already reads from `write`.
  void allowed_places(Graph& graph, EventId write, EventId reader, Staleness limit,
                      std::vector<Staleness>& allowed);

  /// Whether the event lies on a cycle that sequential consistency forbids.
  bool is_on_any_cycle(const Graph& graph, EventId event);

 private:
  /// Which edges besides program order and reads-from a cycle may use.
  enum class Edges : std::uint8_t { Kernel, All, Tso };

  bool needs_only_coherence(const Graph& graph, const Event& access) const;
  bool allows(const Graph& graph, EventId access);
  bool on_cycle(const Graph& graph, EventId access, Edges edges);
  void begin_search(const Graph& graph);
  bool leads_back(const Graph& graph, EventId event, Edges edges);
  void reach_the_rest(const Graph& graph);
  void follow_program_order(const Graph& graph, const Event& event, Edges edges);
  void follow_communication(const Graph& graph, const Event& event, Edges edges);
  void reach(EventId event);

  MemoryModel model_;
  void (*on_long_work_)();
  PlainCycles plain_cycles_;
  SeqCstOrder seq_cst_;
  /// An event has been reached if its mark is the number of the current search.
  std::vector<std::uint64_t> marks_;
  std::uint64_t search_ = 0;
  std::vector<EventId> reached_;
  /// The edges of so many of them have been followed.
  std::size_t followed_ = 0;
};

}  // namespace shmcheck::model
