// Generates items of the wire format's model, for the codec's properties.
#pragma once

#include <string>
#include <string_view>

#include "shmcheck/model/reference/codec_model.hpp"

namespace shmcheck::properties {

/// The first of the built-in records.
inline constexpr model::WireTag key_value_tag = 29;

/// A user's record: an int32, some bools, an item of any type, and more records like itself.
inline constexpr model::WireTag tree_tag = 0x8001;

/// The built-in records and that one.
const model::WireRecords& wire_records();

/// Any of the types, as one value or as an array.
model::WireField any_field();

/// An item that conforms to `field`, with about `budget` values at most. If `budget` is 100 or more, a
/// string or an array may be far longer. Call it in a property's body; it shrinks to few and small values.
model::WireItem any_item(const model::WireField& field, unsigned budget);

/// `item` inside that many key-values.
model::WireItem wrapped(model::WireItem item, unsigned levels);

std::string to_hex(std::string_view bytes);

}  // namespace shmcheck::properties
