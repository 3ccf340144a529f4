// Weakens each memory order of the runtime in turn, to show that none is stronger than it has to be.
#include <algorithm>
#include <filesystem>
#include <set>

#include "shmcheck/tests/planted/patch.hpp"

namespace shmcheck::tests {
namespace {

using namespace property;

constexpr std::string_view order_prefix = "memory_order";

struct Order {
  const char* name;
  const char* property;
  std::string file;
  /// Occurs once in the file, and holds one order.
  std::string text;
};

void PrintTo(const Order& order, std::ostream* out) { *out << order.name; }

std::vector<Order> orders() {
  const char* barrier = "barrier/barrier.cpp";
  const char* segment = "segment/segment.cpp";
  const char* inboxes = "queue/inboxes.cpp";
  const char* neighbours = "queue/neighbours.cpp";
  const char* ring = "connections/ring.hpp";
  const char* signal = "window/signal.cpp";
  const char* update = "window/update.cpp";
  const std::string fence = "std::atomic_thread_fence(std::memory_order_seq_cst);\n";
  return {
      {"BarrierFlagLoad", barrier_safety, barrier, "flag(member).load(std::memory_order_acquire)"},
      {"BarrierFlagStore", barrier_safety, barrier, "own.store(sense_, std::memory_order_release)"},
      {"BarrierAbandonedLoad", early_deadline, barrier, "abandoned().load(std::memory_order_acquire)"},
      {"BarrierAbandonedStore", early_deadline, barrier, "(blamed) + 1, std::memory_order_release)"},
      {"SegmentMagicLoad", early_open, segment, "magic.load(std::memory_order_acquire)"},
      {"SegmentMagicStore", early_open, segment, "magic_number, std::memory_order_release)"},
      {"InboxHeadLoad", queue_delivery, inboxes, "head.load(std::memory_order_acquire)"},
      {"InboxHeadStore", queue_delivery, inboxes, "head.store(position + 1, std::memory_order_release)"},
      {"InboxTailLoad", queue_delivery, inboxes, "own.tail.load(std::memory_order_acquire)"},
      {"InboxTailLoadOfAWriter", queue_fullness, inboxes, "(inbox).tail.load(std::memory_order_acquire)"},
      {"InboxTailStore", queue_delivery, inboxes, "tail.store(*position + 1, std::memory_order_release)"},
      {"AttendanceLoad", early_last, neighbours, "attendance.load(std::memory_order_acquire)"},
      {"AttendanceStore", early_last, neighbours, "attendance.store(how, std::memory_order_release)"},
      {"SleeperFence", queue_wakes, neighbours, fence + "}"},
      {"WakeFence", queue_wakes, neighbours, fence + "  wake_if_asleep"},
      {"WakeAllFence", queue_wakes, neighbours, fence + "  for ("},
      {"RingWrittenLoad", connection_delivery, ring, "written.load(std::memory_order_acquire)"},
      {"RingReadLoad", connection_delivery, ring, "read.load(std::memory_order_acquire)"},
      {"RingStore", connection_delivery, ring, "store(position_, std::memory_order_release)"},
      {"LeaveFence", early_finish, "connections/connections.cpp", fence},
      {"SignalStore", fence_order, signal, "store(value, std::memory_order_release)"},
      {"SignalLoad", fence_order, signal, "load(std::memory_order_acquire)"},
      {"SignalClaim", guard_order, signal, "exchange(1, std::memory_order_acquire)"},
      {"WindowFence", flush_order, signal, "fence(std::memory_order_seq_cst)"},
      {"UpdateLoad", sum_order, update, "load(std::memory_order_acquire)"},
      {"UpdateExchange", replacement_order, update, "exchange(operand, std::memory_order_acq_rel)"},
      {"UpdateAdd", sum_order, update, "add(operand, std::memory_order_acq_rel)"},
      {"UpdateSwap", maximum_order, update, "after, std::memory_order_acq_rel)"},
  };
}

/// By one step, where the operation has a step between its order and none.
std::string weakened(std::string text) {
  const bool is_full_fence = text.find("fence(std::memory_order_seq_cst") != std::string::npos;
  const std::size_t at = text.find(order_prefix);
  return text.replace(at, text.find(')', at) - at,
                      is_full_fence ? "memory_order_acq_rel" : "memory_order_relaxed");
}

class WeakerOrder : public testing::TestWithParam<Order> {};

TEST_P(WeakerOrder, IsCaught) {
  const Order& order = GetParam();
  EXPECT_TRUE(catches(order.property, {order.file, order.text, weakened(order.text)}));
}

INSTANTIATE_TEST_SUITE_P(Each, WeakerOrder, testing::ValuesIn(orders()),
                         [](const auto& order) { return order.param.name; });

std::string place(const std::string& file, std::size_t at) {
  const std::string before = read_file(SHMCHECK_SOURCE_DIR "/impl/" + file).substr(0, at);
  return file + ":" + std::to_string(std::ranges::count(before, '\n') + 1) + ":" +
         std::to_string(at - before.rfind('\n'));
}

/// The places in impl/ where `mark` begins a rest of a statement that `counts`.
std::set<std::string> places_of(std::string_view mark, bool (*counts)(std::string_view)) {
  const std::filesystem::path runtime = SHMCHECK_SOURCE_DIR "/impl";
  std::set<std::string> places;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(runtime)) {
    if (!entry.is_regular_file()) continue;
    const std::string text = read_file(entry.path());
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
      if (counts(text.substr(at, text.find(';', at) - at)))
        places.insert(place(entry.path().lexically_relative(runtime), at));
    }
  }
  return places;
}

TEST(Orders, AreAllListed) {
  std::set<std::string> listed;
  for (const Order& order : orders()) {
    listed.insert(
        place(order.file, position_in_runtime(order.file, order.text) + order.text.find(order_prefix)));
  }
  EXPECT_EQ(places_of(order_prefix,
                      [](std::string_view rest) { return !rest.starts_with("memory_order_relaxed"); }),
            listed);
}

// An order that is left out is `seq_cst`, and would escape the list.
TEST(Orders, AreAllSpeltOut) {
  for (const char* call :
       {".load(", ".store(", ".exchange(", ".fetch_", ".compare_exchange_", ".test_and_set("}) {
    EXPECT_EQ(
        places_of(call,
                  [](std::string_view rest) { return rest.find(order_prefix) == std::string_view::npos; }),
        std::set<std::string>());
  }
}

}  // namespace
}  // namespace shmcheck::tests
