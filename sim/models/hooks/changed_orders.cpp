// Hooks that stand before those of the atomics, and give them the orders that the job asks for. Only such a
// job has them, so that others pay nothing.
#include <array>

#include "shmcheck/sim/api/atomics.hpp"
#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/models/hooks/hooks.hpp"

namespace shmcheck::sim {
namespace {

/// In the order of `Order`.
constexpr std::array order_numbers{__ATOMIC_RELAXED, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE, __ATOMIC_ACQ_REL,
                                   __ATOMIC_SEQ_CST};

int number_of(Order order) { return order_numbers.at(static_cast<std::size_t>(order)); }

constexpr std::array reordered_operations{"load",      "store",    "exchange",  "fetch_add",  "fetch_sub",
                                          "fetch_and", "fetch_or", "fetch_xor", "fetch_nand", "fence"};
enum Reordered : std::uint8_t { Loads, Stores, Exchanges, Fences = reordered_operations.size() - 1 };

/// A hook whose last argument is its order. `Operation` is an index into `reordered_operations`.
template <std::size_t Operation, class Result, class... Arguments>
struct OneOrder {
  static void intercept(Imports& imports, std::string_view name) { usual = imports.intercept(name, hook); }

  static Result hook(Arguments... arguments, int order) {
    return usual(arguments...,
                 number_of(orders_in_force(reordered_operations[Operation], {order_of(order)}).order));
  }

  static inline Result (*usual)(Arguments..., int) = nullptr;
};

/// A hook of a compare-exchange. `IsWeak` tells two of the same type apart.
template <bool IsWeak, class Result, class... Arguments>
struct TwoOrders {
  static void intercept(Imports& imports, std::string_view name) { usual = imports.intercept(name, hook); }

  static Result hook(Arguments... arguments, int success, int failure) {
    const model::Orders orders = orders_in_force("compare_exchange", {order_of(success), order_of(failure)});
    return usual(arguments..., number_of(orders.order), number_of(orders.on_failure));
  }

  static inline Result (*usual)(Arguments..., int, int) = nullptr;
};

template <class T>
void intercept_atomics(Imports& imports) {
  const auto hook_of = [](const char* operation) {
    return fmt::format("__tsan_atomic{}_{}", 8 * sizeof(T), operation);
  };
  OneOrder<Loads, T, const T*>::intercept(imports, hook_of("load"));
  OneOrder<Stores, void, T*, T>::intercept(imports, hook_of("store"));
  [&]<std::size_t... Update>(std::index_sequence<Update...>) {
    (OneOrder<Exchanges + Update, T, T*, T>::intercept(imports,
                                                       hook_of(reordered_operations[Exchanges + Update])),
     ...);
  }
  (std::make_index_sequence<Fences - Exchanges>());
  TwoOrders<false, T, T*, T, T>::intercept(imports, hook_of("compare_exchange_val"));
  TwoOrders<false, int, T*, T*, T>::intercept(imports, hook_of("compare_exchange_strong"));
  TwoOrders<true, int, T*, T*, T>::intercept(imports, hook_of("compare_exchange_weak"));
}

}  // namespace

void add_order_changes(Imports& imports) {
  intercept_atomics<std::uint8_t>(imports);
  intercept_atomics<std::uint16_t>(imports);
  intercept_atomics<std::uint32_t>(imports);
  intercept_atomics<std::uint64_t>(imports);
  intercept_atomics<Value>(imports);
  OneOrder<Fences, void>::intercept(imports, "__tsan_atomic_thread_fence");
  OneOrder<Loads, void, std::size_t, void*, void*>::intercept(imports, "__atomic_load");
  OneOrder<Stores, void, std::size_t, void*, void*>::intercept(imports, "__atomic_store");
  OneOrder<Exchanges, void, std::size_t, void*, void*, void*>::intercept(imports, "__atomic_exchange");
  TwoOrders<false, bool, std::size_t, void*, void*, void*>::intercept(imports, "__atomic_compare_exchange");
}

}  // namespace shmcheck::sim
