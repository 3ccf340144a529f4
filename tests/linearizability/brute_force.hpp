// Linearizability by its definition: some order of all operations that returned, and of any that did not.
#pragma once

#include "shmcheck/model/linearizability/history.hpp"

namespace shmcheck::tests {

/// Tries every permutation of every such set. `precedes` tells whether one operation returns before another
/// is called.
bool has_linearization(
    const model::linear::History& history, const model::linear::Specification& specification,
    const std::function<bool(model::linear::OperationId, model::linear::OperationId)>& precedes);

/// The same, in a timing of all points.
bool has_linearization(const model::linear::History& history,
                       const model::linear::Specification& specification,
                       const model::linear::Timing& timing);

}  // namespace shmcheck::tests
