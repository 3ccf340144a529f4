// Unpacks and dumps any bytes. The codec must accept exactly the items that the reference model accepts.
#include <sanitizer/asan_interface.h>

#include <algorithm>

#include "fuzz.hpp"
#include "shmcheck/impl/codec/buffer.hpp"
#include "shmcheck/impl/codec/records.hpp"
#include "shmcheck/model/reference/codec_model.hpp"

namespace {

using namespace shmcheck;

/// A value has one packed form, so what unpacks must pack to the same bytes.
template <class T>
void try_as(const codec::Value& item, const model::WireItem& modelled, model::WireField field) {
  static const model::WireRecords records = model::built_in_wire_records();
  const Result<T> value = item.get<T>();
  assert(static_cast<bool>(value) == model::conforms(modelled, field, records));
  if (value) assert(*codec::Value::of(*value) == item);
}

template <class... Types>
void try_as_each(const codec::Value& item, const model::WireItem& modelled) {
  const model::WireTag tag = modelled.tag;
  const auto attempt = [&]<class T>(std::type_identity<T>) {
    if (static_cast<model::WireTag>(codec::detail::tag_of<T>) != tag) return;
    try_as<T>(item, modelled, {tag, false});
    try_as<std::vector<T>>(item, modelled, {tag, true});
  };
  (attempt(std::type_identity<Types>()), ...);
}

}  // namespace

void try_input(std::string_view input) {
  Result<Buffer> buffer = Buffer::from_bytes(std::as_bytes(std::span(input)));
  assert(static_cast<bool>(buffer) == input.starts_with(model::wire_header));
  if (!buffer) return;
  // Or else the rest of the last page would hide a read past the end.
  if (buffer->capacity() != 0)
    ASAN_POISON_MEMORY_REGION(buffer->bytes().data() + buffer->size(), buffer->capacity() - buffer->size());

  while (!buffer->at_end()) {
    const std::size_t cursor = buffer->cursor();
    std::string_view rest = input.substr(cursor);
    const std::optional<model::WireItem> modelled = model::take_wire_item(rest);
    const Result<codec::ItemHead> head = buffer->peek();
    const Result<codec::Value> item = buffer->unpack<codec::Value>();
    assert(static_cast<bool>(item) == modelled.has_value());
    if (!modelled) {
      assert(buffer->cursor() == cursor && item.error().object.view().starts_with("offset "));
      break;
    }
    assert(buffer->cursor() == input.size() - rest.size() && *head == item->head());
    try_as_each<codec::Null, bool, std::byte, std::int16_t, float, std::uint64_t, std::string,
                codec::ByteObject, codec::ProcessName, codec::KeyValue, codec::RegistryValue,
                codec::AppContext, codec::ContextMap, codec::Subscription, codec::NotifyData>(*item,
                                                                                              *modelled);
  }

  const Result<std::string> dump = buffer->dump();
  assert(std::ranges::all_of(*dump,
                             [](char letter) { return letter == '\n' || (letter >= ' ' && letter <= '~'); }));
}
