// Draws items with a liking for the edges: extreme numbers, and counts around the longest short one.
#include "shmcheck/properties/codec_items.hpp"

#include <array>
#include <random>

#include "shmcheck/properties/property.hpp"

namespace shmcheck::properties {
namespace {

using model::WireField;
using model::WireItem;
using model::WireType;
using model::WireValue;

constexpr model::WireTag string_tag = 14;

class ItemMaker {
 public:
  explicit ItemMaker(unsigned budget) : budget_(budget), allows_long_(budget >= 100) {}

  WireItem item(WireField field) {
    if (!field.tag) field = budget_ == 0 ? WireField{string_tag} : any_field();
    const WireType type = model::wire_type(field.tag.value()).value();
    WireItem result{*field.tag};
    const std::size_t count = field.array ? length(type.kind != WireType::Kind::Record) : 1;
    while (result.values.size() < count) result.values.push_back(value(result.tag, type, count > 4));
    return result;
  }

 private:
  WireValue value(model::WireTag tag, const WireType& type, bool one_of_many) {
    WireValue result;
    if (budget_ != 0) --budget_;
    while (result.numbers.size() < type.numbers) result.numbers.push_back(number(type.largest));
    if (type.kind == WireType::Kind::Bytes) {
      result.bytes.resize(one_of_many ? filler_() % 3 : length(true));
      for (char& letter : result.bytes) letter = static_cast<char>(filler_());
    }
    if (type.kind == WireType::Kind::Record) {
      for (const WireField& field : wire_records().at(tag)) result.fields.push_back(item(field));
    }
    return result;
  }

  std::size_t length(bool may_be_long) {
    if (budget_ == 0) return 0;
    if (may_be_long && allows_long_ && up_to(11) == 11) {
      constexpr std::array<std::size_t, 8> lengths = {17, 40, 254, 255, 256, 1100, 4090, 9000};
      return lengths[up_to(lengths.size() - 1)];
    }
    return up_to(4);
  }

  /// `largest` has all its bits set.
  std::uint64_t number(std::uint64_t largest) {
    const std::array<std::uint64_t, 6> choices = {0,         largest,  largest / 2, largest / 2 + 1,
                                                  filler_(), filler_()};
    return choices[filler_() % choices.size()] & largest;
  }

  unsigned budget_;
  bool allows_long_;
  /// Only the shape is worth shrinking, so the contents come from one seed.
  std::mt19937_64 filler_{any_seed()};
};

}  // namespace

const model::WireRecords& wire_records() {
  static const model::WireRecords records = [] {
    model::WireRecords all = model::built_in_wire_records();
    all[tree_tag] = {{6}, {2, true}, {}, {tree_tag, true}};
    return all;
  }();
  return records;
}

WireField any_field() {
  // Half are records, although few types are.
  const auto number =
      between<model::WireTag>(up_to(1) == 0 ? 1 : key_value_tag, model::last_built_in_wire_tag + 1);
  return {number > model::last_built_in_wire_tag ? tree_tag : number, up_to(1) == 1};
}

WireItem any_item(const WireField& field, unsigned budget) { return ItemMaker(budget).item(field); }

WireItem wrapped(WireItem item, unsigned levels) {
  for (; levels != 0; --levels) {
    WireValue record{.fields = {{string_tag, {WireValue()}}}};
    record.fields.push_back(std::move(item));
    item = {key_value_tag};
    item.values.push_back(std::move(record));
  }
  return item;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const char letter : bytes) {
    const auto byte = static_cast<unsigned char>(letter);
    text += {digits[byte / 16], digits[byte % 16]};
  }
  return text;
}

}  // namespace shmcheck::properties
