// Receives items, unpacks them and packs them again, while allocations fail. Usage:
//
//   codec ITEM...     ITEM: the reference model's bytes, in hexadecimal
#include <array>
#include <cerrno>
#include <cstring>

#include "scenario.hpp"
#include "shmcheck/impl/codec/buffer.hpp"
#include "shmcheck/impl/codec/records.hpp"

namespace {

using namespace shmcheck;
using Bytes = std::span<const std::byte>;

/// The whole buffer according to the model. At any time, both buffers hold a first part of it.
std::array<std::byte, 1 << 14> modelled = {std::byte{'S'}, std::byte{'C'}, std::byte{'B'}, std::byte{1}};

bool agrees_with_model(Bytes bytes, std::size_t offset = 0) {
  return std::memcmp(bytes.data(), modelled.data() + offset, bytes.size()) == 0;
}

/// Repeats `call` until it succeeds. Each failure must be for lack of memory, and leave `buffer` alone.
auto persist(const Buffer& buffer, const char* state, const auto& call) {
  const auto vitals = [&] {
    return std::tuple(buffer.bytes().data(), buffer.size(), buffer.capacity(), buffer.cursor());
  };
  const auto before = vitals();
  for (;;) {
    auto result = call();
    if (result) return result;
    assert(result.error().code == ENOMEM && vitals() == before && agrees_with_model(buffer.bytes()));
    scenario::reach(state);
  }
}

template <class T>
void forward(Buffer& received, Buffer& sent, std::size_t item_bytes) {
  const std::size_t offset = sent.size();
  const bool is_first = offset == Buffer::header_bytes;
  const auto values = persist(received, is_first ? "unpacking fails" : "unpacking fails after the first item",
                              [&] { return received.unpack<std::vector<T>>(); });
  assert(received.cursor() == offset + item_bytes && Buffer::packed_size(*values) == item_bytes);

  const auto value = persist(sent, "making a value fails", [&] { return codec::Value::of(*values); });
  assert(value->bytes().size() == item_bytes && agrees_with_model(value->bytes(), offset));

  (void)persist(sent, is_first ? "a first pack fails" : "a buffer with items cannot grow",
                [&] { return sent.pack(*values); });
  assert(sent.size() == offset + item_bytes && agrees_with_model(sent.bytes()));
}

Bytes read_items(std::span<char*> items) {
  std::size_t size = Buffer::header_bytes;
  for (std::string_view hex : items) {
    for (; !hex.empty(); hex.remove_prefix(2))
      modelled.at(size++) = std::byte{parse_number<std::uint8_t>(hex.substr(0, 2), 16).value()};
  }
  return {modelled.data(), size};
}

}  // namespace

int main(int argc, char** argv) {
  const std::span items = std::span(argv, argc).subspan(1);
  const Bytes all = read_items(items);
  const std::size_t first_part = (Buffer::header_bytes + all.size()) / 2;
  Buffer sent;
  auto received = persist(sent, "receiving fails", [&] { return Buffer::from_bytes(all.first(first_part)); });
  (void)persist(*received, "receiving fails",
                [&] { return received->append_bytes(all.subspan(first_part)); });

  for (const std::string_view hex : items) {
    const std::size_t size = hex.size() / 2;
    switch (received->peek()->type) {
      case codec::DataType::Uint32: forward<std::uint32_t>(*received, sent, size); break;
      case codec::DataType::String: forward<std::string>(*received, sent, size); break;
      case codec::DataType::ByteObject: forward<codec::ByteObject>(*received, sent, size); break;
      case codec::DataType::AppContext: forward<codec::AppContext>(*received, sent, size); break;
      default: forward<codec::NotifyData>(*received, sent, size); break;
    }
  }
  assert(received->at_end() && sent.size() == all.size());
  const auto dump = persist(sent, "a dump fails", [&] { return sent.dump(); });
  assert(dump->ends_with('\n'));
}
