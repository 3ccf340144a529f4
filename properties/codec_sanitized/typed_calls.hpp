// Calls the codec with the C++ type that a field of the model stands for.
#pragma once

#include <cstddef>

#include "shmcheck/impl/codec/buffer.hpp"
#include "shmcheck/model/reference/codec_model.hpp"

namespace shmcheck::properties {

struct TypedCalls {
  /// Builds the value that `item` describes, asks for its size, and packs it.
  Result<void> (*pack)(Buffer& to, const model::WireItem& item, std::size_t& predicted_bytes);
  /// Unpacks a value and packs it again.
  Result<void> (*forward)(Buffer& from, Buffer& to);
};

/// A field without a tag stands for `codec::Value`. Packing one that is too deep throws.
TypedCalls typed_calls(const model::WireField& field);

}  // namespace shmcheck::properties
