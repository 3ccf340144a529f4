// Runs a property against a copy of impl/ in which one text is replaced.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {

struct Patch {
  /// Relative to impl/.
  std::string file;
  std::string old_text;
  std::string new_text;
};

/// Where `text` is in that file of impl/. Throws unless it is there exactly once.
std::size_t position_in_runtime(const std::string& file, const std::string& text);

/// `property` is the full name of a test in properties/. `environment` is as in docs/properties.md.
Outcome run_property(const std::string& property, const Patch& patch, std::vector<std::string> environment);

/// Only a bug that the simulator finds counts: no build error, unsupported call or unfinished search.
testing::AssertionResult catches(const std::string& property, const Patch& patch);

namespace property {

constexpr const char* barrier_safety = "In/NodeProperty.BarrierIsSafe/Simulated";
constexpr const char* barrier_progress = "In/NodeProperty.BarrierProgresses/Simulated";
constexpr const char* barrier_wakes = "NoWakeIsLost.InTheBarrier";
constexpr const char* early_deadline = "AnEarlyRank.SpoilsNoRoundThatHasEnded";
constexpr const char* blocks = "In/NodeProperty.BlocksMatchTheirModel/Simulated";
constexpr const char* segment_life = "In/SegmentProperty.LifeCycleMatchesItsModel/Simulated";
constexpr const char* segment_faults = "SegmentUnderFaults.AFailedCreateLeavesNothing";
constexpr const char* early_open = "AnEarlyRank.OpensAWholeSegmentOrNone";
constexpr const char* queue_delivery = "In/QueueProperty.DeliversEachWritersMessagesOnceAndInOrder/Simulated";
constexpr const char* queue_death = "In/QueueProperty.NamesADeadWriterAfterItsMessages/Simulated";
constexpr const char* queue_rivals = "In/QueueProperty.HasOneInitialiserAmongRivalJobs/Simulated";
constexpr const char* queue_persistence = "In/QueueProperty.ALaterJobFindsItIntact/Simulated";
constexpr const char* early_last = "AnEarlyRank.IsNotGoneBeforeItsLastMessage";
constexpr const char* queue_fullness = "Linearizable.TheQueueIsFullOnlyIfItWas";
constexpr const char* queue_wakes = "NoWakeIsLost.InTheQueue";
constexpr const char* connection_delivery =
    "In/ConnectionsProperty.DeliverEachSendersBuffersOnceAndInOrder/Simulated";
constexpr const char* connection_wakes = "NoWakeIsLost.InConnections";
constexpr const char* early_finish = "AnEarlyRank.LeavesNoRingBehind";
constexpr const char* codec_faults = "CodecUnderFaults.FailedAllocationLeavesTheBufferAsItWas";
constexpr const char* post_epochs = "In/WindowProperty.NoOperationLandsOutsideItsExposure/Simulated";
constexpr const char* lock_epochs = "In/WindowProperty.LocksExcludeAndFreeingWaitsForThem/Simulated";
constexpr const char* lock_all_epochs = "In/WindowProperty.AccumulatesAreAtomicAndFlushesComplete/Simulated";
constexpr const char* wrong_calls = "In/WindowProperty.WrongCallsFailAndChangeNothing/Simulated";
constexpr const char* early_request = "AWindowRequest.NeitherPrecedesCreationNorOutlivesFree";
constexpr const char* late_request = "AWindowRequest.IsNotOvertakenByTheNextEpoch";
constexpr const char* unserved_request = "AWindowRequest.IsCarriedOutWhenItsExposureEnds";
constexpr const char* unlock_wakes = "NoWakeIsLost.ByAnUnlock";
constexpr const char* fence_order = "WindowOrders.AFenceOrdersPlainAccesses";
constexpr const char* lock_order = "WindowOrders.AReaderAndAWriterExcludeEachOther";
constexpr const char* replacement_order = "WindowOrders.AReplacementHandsOver";
constexpr const char* sum_order = "WindowOrders.ASumHandsOver";
constexpr const char* maximum_order = "WindowOrders.AMaximumHandsOver";
constexpr const char* flush_order = "WindowOrders.AFlushIsAFullFence";
constexpr const char* guard_order = "WindowOrders.WideElementsAreAddedInTurn";

}  // namespace property
}  // namespace shmcheck::tests
