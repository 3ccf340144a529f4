// Writes and reads the wire format one byte at a time, as docs/codec.md describes it.
#include "shmcheck/model/reference/codec_model.hpp"

#include <algorithm>

namespace shmcheck::model {
namespace {

constexpr std::uint64_t long_wire_count = 255;

WireType wire_numbers(unsigned numbers, unsigned bytes) {
  return {WireType::Kind::Numbers, numbers, bytes, UINT64_MAX >> (64 - 8 * bytes)};
}

std::string big_endian(std::uint64_t number, unsigned bytes) {
  std::string digits;
  for (; digits.size() < bytes; number /= 256) digits.insert(digits.begin(), static_cast<char>(number % 256));
  return digits;
}

std::string wire_count(std::uint64_t count) {
  return count < long_wire_count ? big_endian(count, 1)
                                 : big_endian(long_wire_count, 1) + big_endian(count, 8);
}

/// It believes every count, and fails when the bytes run out. Each loop takes a byte or more per turn.
class WireParser {
 public:
  explicit WireParser(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool good() const { return good_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  WireItem item(unsigned enclosing_records) {
    WireItem result{static_cast<WireTag>(number(2))};
    const std::optional<WireType> type = wire_type(result.tag);
    require(type.has_value());
    for (std::uint64_t left = count(); good_ && left != 0; --left)
      result.values.push_back(value(*type, enclosing_records));
    return result;
  }

 private:
  WireValue value(const WireType& type, unsigned enclosing_records) {
    WireValue result;
    switch (type.kind) {
      case WireType::Kind::Numbers:
        while (result.numbers.size() < type.numbers) {
          result.numbers.push_back(number(type.number_bytes));
          require(result.numbers.back() <= type.largest);
        }
        break;
      case WireType::Kind::Bytes:
        for (std::uint64_t left = count(); good_ && left != 0; --left)
          result.bytes += static_cast<char>(number(1));
        break;
      case WireType::Kind::Record:
        require(enclosing_records < wire_depth_limit);
        for (std::uint64_t left = count(); good_ && left != 0; --left)
          result.fields.push_back(item(enclosing_records + 1));
        break;
    }
    return result;
  }

  std::uint64_t count() {
    const std::uint64_t first = number(1);
    if (first < long_wire_count) return first;
    const std::uint64_t whole = number(8);
    require(whole >= long_wire_count);
    return whole;
  }

  std::uint64_t number(unsigned bytes) {
    require(rest_.size() >= bytes);
    std::uint64_t result = 0;
    for (; good_ && bytes != 0; --bytes) {
      result = result * 256 + static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
    }
    return result;
  }

  void require(bool condition) { good_ = good_ && condition; }

  std::string_view rest_;
  bool good_ = true;
};

}  // namespace

std::optional<WireType> wire_type(WireTag tag) {
  // clang-format off
  switch (tag) {
    case 1: return WireType{WireType::Kind::Numbers, 1, 1, 0};
    case 2: return WireType{WireType::Kind::Numbers, 1, 1, 1};
    case 3: case 4: case 8: case 20: case 21: case 22: return wire_numbers(1, 1);
    case 5: case 9: case 24: case 25: case 26: case 28: return wire_numbers(1, 2);
    case 6: case 10: case 12: case 17: case 18: case 19: case 23: case 27: return wire_numbers(1, 4);
    case 7: case 11: case 13: return wire_numbers(1, 8);
    case 16: return wire_numbers(3, 4);
    case 14: case 15: return WireType{WireType::Kind::Bytes};
    case 29: case 30: case 31: case 32: case 33: case 34: return WireType{WireType::Kind::Record};
    default: return tag >= 0x8000 ? std::optional(WireType{WireType::Kind::Record}) : std::nullopt;
  }
  // clang-format on
}

WireRecords built_in_wire_records() {
  constexpr WireTag key_value = 29;
  constexpr WireTag registry_value = 30;
  constexpr WireTag app_context = 31;
  constexpr WireTag context_map = 32;
  constexpr WireTag subscription = 33;
  constexpr WireTag notify_data = 34;
  const WireField anything;
  const WireField uint8{8};
  const WireField uint32{10};
  const WireField string{14};
  const WireField strings{14, true};
  const WireField address_mode{25};
  return {{key_value, {string, anything}},
          {registry_value, {address_mode, string, strings, {key_value, true}}},
          {app_context, {uint32, string, uint32, strings, strings, string, {context_map, true}}},
          {context_map, {uint8, string}},
          {subscription, {address_mode, string, strings, strings}},
          {notify_data, {uint32, address_mode, string, {registry_value, true}}}};
}

bool conforms(const WireItem& item, const WireField& field, const WireRecords& records) {
  if (!field.tag) return true;
  if (item.tag != field.tag || (!field.array && item.values.size() != 1)) return false;
  if (wire_type(item.tag).value().kind != WireType::Kind::Record) return true;
  const auto field_conforms = [&](const WireItem& inner, const WireField& wanted) {
    return conforms(inner, wanted, records);
  };
  return std::ranges::all_of(item.values, [&](const WireValue& record) {
    return std::ranges::equal(record.fields, records.at(item.tag), field_conforms);
  });
}

unsigned wire_depth(const WireItem& item) {
  if (item.values.empty() || wire_type(item.tag).value().kind != WireType::Kind::Record) return 0;
  unsigned inside = 0;
  for (const WireValue& record : item.values) {
    for (const WireItem& field : record.fields) inside = std::max(inside, wire_depth(field));
  }
  return 1 + inside;
}

std::string wire_bytes(const WireItem& item) {
  const WireType type = wire_type(item.tag).value();
  std::string bytes = big_endian(item.tag, 2) + wire_count(item.values.size());
  for (const WireValue& value : item.values) {
    for (const std::uint64_t number : value.numbers) bytes += big_endian(number, type.number_bytes);
    if (type.kind == WireType::Kind::Bytes) bytes += wire_count(value.bytes.size()) + value.bytes;
    if (type.kind == WireType::Kind::Record) bytes += wire_count(value.fields.size());
    for (const WireItem& field : value.fields) bytes += wire_bytes(field);
  }
  return bytes;
}

std::optional<WireItem> take_wire_item(std::string_view& bytes) {
  WireParser parser(bytes);
  WireItem item = parser.item(0);
  if (!parser.good()) return std::nullopt;
  bytes = parser.rest();
  return item;
}

}  // namespace shmcheck::model
