// The codec against the model of its wire format, under ASan and UBSan. It is a binary of its own, because
// the simulator cannot run in a process with ASan.
#include <rapidcheck/Assertions.h>
#include <rapidcheck/Log.h>
#include <sanitizer/asan_interface.h>

#include <cerrno>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/properties/codec_items.hpp"
#include "shmcheck/properties/codec_sanitized/typed_calls.hpp"
#include "shmcheck/properties/property.hpp"

namespace shmcheck::properties {
namespace {

using model::WireField;
using model::WireItem;

std::string_view items_of(const Buffer& buffer) {
  return std::string_view(reinterpret_cast<const char*>(buffer.bytes().data()), buffer.size())
      .substr(Buffer::header_bytes);
}

Buffer receive(std::string_view items) {
  const std::string bytes = std::string(model::wire_header).append(items);
  Buffer buffer = std::move(*Buffer::from_bytes(std::as_bytes(std::span(bytes))));
  // Or else the rest of the last page would hide a read past the end.
  if (!items.empty())
    ASAN_POISON_MEMORY_REGION(buffer.bytes().data() + buffer.size(), buffer.capacity() - buffer.size());
  return buffer;
}

struct Case {
  WireField field;
  WireItem item;
  std::string bytes;
};

Case any_case(unsigned budget, const WireField& field = any_field()) {
  const WireItem item = any_item(field, budget);
  const std::string bytes = model::wire_bytes(item);
  RC_LOG() << "item: " << to_hex(bytes) << "\n";
  return {field, item, bytes};
}

std::string state_of_type(model::WireTag tag) { return "an item has tag " + std::to_string(tag); }

TEST(CodecProperty, NestedValuesRoundTripAsTheModelsBytes) {
  Property property{.cases = 250,
                    .must_reach = {"records nest 4 deep", "a count is long", state_of_type(tree_tag)}};
  for (model::WireTag tag = 1; tag <= model::last_built_in_wire_tag; ++tag)
    property.must_reach.insert(state_of_type(tag));
  EXPECT_TRUE(holds(property, [](Trial& trial) {
    std::vector<Case> cases;
    std::string expected;
    Buffer sent;
    for (int items = between(1, 6); items > 0; --items) {
      const Case& next = cases.emplace_back(any_case(100));
      std::size_t ignored = 0;
      RC_ASSERT(static_cast<bool>(typed_calls(next.field).pack(sent, next.item, ignored)));
      expected += next.bytes;
      if (!next.item.values.empty()) trial.reach(state_of_type(next.item.tag));
      if (model::wire_depth(next.item) >= 4) trial.reach("records nest 4 deep");
      if (next.item.values.size() >= 255) trial.reach("a count is long");
    }
    RC_ASSERT(std::string(items_of(sent)) == expected);

    // No two values have the same bytes, so the same bytes again mean the same values, also for NaNs.
    Buffer received = receive(expected);
    Buffer again;
    for (const Case& next : cases)
      RC_ASSERT(static_cast<bool>(typed_calls(next.field).forward(received, again)));
    RC_ASSERT(received.at_end());
    RC_ASSERT(std::string(items_of(again)) == expected);
  }));
}

TEST(CodecProperty, PredictedSizeIsPackedSize) {
  const Property property{
      .cases = 150,
      .must_reach = {"the longest short count", "the shortest long count", "a buffer with items grows"}};
  EXPECT_TRUE(holds(property, [](Trial& trial) {
    Buffer buffer;
    for (int items = between(1, 8); items > 0; --items) {
      Case next = any_case(100);
      if (next.field.array && !next.item.values.empty() && next.bytes.size() < 40) {
        next.item.values.resize(between(253, 256), model::WireValue(next.item.values[0]));
        if (next.item.values.size() == 254) trial.reach("the longest short count");
        if (next.item.values.size() == 255) trial.reach("the shortest long count");
      }
      const std::size_t size = buffer.size();
      const std::size_t capacity = buffer.capacity();
      std::size_t predicted = 0;
      RC_ASSERT(static_cast<bool>(typed_calls(next.field).pack(buffer, next.item, predicted)));
      RC_ASSERT(predicted == model::wire_bytes(next.item).size());
      RC_ASSERT(buffer.size() == size + predicted);
      RC_ASSERT(buffer.capacity() % Buffer::page_bytes == std::size_t{0});
      if (buffer.size() <= capacity) RC_ASSERT(buffer.capacity() == capacity);
      if (buffer.size() > capacity) RC_ASSERT(buffer.capacity() >= 2 * capacity);
      if (capacity != 0 && buffer.size() > capacity) trial.reach("a buffer with items grows");
    }
  }));
}

/// Unpacking `bytes` as `field` must give the model's item, or a clean error where the model has none.
/// Returns the error's code, or 0.
int compare_with_model(const std::string& bytes, const WireField& field) {
  std::string_view rest = bytes;
  const std::optional<WireItem> modelled = model::take_wire_item(rest);
  const bool acceptable = modelled && model::conforms(*modelled, field, wire_records());
  Buffer received = receive(bytes);
  Buffer again;
  const Result<void> result = typed_calls(field).forward(received, again);
  if (static_cast<bool>(result) != acceptable)
    RC_FAIL(to_hex(bytes) + ": " + (result ? "the model refuses it" : result.error().message().c_str()));
  const std::size_t taken = acceptable ? bytes.size() - rest.size() : 0;
  if (received.cursor() != Buffer::header_bytes + taken ||
      items_of(again) != std::string_view(bytes).substr(0, taken))
    RC_FAIL(to_hex(bytes) + ": the cursor or the value is wrong");
  if (!received.dump()) RC_FAIL(to_hex(bytes) + ": no dump");
  if (result) return 0;

  std::string_view object = result.error().object.view();
  const bool names_offset = take_field(object, ' ') == "offset" &&
                            parse_number<std::size_t>(object).value_or(SIZE_MAX) <= received.size();
  if (!names_offset) RC_FAIL(to_hex(bytes) + ": " + result.error().message().c_str());
  return result.error().code;
}

TEST(CodecProperty, EveryTruncationIsACleanError) {
  EXPECT_TRUE(
      holds({.cases = 80, .must_reach = {"a nested record is cut", "a long count is cut"}}, [](Trial& trial) {
        const bool is_long = up_to(7) == 7;
        Case whole = is_long ? any_case(0, {between<model::WireTag>(1, 4)}) : any_case(25);
        if (is_long) {
          whole.field.array = true;
          whole.item.values.resize(255, model::WireValue(whole.item.values[0]));
          whole.bytes = model::wire_bytes(whole.item);
          trial.reach("a long count is cut");
        }
        if (model::wire_depth(whole.item) >= 2) trial.reach("a nested record is cut");
        for (std::size_t size = 0; size < whole.bytes.size(); ++size) {
          for (const WireField& field : {whole.field, WireField()})
            RC_ASSERT(compare_with_model(whole.bytes.substr(0, size), field) == ENODATA);
        }
      }));
}

/// Replaces each byte in turn with itself plus each of `steps`.
void mutate_each_byte(Trial& trial, const Case& original, const std::vector<int>& steps) {
  const WireField field = up_to(2) == 2 ? WireField() : original.field;
  std::set<int> codes;
  for (std::size_t at = 0; at < original.bytes.size(); ++at) {
    std::string bytes = original.bytes;
    for (const int step : steps) {
      bytes[at] = static_cast<char>(original.bytes[at] + step);
      codes.insert(compare_with_model(bytes, field));
    }
  }
  for (const int code : codes) {
    RC_ASSERT(code == 0 || code == ENODATA || code == ENOMSG || code == EBADMSG);
    trial.reach(code == 0         ? "another value"
                : code == ENODATA ? "a false count"
                : code == ENOMSG  ? "a wrong type"
                                  : "nonsense");
  }
  if (model::wire_depth(original.item) != 0) trial.reach("a record is changed");
}

Property mutations(int cases) {
  return {cases, {"another value", "a false count", "a wrong type", "nonsense", "a record is changed"}};
}

TEST(CodecProperty, EveryByteMutationGivesTheModelsValueOrACleanError) {
  std::vector<int> all_steps;
  for (int step = 1; step < 256; ++step) all_steps.push_back(step);
  EXPECT_TRUE(holds(mutations(5), [&](Trial& trial) {
    // 255 changes to each byte take long, so the items are small: a plain one, and a key-value.
    const WireField plain{between<model::WireTag>(1, key_value_tag - 1), up_to(1) == 1};
    mutate_each_byte(trial, any_case(1, plain), all_steps);
    mutate_each_byte(trial, any_case(2, {key_value_tag}), all_steps);
  }));
}

TEST(CodecProperty, MutationsOfLargeItemsGiveTheModelsValueOrACleanError) {
  EXPECT_TRUE(holds(mutations(30), [](Trial& trial) {
    mutate_each_byte(trial, any_case(25), {1, -1, between(2, 254)});
  }));
}

TEST(CodecProperty, PackAndUnpackAgreeWithTheModelOnWhatIsTooDeep) {
  EXPECT_TRUE(holds({.cases = 40, .must_reach = {"the deepest allowed", "one too deep"}}, [](Trial& trial) {
    const WireItem core = any_case(8).item;
    const unsigned depth = between(model::wire_depth_limit - 1, model::wire_depth_limit + 1);
    const WireItem item = wrapped(core, depth - model::wire_depth(core));
    const int expected = depth > model::wire_depth_limit ? EOVERFLOW : 0;
    Buffer buffer;
    std::size_t ignored = 0;
    const Result<void> packed = typed_calls({item.tag}).pack(buffer, item, ignored);
    RC_ASSERT((packed ? 0 : packed.error().code) == expected);
    RC_ASSERT(std::string(items_of(buffer)) == (packed ? model::wire_bytes(item) : ""));
    RC_ASSERT(compare_with_model(model::wire_bytes(item), {item.tag}) == expected);
    if (depth >= model::wire_depth_limit) trial.reach(packed ? "the deepest allowed" : "one too deep");
  }));
}

}  // namespace
}  // namespace shmcheck::properties
