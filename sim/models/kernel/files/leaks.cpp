// Reports the shared objects whose names outlive a job.
#include "shmcheck/model/text/glob.hpp"
#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/host_files.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

bool is_shared_memory(const Name& name, const Inode& inode) {
  if (inode.kind == FileKind::Segment || inode.kind == FileKind::Semaphores ||
      inode.kind == FileKind::MessageQueue)
    return true;
  return inode.kind == FileKind::Regular &&
         ((inode.was_mapped_shared && !job().is_in_build) || is_within(name.path, shm_directory));
}

bool is_meant_to_persist(std::string_view path) {
  // A `--keep` glob may match the full path, or the name as `shm_open` or `mq_open` spells it.
  const std::size_t name_start = is_within(path, shm_directory)   ? shm_directory.size()
                                 : path.starts_with(queue_prefix) ? queue_prefix.size()
                                                                  : 0;
  return model::fits_any(job().keep, std::string(path)) ||
         model::fits_any(job().keep, std::string(path.substr(name_start)));
}

void report_if_leaked(const Name& name) {
  const Inode* const inode = find_inode(static_cast<Id>(final_value(name.file)));
  if (inode == nullptr || !is_shared_memory(name, *inode) || is_meant_to_persist(name.path)) return;
  const std::string_view alias = &name == inode->first_name ? "" : text(" as {}", name.path);
  end_with_finding(model::BugKind::Leak, text("{} outlives the job{}", inode->object.label, alias),
                   inode->creation);
}

}  // namespace
}  // namespace files

void report_leaks() {
  report_unnoticed_failures();
  if (job().leaks == model::LeakPolicy::Never) return;
  if (job().leaks == model::LeakPolicy::NoCrash && fault_fired(model::Fault::Crash)) return;
  files::for_each_name([](const files::Name& name) { files::report_if_leaked(name); });
}

}  // namespace shmcheck::sim
