// Pins the wire format, the dump and the errors for bad input.
#include <gtest/gtest.h>

#include <cerrno>
#include <cmath>

#include "heap.hpp"
#include "shmcheck/model/reference/codec_model.hpp"
#include "shmcheck/tests/support/support.hpp"
#include "support.hpp"

namespace shmcheck::tests {
namespace {

using namespace codec;

std::string golden_items() {
  const std::string file = read_file(SHMCHECK_SOURCE_DIR "/tests/codec/golden/items.hex");
  std::string hex;
  for (std::string_view rest = file; !rest.empty();) {
    std::string_view line = take_field(rest, '\n');
    hex += take_field(line, '#');
  }
  return hex;
}

/// Calls `visit` with the value of each line of golden/items.hex.
void for_each_golden_value(const auto& visit) {
  visit(Null());
  visit(std::vector{true, false});
  visit(from_hex("00abff"));
  visit(std::int8_t{-128});
  visit(std::int16_t{-2});
  visit(std::vector<std::int32_t>{1, -1, 0x01020304, INT32_MIN, INT32_MAX});
  visit(INT64_MIN);
  visit(std::uint8_t{255});
  visit(std::vector<std::uint16_t>());
  visit(0xdeadbeefU);
  visit(0x0102030405060708ULL);
  visit(1.5F);
  visit(std::vector{-2.5, HUGE_VAL});
  visit(std::vector<std::string>{"", std::string("a\"\\\n\0é", 7)});
  visit(ByteObject{from_hex("cafe")});
  visit(ProcessName{.cell = CellId{1}, .job = JobId{2}, .rank = RankId{3}});
  visit(CellId{4});
  visit(JobId{5});
  visit(RankId{6});
  visit(NodeState{7});
  visit(JobState{8});
  visit(ProcessState{9});
  visit(ExitCode{-10});
  visit(codec::Command{11});
  visit(AddressMode{12});
  visit(NotifyAction{13});
  visit(NotifyId{14});
  visit(std::vector{DataType::Int32, user_record<7>, DataType{99}});
  visit(KeyValue{.key = "k", .value = *Value::of(std::uint16_t{258})});
  visit(RegistryValue{
      .address_mode = AddressMode{1}, .segment = "s", .tokens = {"t"}, .key_values = {{"k", Value()}}});
  visit(AppContext{.index = 1,
                   .program = "p",
                   .process_count = 8,
                   .argv = {"p", "-v"},
                   .environment = {"A=1"},
                   .directory = "/",
                   .maps = {{.kind = 2, .text = "m"}}});
  visit(std::vector<ContextMap>{{1, "a"}, {2, "b"}});
  visit(Subscription{.address_mode = AddressMode{2}, .segment = "s", .tokens = {"t"}, .keys = {"a", "b"}});
  visit(NotifyData{
      .callback_number = 9, .address_mode = AddressMode{3}, .segment = "s", .values = {{AddressMode{4}}}});
  visit(Tree{1, {{2}}});
  visit(std::string(255, 'x'));
}

TEST(CodecFormat, EveryTypeMatchesItsGoldenBytes) {
  Buffer golden = with_items(golden_items());
  Buffer packed;
  std::vector<bool> agrees;
  for_each_golden_value([&]<class T>(const T& value) {
    const Result<T> unpacked = golden.unpack<T>();
    const std::size_t predicted = packed.size() + Buffer::packed_size(value);
    agrees.push_back(unpacked && *unpacked == value && packed.pack(value) && packed.size() == predicted);
  });
  EXPECT_EQ(agrees, std::vector(36, true));
  EXPECT_TRUE(golden.at_end());
  EXPECT_EQ(copy_of(packed), copy_of(golden));
}

TEST(CodecFormat, TheModelReadsAndWritesTheGoldenBytes) {
  const std::vector<std::byte> bytes = from_hex(golden_items());
  const std::string_view golden(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  std::string written;
  std::string_view rest = golden;
  while (const std::optional<model::WireItem> item = model::take_wire_item(rest))
    written += model::wire_bytes(*item);
  EXPECT_EQ(written, golden);
}

TEST(CodecDump, PrintsTheVitalsAndEveryItemOfEveryType) {
  Buffer buffer = with_items(golden_items());
  ASSERT_TRUE(buffer.skip());
  EXPECT_EQ(*buffer.dump(), read_file(SHMCHECK_SOURCE_DIR "/tests/codec/golden/items.dump"));
}

TEST(CodecDump, EndsWithTheReasonAtAMalformedItem) {
  EXPECT_EQ(*with_items("8000 01 00  0002 01 07").dump(),
            "buffer: format 1, size 12, capacity 4096, cursor 4\n"
            "@4 record 0[1]\n"
            "  -\n"
            "@8 malformed at offset 11: 7 is no bool\n");
}

std::string summary(const Error& error) {
  return std::string(error.object.view()) + ": " + std::string(error.detail.view());
}

/// Unpacking must fail so, allocate nothing and leave the cursor alone.
template <class T>
void expect_refusal(const std::string& hex, int code, const std::string& message) {
  Buffer buffer = with_items(hex);
  const HeapWatch heap;
  const Result<T> result = buffer.unpack<T>();
  const std::size_t allocations = heap.allocations;
  ASSERT_FALSE(result) << message;
  EXPECT_EQ(summary(result.error()), message);
  EXPECT_EQ(result.error().code, code) << message;
  EXPECT_EQ(allocations, 0) << message;
  EXPECT_EQ(buffer.cursor(), Buffer::header_bytes) << message;
}

TEST(CodecErrors, Truncation) {
  expect_refusal<int>("", ENODATA, "offset 4: no item is left");
  expect_refusal<int>("00", ENODATA, "offset 4: a tag is cut short");
  expect_refusal<int>("0006", ENODATA, "offset 6: a count is cut short");
  expect_refusal<int>("0006 ff 00000000000001", ENODATA, "offset 6: a count is cut short");
  expect_refusal<int>("0006 01 000000", ENODATA, "offset 6: a count of 1 with 3 bytes left");
}

TEST(CodecErrors, WrongType) {
  expect_refusal<unsigned>("0006 01 00000001", ENOMSG, "offset 4: expected uint32, found int32");
  expect_refusal<bool>("0002 02 0000", ENOMSG, "offset 6: expected one bool, found 2");
  expect_refusal<Tree>("8008 01 00", ENOMSG, "offset 4: expected record 7, found record 8");
  expect_refusal<Tree>("8007 01 01 0006 01 00000001", ENOMSG,
                       "offset 7: expected 2 fields in record 7, found 1");
  expect_refusal<ContextMap>("0020 01 02 0008 01 01 000f 01 00", ENOMSG,
                             "offset 12: expected string, found byte-object");
}

TEST(CodecErrors, Nonsense) {
  expect_refusal<Value>("0000 00", EBADMSG, "offset 4: there is no type 0");
  expect_refusal<Value>("0023 00", EBADMSG, "offset 4: there is no type 35");
  expect_refusal<Null>("0001 01 01", EBADMSG, "offset 7: 1 is no null");
  expect_refusal<Value>("0003 ff 0000000000000001 00", EBADMSG, "offset 6: a count of 1 in the long form");
}

// OpenPMIx commit 69528fb6de: the remaining size wrapped, and the reader ran past the end.
TEST(CodecErrors, ACountOf100WithOneByteLeft) {
  expect_refusal<std::vector<int>>("0006 64 00", ENODATA, "offset 6: a count of 100 with 1 byte left");
  expect_refusal<std::vector<KeyValue>>("001d 64 00", ENODATA, "offset 6: a count of 100 with 1 byte left");
  expect_refusal<std::string>("000e 01 64 00", ENODATA, "offset 7: a count of 100 with 1 byte left");
}

TEST(CodecErrors, ACountWhoseBytesWrapAround) {
  expect_refusal<std::vector<double>>("000d ff 2000000000000001 0000000000000000", ENODATA,
                                      "offset 6: a count of 2305843009213693953 with 8 bytes left");
  expect_refusal<std::vector<Null>>("0001 ff ffffffffffffffff", ENODATA,
                                    "offset 6: a count of 18446744073709551615 with 0 bytes left");
}

TEST(CodecErrors, AFlawAtTheVeryEndComesBeforeAnyAllocation) {
  expect_refusal<std::vector<std::string>>("000e 02 20" + std::string(64, '7') + "01", ENODATA,
                                           "offset 40: a count of 1 with 0 bytes left");
}

TEST(CodecErrors, NestingTooDeep) {
  std::string hex;
  for (int level = 0; level < 1000; ++level) hex += "8007 01 02 0006 01 00000000";
  expect_refusal<Tree>(hex + "8007 00", EOVERFLOW, "offset 359: records nest more than 32 deep");
  expect_refusal<Value>(hex + "8007 00", EOVERFLOW, "offset 359: records nest more than 32 deep");

  Tree tree;
  for (unsigned level = 1; level < max_depth; ++level) tree = Tree{0, {tree}};
  Buffer buffer;
  ASSERT_TRUE(buffer.pack(tree));
  EXPECT_TRUE(*buffer.unpack<Tree>() == tree);
  EXPECT_EQ(buffer.pack(Tree{0, {tree}}).error().code, EOVERFLOW);
  EXPECT_EQ(Value::of(Tree{0, {tree}}).error().code, EOVERFLOW);
  EXPECT_EQ(buffer.pack(KeyValue{"", *Value::of(tree)}).error().code, EOVERFLOW);
  EXPECT_TRUE(buffer.at_end());
}

TEST(CodecErrors, AnotherFormat) {
  const auto refusal = [](const char* hex) { return summary(Buffer::from_bytes(from_hex(hex)).error()); };
  EXPECT_EQ(refusal(""), "offset 0: the header is cut short");
  EXPECT_EQ(refusal("7b226122"), "offset 0: these bytes are no packed buffer");
  EXPECT_EQ(refusal("53434202"), "offset 3: format version 2, but this library reads 1");
}

}  // namespace
}  // namespace shmcheck::tests
