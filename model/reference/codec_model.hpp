// The codec's wire format as a tree of numbers and bytes. It shares no code with the codec, and is written
// to be obviously right instead of fast.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmcheck::model {

using WireTag = std::uint16_t;

inline constexpr std::string_view wire_header = "SCB\x01";
inline constexpr unsigned wire_depth_limit = 32;
inline constexpr WireTag last_built_in_wire_tag = 34;

struct WireItem;

/// Only the member that suits the item's type is used.
struct WireValue {
  std::vector<std::uint64_t> numbers;
  std::string bytes;
  std::vector<WireItem> fields;
};

struct WireItem {
  WireTag tag = 0;
  std::vector<WireValue> values;
};

struct WireType {
  enum class Kind : std::uint8_t { Numbers, Bytes, Record };

  Kind kind = Kind::Numbers;
  /// How many numbers make one value, how many bytes each has, and how large it may be.
  unsigned numbers = 0;
  unsigned number_bytes = 0;
  std::uint64_t largest = 0;
};

std::optional<WireType> wire_type(WireTag tag);

/// What a reader asks for.
struct WireField {
  /// Empty if any item will do.
  std::optional<WireTag> tag;
  /// If false, exactly one value.
  bool array = false;
};

using WireRecords = std::map<WireTag, std::vector<WireField>>;

WireRecords built_in_wire_records();

/// `records` has each record that `field` leads to.
bool conforms(const WireItem& item, const WireField& field, const WireRecords& records);

/// How many records lie inside one another at most.
unsigned wire_depth(const WireItem& item);

/// Also of an item that is too deep.
std::string wire_bytes(const WireItem& item);

/// Removes a well-formed item from the front of `bytes`. If there is none, `bytes` stays as it is.
std::optional<WireItem> take_wire_item(std::string_view& bytes);

}  // namespace shmcheck::model
