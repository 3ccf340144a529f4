#include "shmcheck/model/graph/races.hpp"

namespace shmcheck::model {

bool AccessHistories::is_suppressed_pair(const WordAccess& earlier, WordAccess later) {
  if (earlier.is_suppressed) suppressing_notes.insert(earlier.note);
  if (later.is_suppressed) suppressing_notes.insert(later.note);
  return earlier.is_suppressed || later.is_suppressed;
}

}  // namespace shmcheck::model
