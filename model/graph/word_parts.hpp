// What a search over accesses to parts of a word can leave out. word_parts.cpp has the model.
#pragma once

#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

/// Whether a weak machine could let a later write to the same word overtake a write to a part, in a way that
/// another thread can see. No graph shows that, since the first write has read the word already.
bool may_overtake_a_part(const Graph& graph);

}  // namespace shmcheck::model
