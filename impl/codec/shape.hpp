// Maps C++ types to tags, and describes each as data, so that one function can check input for all of them.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "shmcheck/impl/codec/wire.hpp"

namespace shmcheck::codec {

class Value;

namespace detail {

template <class T>
concept Record = requires {
  { T::codec_type } -> std::convertible_to<DataType>;
  T::codec_fields;
};

template <class T>
concept Text = std::convertible_to<const T&, std::string_view> && !Record<T>;

/// A `char` is signed on some processors and unsigned on others, so it has no tag.
template <class T>
concept Integer = std::integral<T> && sizeof(T) <= 8 && !std::same_as<T, bool> && !std::same_as<T, char> &&
                  !std::same_as<T, wchar_t>;

template <class T>
inline constexpr bool is_array = false;
template <class T>
inline constexpr bool is_array<std::vector<T>> = true;
template <class T, std::size_t Extent>
inline constexpr bool is_array<std::span<T, Extent>> = true;

/// The tag of one value; 0 if it has none.
template <class T>
inline constexpr DataType tag_of{};
template <Record T>
inline constexpr DataType tag_of<T> = T::codec_type;
template <Text T>
inline constexpr DataType tag_of<T> = DataType::String;
template <Integer T>
inline constexpr DataType tag_of<T> = static_cast<DataType>(
    static_cast<int>(std::is_signed_v<T> ? DataType::Int8 : DataType::Uint8) + std::countr_zero(sizeof(T)));
// clang-format off
template <> inline constexpr DataType tag_of<Null> = DataType::Null;
template <> inline constexpr DataType tag_of<bool> = DataType::Bool;
template <> inline constexpr DataType tag_of<std::byte> = DataType::Byte;
template <> inline constexpr DataType tag_of<float> = DataType::Float;
template <> inline constexpr DataType tag_of<double> = DataType::Double;
template <> inline constexpr DataType tag_of<ByteObject> = DataType::ByteObject;
template <> inline constexpr DataType tag_of<ProcessName> = DataType::ProcessName;
template <> inline constexpr DataType tag_of<CellId> = DataType::CellId;
template <> inline constexpr DataType tag_of<JobId> = DataType::JobId;
template <> inline constexpr DataType tag_of<RankId> = DataType::RankId;
template <> inline constexpr DataType tag_of<NodeState> = DataType::NodeState;
template <> inline constexpr DataType tag_of<JobState> = DataType::JobState;
template <> inline constexpr DataType tag_of<ProcessState> = DataType::ProcessState;
template <> inline constexpr DataType tag_of<ExitCode> = DataType::ExitCode;
template <> inline constexpr DataType tag_of<Command> = DataType::Command;
template <> inline constexpr DataType tag_of<AddressMode> = DataType::AddressMode;
template <> inline constexpr DataType tag_of<NotifyAction> = DataType::NotifyAction;
template <> inline constexpr DataType tag_of<NotifyId> = DataType::NotifyId;
template <> inline constexpr DataType tag_of<DataType> = DataType::DataType;
// clang-format on

template <class T>
consteval DataType checked_tag() {
  static_assert(tag_of<T> != DataType{},
                "the codec has no such type; a record needs codec_type and codec_fields");
  static_assert(Record<T> == (type_info(tag_of<T>).layout == Layout::Record),
                "a record's codec_type must be codec::user_record<N>");
  return tag_of<T>;
}

/// A type that is its wire form, apart from the order of bytes within each `Word`.
template <class T>
concept Plain = type_info(tag_of<T>)
.layout == Layout::Fixed&& type_info(tag_of<T>).width == sizeof(T);

template <Plain T>
using Word = std::tuple_element_t<std::same_as<T, ProcessName> ? 2 : std::countr_zero(sizeof(T)),
                                  std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

template <Plain T>
inline constexpr std::size_t words_in = sizeof(T) / sizeof(Word<T>);

template <Record T>
inline constexpr std::size_t field_count = std::tuple_size_v<decltype(T::codec_fields)>;

/// What an item must look like.
struct Shape {
  DataType type{};
  /// If false, the count must be 1.
  bool array = false;
  /// The shape of each field of a record; null where any item will do. It is a function so that a record
  /// can hold a vector of itself.
  std::span<const Shape* const> (*fields)() = nullptr;
};

template <class T>
std::span<const Shape* const> fields_of();

template <class T, bool Array>
inline constexpr Shape described = {checked_tag<T>(), Array, &fields_of<T>};

template <class T>
constexpr const Shape* shape_of() {
  if constexpr (std::same_as<T, Value>) {
    return nullptr;
  } else if constexpr (is_array<T>) {
    return &described<typename T::value_type, true>;
  } else {
    return &described<T, false>;
  }
}

template <class... Field, class... Owner>
constexpr std::array<const Shape*, sizeof...(Field)> shapes_of(std::tuple<Field Owner::*...> /*fields*/) {
  return {shape_of<Field>()...};
}

template <class T>
std::span<const Shape* const> fields_of() {
  if constexpr (Record<T>) {
    static constexpr auto shapes = shapes_of(T::codec_fields);
    return shapes;
  }
  return {};
}

}  // namespace detail
}  // namespace shmcheck::codec
