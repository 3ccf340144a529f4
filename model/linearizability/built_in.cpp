// Equal contents give equal states, which keeps the searches small.
#include "shmcheck/model/linearizability/built_in.hpp"

#include <algorithm>
#include <utility>

namespace shmcheck::model::linear {
namespace {

enum class Taken : std::uint8_t { Oldest, Newest };

Number apply_to_sequence(State& items, const Operation& operation, Number capacity, Taken taken) {
  if (operation.name == "size") return std::ssize(items);
  if (operation.name == "push") {
    if (capacity != 0 && std::ssize(items) >= capacity) return 0;
    items.push_back(operation.first);
    return 1;
  }
  if (items.empty()) return no_value;
  const auto item = taken == Taken::Oldest ? items.begin() : items.end() - 1;
  const Number value = *item;
  if (operation.name == "pop") items.erase(item);
  return value;
}

Number apply_to_set(State& members, const Operation& operation) {
  if (operation.name == "size") return std::ssize(members);
  const auto place = std::ranges::lower_bound(members, operation.first);
  const bool is_member = place != members.end() && *place == operation.first;
  if (operation.name == "insert" && !is_member) members.insert(place, operation.first);
  if (operation.name == "remove" && is_member) members.erase(place);
  return is_member == (operation.name == "insert") ? 0 : 1;
}

/// Each key is followed by its value.
Number apply_to_map(State& entries, const Operation& operation) {
  if (operation.name == "size") return std::ssize(entries) / 2;
  auto place = entries.begin();
  while (place != entries.end() && *place < operation.first) place += 2;
  const bool has_key = place != entries.end() && *place == operation.first;
  const Number old = has_key ? place[1] : no_value;
  const bool adds = operation.name == "put" || operation.name == "insert";
  if (adds && !has_key) entries.insert(place, {operation.first, operation.second});
  if (operation.name == "put" && has_key) place[1] = operation.second;
  if (operation.name == "remove" && has_key) entries.erase(place, place + 2);
  if (operation.name == "insert") return has_key ? 0 : 1;
  return old;
}

Number apply_to_register(State& state, const Operation& operation) {
  const Number old = state[0];
  if (operation.name == "write" || operation.name == "exchange") state[0] = operation.first;
  if (operation.name == "add")
    state[0] = static_cast<Number>(static_cast<std::uint64_t>(old) + operation.first);
  if (operation.name == "compare_exchange" && old == operation.first) state[0] = operation.second;
  return operation.name == "write" ? any_result : old;
}

Number apply_to_lock(State& state, const Operation& operation) {
  const bool unlocks = operation.name == "unlock";
  const bool was_held = std::exchange(state[0], unlocks ? 0 : 1) != 0;
  if (operation.name == "try_lock") return was_held ? 0 : 1;
  return was_held == unlocks ? any_result : would_block;
}

}  // namespace

std::optional<Specification> built_in(std::string_view kind, Number parameter) {
  if (kind == "queue" || kind == "stack") {
    const Taken taken = kind == "queue" ? Taken::Oldest : Taken::Newest;
    return Specification{{}, [=](State& items, const Operation& operation) {
                           return apply_to_sequence(items, operation, parameter, taken);
                         }};
  }
  if (kind == "set") return Specification{{}, apply_to_set};
  if (kind == "map") return Specification{{}, apply_to_map};
  if (kind == "register") return Specification{{parameter}, apply_to_register};
  if (kind == "lock") return Specification{{0}, apply_to_lock};
  return std::nullopt;
}

std::vector<std::string_view> operations_of(std::string_view kind) {
  if (kind == "queue" || kind == "stack") return {"push", "pop", "peek", "size"};
  if (kind == "set") return {"insert", "remove", "contains", "size"};
  if (kind == "map") return {"put", "insert", "get", "remove", "size"};
  if (kind == "register") return {"read", "write", "exchange", "add", "compare_exchange"};
  if (kind == "lock") return {"lock", "try_lock", "unlock"};
  return {};
}

}  // namespace shmcheck::model::linear
