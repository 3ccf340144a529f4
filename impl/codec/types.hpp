// The codec's type tags, and the plain types that C++ does not have already.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shmcheck::codec {

/// The tag of an item. The numbers are part of the wire format.
enum class DataType : std::uint16_t {
  Null = 1,
  Bool = 2,
  Byte = 3,
  Int8 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  Uint8 = 8,
  Uint16 = 9,
  Uint32 = 10,
  Uint64 = 11,
  Float = 12,
  Double = 13,
  String = 14,
  ByteObject = 15,
  ProcessName = 16,
  CellId = 17,
  JobId = 18,
  RankId = 19,
  NodeState = 20,
  JobState = 21,
  ProcessState = 22,
  ExitCode = 23,
  Command = 24,
  AddressMode = 25,
  NotifyAction = 26,
  NotifyId = 27,
  DataType = 28,
  KeyValue = 29,
  RegistryValue = 30,
  AppContext = 31,
  ContextMap = 32,
  Subscription = 33,
  NotifyData = 34,
  /// This tag and all above it are users' records.
  FirstUserRecord = 0x8000,
};

/// The tag of a user's record. Sender and receiver agree on the number.
template <std::uint16_t Number>
requires(Number < 0x8000) inline constexpr DataType user_record{
    static_cast<std::uint16_t>(DataType::FirstUserRecord) + Number};

// Numbers that cannot be mistaken for one another. The codec carries every value and interprets none.
enum class CellId : std::uint32_t {};
enum class JobId : std::uint32_t {};
enum class RankId : std::uint32_t {};
enum class NodeState : std::uint8_t {};
enum class JobState : std::uint8_t {};
enum class ProcessState : std::uint8_t {};
enum class ExitCode : std::int32_t {};
enum class Command : std::uint16_t {};
enum class AddressMode : std::uint16_t {};
enum class NotifyAction : std::uint16_t {};
enum class NotifyId : std::uint32_t {};

struct Null {
  bool operator==(const Null&) const = default;
};

struct ProcessName {
  CellId cell{};
  JobId job{};
  RankId rank{};

  bool operator==(const ProcessName&) const = default;
};

/// Any number of bytes as one value.
struct ByteObject {
  std::vector<std::byte> bytes;

  bool operator==(const ByteObject&) const = default;
};

/// What the next item is.
struct ItemHead {
  DataType type = DataType::Null;
  std::uint64_t count = 0;

  bool operator==(const ItemHead&) const = default;
};

/// Records may lie this many deep inside one another.
inline constexpr unsigned max_depth = 32;

}  // namespace shmcheck::codec
