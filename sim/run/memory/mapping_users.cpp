#include "shmcheck/sim/run/memory/mapping_users.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <vector>

#include "shmcheck/sim/api/history.hpp"
#include "shmcheck/sim/run/core/regions.hpp"

namespace shmcheck::sim {
namespace {

struct MadeMapping {
  AddressRange addresses;
  Moment made;
};

/// One thread's accesses to what has been its `NearMemory`.
struct MappingUse {
  ThreadId thread = none;
  AddressRange addresses;
  std::uint32_t latest_epoch = 0;
};

struct MappingUsers {
  std::pmr::vector<MadeMapping> made{arena()};
  /// Only memory that can be read and written becomes near, so the uses of these addresses are not known.
  std::pmr::vector<AddressRange> never_near{arena()};
  /// By thread and first address.
  std::pmr::map<std::pair<ThreadId, std::uint64_t>, MappingUse> uses{arena()};
};

ExecutionLocal<MappingUsers> mapping_users;
ThreadLocal<MappingUse*> latest_mapping_use;

bool share_an_address(AddressRange one, AddressRange other) {
  return one.begin < other.end && other.begin < one.end;
}

/// A thread can have a mapping's address only from the thread that made it.
bool could_know(const model::WordAccess& access, AddressRange addresses) {
  const Graph& graph = *engine().graph;
  if (running().process->has_chosen_addresses || access.epoch <= graph.first_index(access.thread))
    return true;
  const std::pmr::vector<MadeMapping>& all = mapping_users.get().made;
  const auto latest = std::find_if(all.rbegin(), all.rend(), [&](const MadeMapping& each) {
    return each.addresses.contains(addresses.begin);
  });
  return latest == all.rend() || latest->made.thread == access.thread ||
         graph.depends_on(graph.event_at(access.thread, access.epoch - 1),
                          {.thread = latest->made.thread, .index = latest->made.events});
}

}  // namespace

void note_new_mapping(const Mapping& mapping) {
  if (running().process->is_threaded && !running().process->has_chosen_addresses)
    mapping_users.get().made.push_back({mapping.range, this_moment()});
  note_protection(mapping);
}

void note_protection(const Mapping& mapping) {
  if (mapping.protection != (PROT_READ | PROT_WRITE) && mapping.protection != PROT_NONE)
    mapping_users.get().never_near.push_back(mapping.range);
}

void note_mapping_use(std::uint64_t identity, std::uint32_t epoch) {
  const Thread& self = running();
  if (identity - self.near.identity >= self.near.bytes) return;
  MappingUse*& use = latest_mapping_use.get();
  if (use == nullptr || use->addresses.begin != self.near.begin || use->thread != self.id)
    use = &mapping_users.get().uses[{self.id, self.near.begin}];
  *use = {self.id, {self.near.begin, std::max(use->addresses.end, self.near.begin + self.near.bytes)}, epoch};
}

bool may_have_used(const model::WordAccess& access, AddressRange addresses) {
  if (!could_know(access, addresses)) return false;
  const MappingUsers& users = mapping_users.get();
  const auto overlaps = [&](AddressRange other) { return share_an_address(addresses, other); };
  return std::ranges::any_of(users.never_near, overlaps) ||
         std::ranges::any_of(users.uses, [&](const auto& entry) {
           const MappingUse& use = entry.second;
           return use.thread == access.thread && use.latest_epoch >= access.epoch && overlaps(use.addresses);
         });
}

}  // namespace shmcheck::sim
