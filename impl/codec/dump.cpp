// Prints a buffer for people: its vitals, then each item with the fields of records indented below it.
#include <array>
#include <bit>
#include <charconv>
#include <string>

#include "shmcheck/impl/base/parse.hpp"
#include "shmcheck/impl/codec/buffer.hpp"

namespace shmcheck::codec::detail {
namespace {

/// Names are not on the wire, so users' records have none.
std::string_view field_names(DataType type) {
  switch (type) {
    case DataType::KeyValue: return "key value";
    case DataType::RegistryValue: return "address_mode segment tokens key_values";
    case DataType::AppContext: return "index program process_count argv environment directory maps";
    case DataType::ContextMap: return "kind text";
    case DataType::Subscription: return "address_mode segment tokens keys";
    case DataType::NotifyData: return "callback_number address_mode segment values";
    default: return "";
  }
}

class Printer {
 public:
  explicit Printer(std::string& text) : text_(text) {}

  void buffer(const Buffer& buffer) {
    const std::span<const std::byte> bytes = buffer.bytes();
    print("buffer: format ", static_cast<unsigned>(format_version), ", size ", buffer.size(), ", capacity ",
          buffer.capacity(), ", cursor ", buffer.cursor(), "\n");
    for (std::size_t offset = Buffer::header_bytes; offset < bytes.size();) {
      print("@", offset, " ");
      const Result<Extent> extent = check_item(bytes, offset, nullptr);
      if (!extent) {
        print("malformed at ", extent.error().object.view(), ": ", extent.error().detail.view(), "\n");
        return;
      }
      at_ = &bytes[offset];
      item(0);
      offset = extent->end;
    }
  }

 private:
  void item(std::size_t indent) {
    const ItemHead head = take_head(at_);
    const bool is_record = type_info(head.type).layout == Layout::Record;
    print(type_name(head.type).view(), "[", head.count, "]", is_record ? "\n" : "");
    for (std::uint64_t index = 0; index < head.count; ++index) {
      if (is_record) {
        record(head.type, indent);
      } else {
        print(" ");
        value(head.type);
      }
    }
    if (!is_record) print("\n");
  }

  /// A dash marks where each record begins.
  void record(DataType type, std::size_t indent) {
    const std::uint64_t fields = take_count(at_);
    if (fields == 0) text_.append(indent, ' ').append("  -\n");
    std::string_view names = field_names(type);
    for (std::uint64_t field = 0; field < fields; ++field) {
      text_.append(indent, ' ').append(field == 0 ? "  - " : "    ");
      if (!names.empty()) print(take_field(names, ' '), ": ");
      item(indent + 4);
    }
  }

  void value(DataType type) {
    switch (type) {
      case DataType::Null: ++at_; return print("null");
      case DataType::Bool: return print(take<std::uint8_t>() != 0 ? "true" : "false");
      case DataType::Byte: return hex(take<std::uint8_t>());
      case DataType::Int8: return print(static_cast<std::int8_t>(take<std::uint8_t>()));
      case DataType::Int16: return print(static_cast<std::int16_t>(take<std::uint16_t>()));
      case DataType::Int32:
      case DataType::ExitCode: return print(static_cast<std::int32_t>(take<std::uint32_t>()));
      case DataType::Int64: return print(static_cast<std::int64_t>(take<std::uint64_t>()));
      case DataType::Float: return print(std::bit_cast<float>(take<std::uint32_t>()));
      case DataType::Double: return print(std::bit_cast<double>(take<std::uint64_t>()));
      case DataType::String: return quoted();
      case DataType::ByteObject: return byte_object();
      case DataType::ProcessName: return process_name();
      case DataType::DataType: return print(type_name(DataType{take<std::uint16_t>()}).view());
      default: return unsigned_number(type_info(type).width);
    }
  }

  void unsigned_number(std::size_t width) {
    std::uint64_t number = 0;
    for (; width != 0; --width) number = number << 8U | take<std::uint8_t>();
    print(number);
  }

  /// Escapes all but printable ASCII, so that a peer's text cannot forge a line or steer a terminal.
  void quoted() {
    print("\"");
    for (std::uint64_t length = take_count(at_); length != 0; --length) {
      const auto byte = take<std::uint8_t>();
      if (byte < ' ' || byte > '~') {
        print("\\x");
        hex(byte);
      } else {
        if (byte == '"' || byte == '\\') print("\\");
        text_.push_back(static_cast<char>(byte));
      }
    }
    print("\"");
  }

  void byte_object() {
    print("<");
    for (std::uint64_t length = take_count(at_); length != 0; --length) hex(take<std::uint8_t>());
    print(">");
  }

  void process_name() {
    print(take<std::uint32_t>(), ".");
    print(take<std::uint32_t>(), ".");
    print(take<std::uint32_t>());
  }

  void hex(std::uint8_t byte) {
    constexpr std::string_view digits = "0123456789abcdef";
    text_.push_back(digits[byte / 16]);
    text_.push_back(digits[byte % 16]);
  }

  template <class Unsigned>
  Unsigned take() {
    return load_network<Unsigned>(std::exchange(at_, at_ + sizeof(Unsigned)));
  }

  template <class... Parts>
  void print(Parts... parts) {
    (add(parts), ...);
  }
  void add(std::string_view words) { text_.append(words); }
  template <class Number>
  requires std::is_arithmetic_v<Number>
  void add(Number number) {
    std::array<char, 32> digits{};
    text_.append(std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr));
  }

  std::string& text_;
  const std::byte* at_ = nullptr;
};

}  // namespace
}  // namespace shmcheck::codec::detail

shmcheck::Result<std::string> shmcheck::Buffer::dump() const {
  std::string text;
  if (!codec::detail::has_memory_for([&] { codec::detail::Printer(text).buffer(*this); }))
    return make_error("dump", "buffer", ENOMEM);
  return text;
}
