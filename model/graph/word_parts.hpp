// What a search over accesses to parts of a word can leave out. word_parts.cpp has the model.
#pragma once

#include "shmcheck/model/graph/graph.hpp"

namespace shmcheck::model {

/// Whether a weak machine could let a write overtake an earlier access to a part of the same word, in a way
/// that another thread can see. No graph shows that, since a write to a part reads the whole word first.
bool may_overtake_a_part(const Graph& graph);

}  // namespace shmcheck::model
