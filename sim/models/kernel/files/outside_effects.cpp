// What an execution prints, and the files that it changes, for a program that is run directly.
#include <sys/stat.h>

#include "shmcheck/sim/models/kernel/file_system.hpp"
#include "shmcheck/sim/models/kernel/files/host_files.hpp"
#include "shmcheck/sim/models/kernel/files/names.hpp"

namespace shmcheck::sim {
namespace files {
namespace {

struct Transcript {
  std::pmr::vector<std::pair<int, std::string_view>> pieces{arena()};
};

ExecutionLocal<Transcript> transcript;
bool keeps_transcript = false;

std::string final_contents(const Inode& inode) {
  if (inode.awaits_contents) return std::string(host_contents(inode.first_name->path));
  const std::span<const std::byte> used = used_bytes(inode.object);
  std::string bytes(reinterpret_cast<const char*>(used.data()), used.size());
  bytes.resize(static_cast<std::size_t>(final_value(inode.object.size)));
  return bytes;
}

void add_change(const Name& name, model::OutsideEffects& effects) {
  const Inode* const before = find_inode(static_cast<Id>(name.file.initial));
  const Inode* const after = find_inode(static_cast<Id>(final_value(name.file)));
  if (!is_on_real_disk(name.path) || (after == before && (after == nullptr || !after->may_have_changed)))
    return;
  if (after == nullptr) return effects.files.push_back({std::string(name.path)});
  const auto permissions = static_cast<mode_t>(final_value(after->permissions));
  if (after->kind == FileKind::Directory)
    effects.files.push_back({std::string(name.path), S_IFDIR | permissions});
  if (after->kind == FileKind::Regular)
    effects.files.push_back({std::string(name.path), S_IFREG | permissions, final_contents(*after)});
}

}  // namespace
}  // namespace files

void write_captured(int descriptor, std::string_view text) {
  capture_output(text);
  if (files::keeps_transcript) files::transcript.get().pieces.emplace_back(descriptor, keep_text(text));
}

void keep_output_for_effects(bool keeps) { files::keeps_transcript = keeps; }

model::OutsideEffects effects_on_files() {
  model::OutsideEffects effects{.is_sequential = !files::has_shared_a_file()};
  for (const auto& [descriptor, text] : files::transcript.get().pieces) {
    if (effects.output.empty() || effects.output.back().descriptor != descriptor)
      effects.output.push_back({descriptor});
    effects.output.back().text += text;
  }
  if (effects.is_sequential)
    files::for_each_name([&](const files::Name& name) { files::add_change(name, effects); });
  return effects;
}

}  // namespace shmcheck::sim
