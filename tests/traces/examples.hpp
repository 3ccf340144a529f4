// Traces of well-known bugs, built by hand so that the views are tested without the simulator.
#pragma once

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::traces::examples {

/// Appends steps as the simulator would. Each function returns the new step's index.
class Builder {
 public:
  using Index = std::uint32_t;

  Builder(std::string file, std::uint32_t ranks);

  /// The lane and the line of the next steps.
  Builder& at(std::uint32_t lane, std::uint32_t line, std::string function = "rank_main");

  Index read(const std::string& name, int value);
  Index write(const std::string& name, int value);
  Index load(const std::string& name, model::Order order, int value, std::optional<Index> source = {});
  Index store(const std::string& name, model::Order order, int value);
  Index increment(const std::string& name, model::Order order, int value, std::optional<Index> source = {});
  Index fence(model::Order order);
  Index call(std::string operation, std::string detail, const std::string& name = "");
  Index add(model::StepKind kind, std::string operation, std::string detail, const std::string& name = "");

  /// Every rank opens and maps a segment.
  void set_up();

  model::Step& operator[](Index step) { return trace_.steps[step]; }
  model::Trace finish(model::BugKind kind, std::string message, std::vector<Index> steps);

 private:
  Index access(model::StepKind kind, std::string operation, const std::string& name, model::Order order,
               std::optional<Index> source);

  model::Trace trace_;
  std::uint32_t lane_ = 0;
  model::Site site_;
  std::vector<std::string> names_;
};

/// The last rank to arrive at a barrier opens it with a relaxed store.
model::Trace barrier_race(std::uint32_t ranks = 3);
model::Trace lost_wake_up();
model::Trace store_buffering();
model::Trace early_attach();
model::Trace leak();
/// A process is killed while it holds the mutex that all others then wait for.
model::Trace dead_owner(std::uint32_t ranks = 2);

}  // namespace shmcheck::traces::examples
