// The codec's property in the simulator. Those that need ASan and UBSan are in codec_sanitized/.
#include "shmcheck/properties/codec_items.hpp"
#include "shmcheck/properties/property.hpp"

namespace shmcheck::properties {
namespace {

/// Each allocation fails in turn, for short workloads also each pair. The scenario then compares the buffer
/// with what it was, tries again, and must end with the model's bytes.
TEST(CodecUnderFaults, FailedAllocationLeavesTheBufferAsItWas) {
  const Scenario scenario("codec");
  const Property property{
      .cases = 24,
      .must_reach = {"receiving fails", "a first pack fails", "a buffer with items cannot grow",
                     "unpacking fails after the first item", "making a value fails", "a dump fails"}};
  EXPECT_TRUE(holds(property, [&](Trial& trial) {
    // Those that the scenario knows: uint32, string, byte object, application context and notify data.
    constexpr std::array<model::WireTag, 5> tags = {10, 14, 15, 31, 34};
    RunOptions run{
        .ranks = 1, .search = Search::Exhaustive, .executions = 100'000, .faults = {model::Fault::Errors}};
    std::size_t bytes = 0;
    for (int items = between(1, 3); items > 0; --items) {
      const model::WireItem item = any_item({tags[up_to(tags.size() - 1)], true}, up_to(1) == 0 ? 12 : 100);
      const std::string packed = model::wire_bytes(item);
      bytes += packed.size();
      if (bytes < 12'000) run.arguments.push_back(to_hex(packed));
    }
    run.max_faults = bytes < 100 ? 2 : 1;
    if (up_to(2) == 2) {
      // A byte object that is sure to need another page.
      run.arguments.push_back(to_hex(model::wire_bytes({15, {{.bytes = std::string(4096, 'x')}}})));
      run.max_faults = 1;
    }
    trial.run(scenario, World::Simulated, run);
  }));
}

}  // namespace
}  // namespace shmcheck::properties
