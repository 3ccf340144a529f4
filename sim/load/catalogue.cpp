#include "shmcheck/sim/load/catalogue.hpp"

#include "shmcheck/sim/annotations/annotations.hpp"
#include "shmcheck/sim/hooks/hooks.hpp"
#include "shmcheck/sim/libc/libc.hpp"
#include "shmcheck/sim/mpi/monitor.hpp"
#include "shmcheck/sim/os/file_system.hpp"
#include "shmcheck/sim/os/pmi.hpp"
#include "shmcheck/sim/os/process.hpp"
#include "shmcheck/sim/os/raw_syscall.hpp"
#include "shmcheck/sim/sync/sync.hpp"

namespace shmcheck::sim {

const Imports& catalogue() {
  static const Imports all = [] {
    Imports imports;
    add_access_hooks(imports);
    add_annotation_imports(imports);
    add_atomic_hooks(imports);
    add_loader_hooks(imports);
    add_libc_imports(imports);
    add_file_imports(imports);
    mpi::add_imports(imports);
    add_pmi_imports(imports);
    add_process_imports(imports);
    add_sync_imports(imports);
    imports.model("syscall", raw_syscall);
    return imports;
  }();
  return all;
}

}  // namespace shmcheck::sim
