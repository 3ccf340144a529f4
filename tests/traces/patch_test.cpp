// How changes of orders are written into source.
#include <gtest/gtest.h>

#include "shmcheck/tests/support/support.hpp"
#include "shmcheck/traces/order_patch.hpp"

namespace shmcheck::traces {
namespace {

using enum model::Order;

struct Rewrite {
  std::string before;
  std::string operation;
  model::Orders from;
  model::Orders to;
  /// Empty if the call must be left alone.
  std::string after;
};

TEST(Patch, KeepsTheStyleOfEachCall) {
  const std::vector<Rewrite> rewrites{
      {"x = atomic_load(&a);",
       "load",
       {SeqCst},
       {Acquire},
       "x = atomic_load_explicit(&a, memory_order_acquire);"},
      {"std::atomic_store(&a, f(1, 2));",
       "store",
       {SeqCst},
       {Release},
       "std::atomic_store_explicit(&a, f(1, 2), std::memory_order_release);"},
      {"__atomic_add_fetch(p, 1, __ATOMIC_SEQ_CST);",
       "fetch_add",
       {SeqCst},
       {AcquireRelease},
       "__atomic_add_fetch(p, 1, __ATOMIC_ACQ_REL);"},
      {"a.load(/* é */);", "load", {SeqCst}, {Relaxed}, "a.load(std::memory_order_relaxed/* é */);"},
      {"a->load(std::memory_order::consume);\r",
       "load",
       {Acquire},
       {SeqCst},
       "a->load(std::memory_order::seq_cst);\r"},
      {"a.load() + b.load(boost::memory_order_relaxed);",
       "load",
       {Relaxed},
       {Acquire},
       "a.load() + b.load(boost::memory_order_acquire);"},
      {"a.compare_exchange_weak(e, \")\"[0]);",
       "compare_exchange",
       {SeqCst, SeqCst},
       {Release},
       "a.compare_exchange_weak(e, \")\"[0], std::memory_order_release);"},
      {"a.compare_exchange_weak(e, d, MO);",
       "compare_exchange",
       {SeqCst, SeqCst},
       {Acquire},
       "a.compare_exchange_weak(e, d, std::memory_order_acquire, std::memory_order_relaxed);"},
      {"atomic_compare_exchange_strong(&a,\n &e, d);",
       "compare_exchange",
       {SeqCst, SeqCst},
       {Acquire, Acquire},
       "atomic_compare_exchange_strong_explicit(&a,\n &e, d, memory_order_acquire, memory_order_acquire);"},
      {"atomic_thread_fence(memory_order_seq_cst);",
       "fence",
       {SeqCst},
       {Release},
       "atomic_thread_fence(memory_order_release);"},
      {"a.store(1, order);", "store", {SeqCst}, {Release}, ""},
      {"a.store(1, memory_order_relaxed);", "store", {SeqCst}, {Release}, ""},
      {"a = 1; // a.store(1);", "store", {SeqCst}, {Release}, ""},
      {"#define PUT a.store(1)", "store", {SeqCst}, {Release}, ""}};
  const tests::TempFolder folder;
  for (const auto& [before, operation, from, to, after] : rewrites) {
    const std::string path = folder.write("a b.c", "{\n" + before + "\n}");
    const model::OrderSite site{{path, 2}, operation, from};
    const OrderPatch patch = patch_for({{site, to}}, {site});
    EXPECT_EQ(patch.left_out.size(), after.empty() ? 1 : 0) << before;
    if (after.empty()) continue;
    const tests::Outcome applied =
        tests::run({"patch", "--binary", "-p1", "-i", folder.write("patch", patch.diff)}, {"/"});
    EXPECT_EQ(tests::read_file(path), "{\n" + after + "\n}") << applied;
  }
}

}  // namespace
}  // namespace shmcheck::traces
