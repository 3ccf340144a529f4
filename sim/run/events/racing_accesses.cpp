// Makes relaxed atomic accesses of the plain ones from refined sites.
//
// The program, or a model, makes the access itself after the check has returned. So a load's values are put
// in memory until the next hook, and a store's are taken from there. One statement or call can have several
// checks before any of its accesses, as a copy does.
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/run/core/events.hpp"
#include "shmcheck/sim/run/core/pending_access.hpp"
#include "shmcheck/sim/run/recording/recorder.hpp"

namespace shmcheck::sim {
namespace {

StoreCode store_code_at(std::uint64_t code, std::uint64_t address) {
  const bool is_to_stack = running().is_on_stack(address);
  const auto [entry, is_new] = engine().sites.store_codes.try_emplace({code, is_to_stack});
  if (is_new) entry->second = read_store_code(code, is_to_stack);
  return entry->second;
}

/// The work of earlier checks whose accesses are still to come, set aside while other threads may run.
struct Unmade {
  OtherBytes loaded;
  std::optional<PendingStore> store;
};

Unmade take_unmade(std::uint64_t address, Use use) {
  PendingAccess& pending = pending_access;
  const Gate& gate = running().gate;
  const bool is_same_call = pending.code == gate.registers.rip && pending.contacts == gate.contacts;
  Unmade unmade;
  if ((pending.work & PendingAccess::Store) != 0) {
    const PendingStore& store = pending.store;
    // A large struct is copied by `memcpy`, which announces the write again.
    const bool is_again = use == Use::Write && address == store.before.address;
    const bool is_next =
        store.code == gate.registers.rip
            ? is_same_call && (use == Use::Read || store.is_held)
            : store_code_at(store.code, store.before.address).next_call == gate.registers.rip;
    const bool is_to_come = is_next && (use == Use::Read || is_again) && store.before.is_as_memory();
    if (!is_to_come) return unmade;
    pending.work &= static_cast<std::uint8_t>(~PendingAccess::Store);
    if (!is_again) unmade.store = store;
    if (recording()) engine().recorder->drop_open_call();
  }
  if ((pending.work & PendingAccess::Restore) != 0) {
    restore_stale_values();
    if (is_same_call && (use == Use::Write || address != pending.hidden[1].address))
      unmade.loaded = pending.hidden[1];
  }
  return unmade;
}

void require_valid(std::uint64_t address, std::uint64_t size, Use use) {
  for (std::uint64_t next = address; next < address + size; next = (next | (largest_plain_word - 1)) + 1)
    identity_of_word(next, 1, use);
  identity_of_word(address + size - 1, 1, use);
}

OtherBytes run_load_events(std::uint64_t address, std::uint64_t size, AccessSite site) {
  OtherBytes loaded(address, size);
  loaded.for_each_word(largest_plain_word, [&](const Target& word) {
    begin_atomic("plain load", Use::Read, word);
    loaded.set(word, relaxed_load({word, site, true}));
  });
  return loaded;
}

void open_store(const PendingStore& store) {
  const auto size = static_cast<std::uint8_t>(std::min<std::uint64_t>(store.before.size, largest_plain_word));
  const std::uint64_t address = store.before.address;
  const bool is_aligned = std::has_single_bit(size) && address % size == 0;
  begin_atomic(store.is_plain ? "plain store" : "volatile store", Use::Write,
               {layout::pointer(address), is_aligned ? size : std::uint8_t{1}});
}

}  // namespace

void check_by_site(std::uint64_t address, std::uint64_t size, Use use, std::string_view operation,
                   FunctionRef<void()> check) {
  Thread& self = running();
  const std::uint64_t code = self.gate.registers.rip;
  auto [earlier_load, store] = take_unmade(address, use);
  finish_pending_access();

  const AccessSite site = current_site(self.is_on_stack(address));
  OtherBytes load;
  if (size == 0 || self.is_freeing || word_size_of(site) == 0 || is_private(layout::pointer(address))) {
    check();
  } else {
    if (self.is_monitored()) engine().models.judge_plain_access(address, size, use, operation);
    require_valid(address, size, use);
    if (use == Use::Read || store_code_at(code, address).reads_first)
      load = run_load_events(address, size, site);
    if (use == Use::Write) store = {{address, size}, site, true};
  }

  if (store) {
    open_store(*store);
    pending_access.store = {
        {store->before.address, store->before.size}, store->site, store->is_plain, use == Use::Read, code};
    pending_access.work |= PendingAccess::Store;
    begin_store_of_words(store->before.address, store->before.size);
  }
  if (earlier_load.size != 0 || load.size != 0) {
    pending_access.hidden = load.size != 0 ? std::array{earlier_load, load} : std::array{load, earlier_load};
    for (OtherBytes& bytes : pending_access.hidden) bytes.swap_with_memory();
    pending_access.work |= PendingAccess::Restore;
  }
  pending_access.code = code;
  pending_access.contacts = self.gate.contacts;
}

}  // namespace shmcheck::sim
