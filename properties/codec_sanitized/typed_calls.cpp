// Builds C++ values from the model's items, member by member and without the codec's tables.
#include "shmcheck/properties/codec_sanitized/typed_calls.hpp"

#include <bit>
#include <stdexcept>

#include "shmcheck/impl/codec/records.hpp"
#include "shmcheck/properties/codec_items.hpp"

namespace shmcheck::properties {
namespace {

using model::WireItem;
using model::WireValue;

struct Tree {
  std::int32_t number = 0;
  std::vector<bool> flags;
  codec::Value extra;
  std::vector<Tree> children;

  static constexpr codec::DataType codec_type = codec::user_record<1>;
  static constexpr std::tuple codec_fields{&Tree::number, &Tree::flags, &Tree::extra, &Tree::children};
};

template <class T>
void fill_item(T& result, const WireItem& item);

template <class... Fields>
void fill_fields(const WireValue& record, Fields&... fields) {
  std::size_t index = 0;
  (fill_item(fields, record.fields.at(index++)), ...);
}

template <class Number>
void fill(Number& result, const WireValue& value) {
  result = static_cast<Number>(value.numbers.at(0));
}
void fill(codec::Null& /*result*/, const WireValue& /*value*/) {}
void fill(float& result, const WireValue& value) {
  result = std::bit_cast<float>(static_cast<std::uint32_t>(value.numbers.at(0)));
}
void fill(double& result, const WireValue& value) { result = std::bit_cast<double>(value.numbers.at(0)); }
void fill(std::string& result, const WireValue& value) { result = value.bytes; }
void fill(codec::ByteObject& result, const WireValue& value) {
  for (const char letter : value.bytes) result.bytes.push_back(static_cast<std::byte>(letter));
}
void fill(codec::ProcessName& result, const WireValue& value) {
  result = {.cell = static_cast<codec::CellId>(value.numbers.at(0)),
            .job = static_cast<codec::JobId>(value.numbers.at(1)),
            .rank = static_cast<codec::RankId>(value.numbers.at(2))};
}
void fill(codec::KeyValue& result, const WireValue& value) { fill_fields(value, result.key, result.value); }
void fill(codec::RegistryValue& result, const WireValue& value) {
  fill_fields(value, result.address_mode, result.segment, result.tokens, result.key_values);
}
void fill(codec::ContextMap& result, const WireValue& value) { fill_fields(value, result.kind, result.text); }
void fill(codec::AppContext& result, const WireValue& value) {
  fill_fields(value, result.index, result.program, result.process_count, result.argv, result.environment,
              result.directory, result.maps);
}
void fill(codec::Subscription& result, const WireValue& value) {
  fill_fields(value, result.address_mode, result.segment, result.tokens, result.keys);
}
void fill(codec::NotifyData& result, const WireValue& value) {
  fill_fields(value, result.callback_number, result.address_mode, result.segment, result.values);
}
void fill(Tree& result, const WireValue& value) {
  fill_fields(value, result.number, result.flags, result.extra, result.children);
}

codec::Value value_of(const WireItem& item) {
  Buffer buffer;
  std::size_t ignored = 0;
  const Result<void> packed = typed_calls({item.tag, item.values.size() != 1}).pack(buffer, item, ignored);
  if (!packed) throw std::logic_error(packed.error().message().c_str());
  return *buffer.unpack<codec::Value>();
}

template <class T>
void fill_item(T& result, const WireItem& item) {
  if constexpr (std::same_as<T, codec::Value>) {
    result = value_of(item);
  } else if constexpr (codec::detail::is_array<T>) {
    for (const WireValue& value : item.values) {
      typename T::value_type element{};
      fill(element, value);
      result.push_back(std::move(element));
    }
  } else {
    fill(result, item.values.at(0));
  }
}

template <class T>
Result<void> pack_as(Buffer& to, const WireItem& item, std::size_t& predicted_bytes) {
  T value{};
  fill_item(value, item);
  predicted_bytes = Buffer::packed_size(value);
  return to.pack(value);
}

template <class T>
Result<void> forward_as(Buffer& from, Buffer& to) {
  const Result<T> value = from.unpack<T>();
  return value ? to.pack(*value) : value.error();
}

template <class T>
constexpr TypedCalls calls_for = {pack_as<T>, forward_as<T>};

/// For each type, the calls for one value and for an array.
template <class... Types>
constexpr std::array<std::array<TypedCalls, 2>, sizeof...(Types)> table_of = {
    {{calls_for<Types>, calls_for<std::vector<Types>>}...}};

}  // namespace

TypedCalls typed_calls(const model::WireField& field) {
  using namespace codec;
  // In the order of their tags, from 1.
  constexpr const auto& table =
      table_of<Null, bool, std::byte, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
               std::uint16_t, std::uint32_t, std::uint64_t, float, double, std::string, ByteObject,
               ProcessName, CellId, JobId, RankId, NodeState, JobState, ProcessState, ExitCode,
               codec::Command, AddressMode, NotifyAction, NotifyId, DataType, KeyValue, RegistryValue,
               AppContext, ContextMap, Subscription, NotifyData, Tree>;
  if (!field.tag) return calls_for<Value>;
  return (field.tag == tree_tag ? table.back() : table.at(*field.tag - 1)).at(field.array ? 1 : 0);
}

}  // namespace shmcheck::properties
