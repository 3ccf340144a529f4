#include "shmcheck/model/races.hpp"

namespace shmcheck::model {

bool AccessHistories::excuses(const WordAccess& earlier, WordAccess later) {
  if (earlier.excused) excused_notes.insert(earlier.note);
  if (later.excused) excused_notes.insert(later.note);
  return earlier.excused || later.excused;
}

}  // namespace shmcheck::model
