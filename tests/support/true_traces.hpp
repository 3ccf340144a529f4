// What must hold of every trace that a check writes.
#pragma once

#include <string>
#include <vector>

#include "shmcheck/model/records/trace.hpp"

namespace shmcheck::tests {

/// One sentence for each false thing that the text, the picture or the page would say of the trace: about
/// the write that a read saw, who holds a lock, or what a thread is doing after a step.
std::vector<std::string> falsehoods_in(const model::Trace& trace);
std::vector<std::string> falsehoods_in(const std::string& trace_path);

}  // namespace shmcheck::tests
