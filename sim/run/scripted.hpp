// The strategy that follows a script. It takes any script: choices that cannot be followed are
// passed over, and after the last one it switches threads only when it must.
#pragma once

#include "shmcheck/model/records/trace.hpp"
#include "shmcheck/sim/run/core/strategy.hpp"

namespace shmcheck::sim {

/// An instance serves one execution.
class Scripted final : public Strategy {
 public:
  enum class Origin : std::uint8_t {
    /// Taken from an execution of the same program, so the script's timing is known to be possible.
    Execution,
    /// Edited, or made for another build: a thread that would get too far ahead of a peer in time must wait.
    Other,
    /// Like `Other`, from a version 1 trace: no events for clocks, spurious failures or working loops.
    Version1,
  };

  Scripted(std::span<const model::Choice> script, Origin origin) : rest_(script), origin_(origin) {}

  RunPlan begin_run() override {
    return {.kind = RunPlan::Kind::Script, .trusts_timing = origin_ == Origin::Execution};
  }
  ThreadId schedule(const Threads& threads) override;
  Pick pick(const Decision& decision) override;

 private:
  bool is_next(const Event& event, const Question& question) const;

  std::span<const model::Choice> rest_;
  Origin origin_;
  std::vector<Pick> allowed_;
  /// How often in a row the next choice's thread has been resumed without taking an event.
  std::uint32_t fruitless_resumes_ = 0;
  std::uint32_t unscripted_steps_ = 0;
};

}  // namespace shmcheck::sim
