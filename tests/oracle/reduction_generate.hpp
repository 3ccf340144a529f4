// Programs for tests/programs/oracle/reduction_interpreter.c, which explains the instructions.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "shmcheck/model/records/job.hpp"
#include "shmcheck/model/records/reductions.hpp"

namespace shmcheck::oracle {

struct ReductionProgram {
  int parties = 0;
  /// Empty if the threads are ranks.
  std::string main;
  std::vector<std::string> threads;
  model::MemoryModel memory_model{};
  std::vector<model::Fault> faults;

  model::Job job(const std::string& interpreter) const;
  /// The others have no instruction to act on.
  model::Reductions relevant_reductions() const;
};

std::ostream& operator<<(std::ostream& stream, const ReductionProgram& program);

/// Inside `rc::gen::exec`. Each has something to reduce, and most have something that makes that wrong.
ReductionProgram draw_reduction_program();

}  // namespace shmcheck::oracle
