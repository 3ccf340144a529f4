// The buffer's cursors and memory: growth, failed allocations and sizes beyond 32 bits.
#include <gtest/gtest.h>

#include <cerrno>
#include <numeric>

#include "heap.hpp"
#include "support.hpp"

namespace shmcheck::tests {
namespace {

using namespace codec;

constexpr std::size_t gibibyte = std::size_t{1} << 30;

TEST(Buffer, GrowsInWholePagesGeometricallyAndKeepsItsCursor) {
  Buffer buffer;
  std::vector<std::size_t> pages;
  for (int number = 0; number < 10'000; ++number) {
    ASSERT_TRUE(buffer.pack(number));
    ASSERT_EQ(buffer.capacity() % Buffer::page_bytes, 0);
    pages.push_back(buffer.capacity() / Buffer::page_bytes);
    if (number % 2 == 1) {
      ASSERT_EQ(*buffer.unpack<int>(), number / 2);
    }
  }
  pages.erase(std::unique(pages.begin(), pages.end()), pages.end());
  EXPECT_EQ(pages, (std::vector<std::size_t>{1, 2, 4, 8, 16, 32}));
}

TEST(Buffer, PacksIntoReservedRoomWithoutAllocating) {
  const std::string text(Buffer::page_bytes - 16, 'x');
  Buffer buffer;
  ASSERT_TRUE(buffer.reserve(buffer.size() + Buffer::packed_size(text)));
  const HeapWatch heap;
  ASSERT_TRUE(buffer.pack(text));
  EXPECT_EQ(heap.allocations, 0);
  EXPECT_EQ(buffer.size(), buffer.capacity());
  EXPECT_EQ(buffer.reserve(SIZE_MAX).error().code, ENOMEM);
}

TEST(Buffer, CanPackItsOwnBytesWhileItGrows) {
  Buffer buffer;
  ASSERT_TRUE(buffer.pack(std::string(4000, 'x')) && buffer.skip());
  const std::vector<std::byte> before = copy_of(buffer);
  ASSERT_TRUE(buffer.pack(buffer.bytes()));
  EXPECT_EQ(*buffer.unpack<std::vector<std::byte>>(), before);
}

TEST(Buffer, PeeksSkipsRewindsAndClears) {
  const std::string_view view = "view";
  Buffer buffer;
  ASSERT_TRUE(buffer.pack(std::vector<Tree>(3)) && buffer.pack("literal") && buffer.pack(view));
  EXPECT_TRUE(*buffer.peek() == (ItemHead{Tree::codec_type, 3}));
  ASSERT_TRUE(buffer.skip());
  EXPECT_EQ(*buffer.unpack<std::string>(), "literal");
  EXPECT_EQ(*buffer.unpack<std::string>(), view);
  EXPECT_EQ(buffer.peek().error().code, ENODATA);
  EXPECT_EQ(buffer.skip().error().code, ENODATA);
  buffer.rewind();
  EXPECT_EQ(buffer.unpack<std::vector<Tree>>()->size(), 3);
  buffer.clear();
  EXPECT_EQ(copy_of(buffer), from_hex("53434201"));
  EXPECT_TRUE(buffer.at_end());
}

TEST(Buffer, AnItemUnpacksOnceItsLastPartHasArrived) {
  Buffer buffer = with_items("0006 01 0000");
  EXPECT_EQ(buffer.unpack<int>().error().code, ENODATA);
  ASSERT_TRUE(buffer.append_bytes(from_hex("0102")));
  EXPECT_EQ(*buffer.unpack<int>(), 258);
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST(Buffer, AndAValueStayUsableAfterAMove) {
  Buffer first = with_items("0006 01 00000007");
  Buffer second = std::move(first);
  EXPECT_EQ(*second.unpack<int>(), 7);
  Value value = *Value::of(Tree());
  const Value moved = std::move(value);
  EXPECT_EQ(moved.depth(), 1);
  ASSERT_TRUE(first.pack(value));
  EXPECT_EQ(copy_of(first), from_hex("53434201 0001 01 00"));
}
// NOLINTEND(bugprone-use-after-move)

/// Every length around a few vectors, at every alignment, against shifts.
template <class Number>
void check_arrays_of() {
  for (std::size_t length = 0; length < 70; ++length) {
    std::vector<Number> numbers(length);
    std::iota(numbers.begin(), numbers.end(), static_cast<Number>(0x0102030405060708));
    std::vector<std::byte> expected;
    for (const Number number : numbers) {
      for (std::size_t byte = sizeof(Number); byte-- > 0;)
        expected.push_back(static_cast<std::byte>(number >> 8 * byte));
    }
    Buffer buffer;
    ASSERT_TRUE(buffer.pack(std::string(length % 17, ' ')) && buffer.skip() && buffer.pack(numbers));
    ASSERT_TRUE(std::ranges::equal(buffer.bytes().last(expected.size()), expected)) << length;
    std::vector<Number> room(length + 1, 9);
    ASSERT_EQ(*buffer.unpack_into(std::span(room)), length);
    numbers.push_back(9);
    ASSERT_EQ(room, numbers);
  }
}

TEST(Buffer, SwapsArraysOfAnyLengthAndAlignment) {
  check_arrays_of<std::uint16_t>();
  check_arrays_of<std::uint32_t>();
  check_arrays_of<std::uint64_t>();
}

TEST(Buffer, RefusesToUnpackIntoTooLittleRoom) {
  Buffer buffer = with_items("0009 02 0001 0002");
  std::array<std::uint16_t, 1> room = {9};
  const Error error = buffer.unpack_into(std::span(room)).error();
  EXPECT_EQ(error.code, EMSGSIZE);
  EXPECT_EQ(error.detail.view(), "2 values, room for 1");
  EXPECT_EQ(room[0], 9);
  EXPECT_EQ(buffer.cursor(), Buffer::header_bytes);
}

struct WithDefaults {
  std::vector<int> numbers = {1, 2};
  std::string text = "default";

  static constexpr DataType codec_type = user_record<0x7fff>;
  static constexpr std::tuple codec_fields{&WithDefaults::numbers, &WithDefaults::text};
};

TEST(Buffer, ReplacesTheDefaultsOfAUsersRecord) {
  const Result<WithDefaults> record = with_items("ffff 01 02 0006 00 000e 01 00").unpack<WithDefaults>();
  EXPECT_TRUE(record->numbers.empty() && record->text.empty());
}

TEST(Buffer, EachFailedAllocationIsAnErrorAndLeaksNothing) {
  const std::string text(3000, 'x');
  const NotifyData data{1, {}, text, {{{}, text, {text}, {{text, *Value::of(std::vector{text})}}}}};
  Buffer buffer;
  ASSERT_TRUE(buffer.pack(data));
  const std::vector<std::byte> before = copy_of(buffer);
  const auto count_failures = [&](const auto& call) {
    for (std::size_t failing = 0;; ++failing) {
      const HeapWatch heap(failing);
      const auto result = call();
      const std::ptrdiff_t leaked = heap.live_blocks;
      if (result) return failing;
      EXPECT_EQ(leaked, 0);
      EXPECT_EQ(result.error().code, ENOMEM);
      EXPECT_TRUE(std::ranges::equal(buffer.bytes(), before) && buffer.cursor() == Buffer::header_bytes);
    }
  };
  EXPECT_GE(count_failures([&] { return buffer.dump(); }), 2);
  // Five strings and three vectors.
  EXPECT_EQ(count_failures([&] { return buffer.unpack<NotifyData>(); }), 8);
  buffer.rewind();
  EXPECT_EQ(count_failures([&] { return buffer.pack(data); }), 1);
}

TEST(Buffer, UnpackingAllocatesInProportionToTheInput) {
  const auto heap_bytes = [](std::size_t count) {
    Buffer buffer;
    // An empty string is the most memory that one byte of input can ask for.
    EXPECT_TRUE(buffer.pack(std::vector<std::string>(count)));
    const HeapWatch heap;
    return buffer.unpack<std::vector<std::string>>() ? heap.requested_bytes : 0;
  };
  EXPECT_EQ(heap_bytes(1000), 1000 * sizeof(std::string));
  EXPECT_EQ(heap_bytes(10'000), 10'000 * sizeof(std::string));
}

// Open MPI issue 14004: a packed size over 2 GiB was cast to `int`.
TEST(Buffer, PacksAnItemOfOver2GiB) {
  constexpr std::size_t length = 2 * gibibyte + 5;
  const FoldedMemory source(length);
  const FoldedMemory storage(length + Buffer::page_bytes);
  const std::span<std::byte> item = source.bytes().first(length);
  item.back() = std::byte{0x77};
  HeapWatch heap;
  heap.huge_block = storage.bytes();

  Buffer buffer;
  ASSERT_TRUE(buffer.pack(item) && buffer.pack(42));
  EXPECT_EQ(Buffer::packed_size(item), length + 11);
  EXPECT_EQ(buffer.size(), Buffer::header_bytes + length + 11 + 7);
  EXPECT_TRUE(std::ranges::equal(buffer.bytes().first(15), from_hex("53434201 0003 ff 0000000080000005")));
  EXPECT_TRUE(std::ranges::equal(buffer.bytes().last(8), from_hex("77 0006 01 0000002a")));
  EXPECT_EQ(buffer.peek()->count, length);
  ASSERT_TRUE(buffer.skip());
  EXPECT_EQ(buffer.unpack<bool>().error().object.view(), "offset 2147483668");
  EXPECT_EQ(*buffer.unpack<int>(), 42);
}

TEST(Buffer, MeasuresAndChecksItemsOfOver4GiB) {
  const FoldedMemory memory(8 * gibibyte + 11);
  const std::span<const double> numbers(reinterpret_cast<const double*>(memory.bytes().data()), gibibyte);
  EXPECT_EQ(Buffer::packed_size(numbers), 8 * gibibyte + 11);
  {
    const HeapWatch heap(0);
    EXPECT_EQ(Buffer().pack(numbers).error().detail.view(), "no room for 8589934603 more bytes");
  }
  std::ranges::copy(from_hex("000d ff 0000000040000000"), memory.bytes().begin());
  EXPECT_EQ(detail::check_item(memory.bytes(), 0, nullptr)->end, 8 * gibibyte + 11);
  EXPECT_EQ(detail::check_item(memory.bytes().first(8 * gibibyte + 10), 0, nullptr).error().code, ENODATA);
}

}  // namespace
}  // namespace shmcheck::tests
