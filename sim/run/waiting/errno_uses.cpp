// Most programs read `errno` only straight after the call that set it. What a failed turn of a loop has left
// there is then never seen, so it is no part of a thread's state until some run reads an older one.
#include <cerrno>

#include "shmcheck/sim/api/interruptions.hpp"
#include "shmcheck/sim/run/core/reductions.hpp"

namespace shmcheck::sim {

void set_errno(int error) {
  errno = error;
  running().loops.note_errno_set();
}

int use_errno() {
  note_errno_read();
  const Loops& loops = running().loops;
  if (engine().is_search && !refinements().keeps_errno && !loops.is_skipping() && loops.has_old_errno())
    require_refinements({.keeps_errno = true});
  return errno;
}

}  // namespace shmcheck::sim
