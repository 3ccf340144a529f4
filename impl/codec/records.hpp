// The runtime's nested records. Users declare their own the same way, with a tag from `user_record`.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "shmcheck/impl/codec/types.hpp"
#include "shmcheck/impl/codec/value.hpp"

namespace shmcheck::codec {

struct KeyValue {
  std::string key;
  Value value;

  static constexpr DataType codec_type = DataType::KeyValue;
  static constexpr std::tuple codec_fields{&KeyValue::key, &KeyValue::value};
  bool operator==(const KeyValue&) const = default;
};

struct RegistryValue {
  AddressMode address_mode{};
  std::string segment;
  std::vector<std::string> tokens;
  std::vector<KeyValue> key_values;

  static constexpr DataType codec_type = DataType::RegistryValue;
  static constexpr std::tuple codec_fields{&RegistryValue::address_mode, &RegistryValue::segment,
                                           &RegistryValue::tokens, &RegistryValue::key_values};
  bool operator==(const RegistryValue&) const = default;
};

struct ContextMap {
  std::uint8_t kind = 0;
  std::string text;

  static constexpr DataType codec_type = DataType::ContextMap;
  static constexpr std::tuple codec_fields{&ContextMap::kind, &ContextMap::text};
  bool operator==(const ContextMap&) const = default;
};

struct AppContext {
  std::uint32_t index = 0;
  std::string program;
  std::uint32_t process_count = 0;
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  std::string directory;
  std::vector<ContextMap> maps;

  static constexpr DataType codec_type = DataType::AppContext;
  static constexpr std::tuple codec_fields{
      &AppContext::index,       &AppContext::program,   &AppContext::process_count, &AppContext::argv,
      &AppContext::environment, &AppContext::directory, &AppContext::maps};
  bool operator==(const AppContext&) const = default;
};

struct Subscription {
  AddressMode address_mode{};
  std::string segment;
  std::vector<std::string> tokens;
  std::vector<std::string> keys;

  static constexpr DataType codec_type = DataType::Subscription;
  static constexpr std::tuple codec_fields{&Subscription::address_mode, &Subscription::segment,
                                           &Subscription::tokens, &Subscription::keys};
  bool operator==(const Subscription&) const = default;
};

struct NotifyData {
  std::uint32_t callback_number = 0;
  AddressMode address_mode{};
  std::string segment;
  std::vector<RegistryValue> values;

  static constexpr DataType codec_type = DataType::NotifyData;
  static constexpr std::tuple codec_fields{&NotifyData::callback_number, &NotifyData::address_mode,
                                           &NotifyData::segment, &NotifyData::values};
  bool operator==(const NotifyData&) const = default;
};

}  // namespace shmcheck::codec
