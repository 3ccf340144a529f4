// A segment's life cycle and errors on both back ends, and the text form of its descriptor.
#include "shmcheck/impl/segment/segment.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "support.hpp"

namespace shmcheck::testing {
namespace {

class SegmentTest : public ::testing::TestWithParam<SegmentKind> {
 protected:
  Result<Segment> create(std::size_t size) { return Segment::create(GetParam(), name_, size); }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string path() const {
    return GetParam() == SegmentKind::Posix ? "/dev/shm" + name_ : name_;
  }
  [[nodiscard]] bool exists() const { return access(path().c_str(), F_OK) == 0; }
  void TearDown() override { unlink(path().c_str()); }

 private:
  Scratch scratch_;
  std::string name_ =
      (GetParam() == SegmentKind::Posix ? "" : scratch_.path()) + "/ség ment-" + std::to_string(getpid());
};

INSTANTIATE_TEST_SUITE_P(, SegmentTest, ::testing::Values(SegmentKind::Posix, SegmentKind::MappedFile),
                         [](const auto& test) {
                           return test.param == SegmentKind::Posix ? "Posix" : "MappedFile";
                         });

TEST_P(SegmentTest, IsZeroedAlignedReservedAndPrivateToTheUser) {
  const auto segment = create(100'000);
  ASSERT_TRUE(segment) << failure(segment);
  EXPECT_EQ(std::ranges::count(segment->bytes(), std::byte{0}), 100'000);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(segment->bytes().data()) % 64, 0U);
  struct stat status {};
  ASSERT_EQ(stat(path().c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600U);
  EXPECT_GE(status.st_blocks * 512, 100'000);
}

TEST_P(SegmentTest, APeerAttachesByTheDescriptorsText) {
  const auto segment = create(10);
  const auto text = segment->descriptor().to_text();
  EXPECT_EQ(finish(in_child([&] {
              Segment::attach(*SegmentDescriptor::from_text(text.view()))->bytes()[9] = std::byte{42};
              return 0;
            })),
            0);
  EXPECT_EQ(segment->bytes()[9], std::byte{42});
}

TEST_P(SegmentTest, UnlinkKeepsMappingsNameAndSize) {
  auto segment = create(10);
  const SegmentDescriptor before = segment->descriptor();
  const auto peer = Segment::attach(before);
  ASSERT_TRUE(segment->unlink());
  EXPECT_FALSE(exists());
  segment->bytes()[0] = std::byte{1};
  EXPECT_EQ(peer->bytes()[0], std::byte{1});
  EXPECT_EQ(segment->descriptor().name.view(), name());
  EXPECT_EQ(segment->descriptor().size, 10U);
  EXPECT_EQ(Segment::attach(segment->descriptor()).error().code, EINVAL);
  EXPECT_EQ(Segment::attach(before).error().code, ENOENT);
  EXPECT_EQ(segment->unlink().error().code, EINVAL);
}

TEST_P(SegmentTest, DetachKeepsTheNameAndTheBytes) {
  auto segment = create(1);
  segment->bytes()[0] = std::byte{7};
  segment->detach();
  EXPECT_TRUE(segment->bytes().empty());
  EXPECT_FALSE(segment->lock());
  EXPECT_EQ(Segment::attach(segment->descriptor())->bytes()[0], std::byte{7});
}

TEST_P(SegmentTest, AnExistingNameIsAnErrorAndStays) {
  const auto first = create(1);
  const auto second = create(1);
  std::array<char, 65> host{};
  gethostname(host.data(), host.size());
  const std::string call = GetParam() == SegmentKind::Posix ? "shm_open" : "open";
  EXPECT_EQ(second.error().message().view(), host.data() + (": " + call) + "(" + name() + "): File exists");
  EXPECT_TRUE(exists());
}

TEST_P(SegmentTest, AFailedCreateLeavesNothing) {
  EXPECT_EQ(finish(in_child([&] {
              std::signal(SIGXFSZ, SIG_IGN);
              const rlimit one_page{4096, 4096};
              setrlimit(RLIMIT_FSIZE, &one_page);
              return create(1 << 20).error().code;
            })),
            EFBIG);
  EXPECT_EQ(create(SIZE_MAX).error().code, EFBIG);
  EXPECT_FALSE(exists());
}

TEST_P(SegmentTest, AttachChecksSizeAndHeader) {
  const auto segment = create(10);
  const auto why = [](const SegmentDescriptor& descriptor) {
    return std::string(Segment::attach(descriptor).error().detail.view());
  };
  SegmentDescriptor wrong = segment->descriptor();
  ++wrong.size;
  EXPECT_EQ(why(wrong), "its size is 74 bytes, not 75");
  wrong = segment->descriptor();
  ++wrong.creator_pid;
  EXPECT_EQ(why(wrong), "another process created it");
  std::byte* header = segment->bytes().data() - 64;
  header[8] = std::byte{2};
  EXPECT_EQ(why(segment->descriptor()), "it has another layout version");
  header[0] = std::byte{0};
  EXPECT_EQ(why(segment->descriptor()), "it has no segment header");
}

TEST_P(SegmentTest, AttachChecksTheOwner) {
  const auto segment = create(10);
  if (chown(path().c_str(), geteuid() + 1, -1) != 0) GTEST_SKIP() << "only root can give a file away";
  EXPECT_EQ(Segment::attach(segment->descriptor()).error().code, EACCES);
}

TEST_P(SegmentTest, TheLockOutlivesItsHolder) {
  auto segment = create(0);
  EXPECT_FALSE(segment->lock()->previous_owner_died());
  finish(in_child([&] {
    const auto held = segment->lock();
    return std::raise(SIGKILL);
  }));
  EXPECT_TRUE(segment->lock()->previous_owner_died());
  EXPECT_FALSE(segment->lock()->previous_owner_died());
}

TEST_P(SegmentTest, BadNamesAreRefused) {
  EXPECT_EQ(Segment::create(GetParam(), "", 1).error().code, EINVAL);
  EXPECT_EQ(Segment::create(GetParam(), "relative", 1).error().code, EINVAL);
  EXPECT_EQ(Segment::create(GetParam(), name() + '\0', 1).error().code, EINVAL);
  EXPECT_EQ(Segment::create(GetParam(), name() + std::string(255, 'x'), 1).error().code, ENAMETOOLONG);
}

TEST(PosixSegment, MoreThanTheDeviceHoldsIsAnError) {
  struct statvfs device {};
  ASSERT_EQ(statvfs("/dev/shm", &device), 0);
  if (device.f_blocks == 0) GTEST_SKIP() << "/dev/shm has no limit";
  const std::string name = "/too-large-" + std::to_string(getpid());
  EXPECT_EQ(failure(Segment::create(SegmentKind::Posix, name, 2 * device.f_blocks * device.f_frsize)),
            "posix_fallocate(" + name + "): No space left on device");
  EXPECT_NE(access(("/dev/shm" + name).c_str(), F_OK), 0);
}

TEST(Descriptor, TextIsStable) {
  const SegmentDescriptor posix{SegmentKind::Posix, SegmentName::of("/ring"), 4096, 77, true};
  const SegmentDescriptor file{SegmentKind::MappedFile, SegmentName::of("/tmp/a é:100%"), 1ULL << 40, 1,
                               false};
  EXPECT_EQ(posix.to_text().view(), "seg1:posix:4096:77:1:/ring");
  EXPECT_EQ(file.to_text().view(), "seg1:file:1099511627776:1:0:/tmp/a%20%C3%A9:100%25");
  EXPECT_TRUE(*SegmentDescriptor::from_text(posix.to_text().view()) == posix);
  EXPECT_TRUE(*SegmentDescriptor::from_text(file.to_text().view()) == file);
}

TEST(Descriptor, TheLongestOneFits) {
  const SegmentDescriptor longest{SegmentKind::Posix, SegmentName::of(std::string(255, ' ')), UINT64_MAX,
                                  INT32_MAX};
  EXPECT_TRUE(*SegmentDescriptor::from_text(longest.to_text().view()) == longest);
}

TEST(Descriptor, MalformedTextNamesTheField) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "not of format seg1"},
      {"seg2:posix:1:1:1:/a", "not of format seg1"},
      {"seg1:sysv:1:1:1:/a", "unknown kind of segment"},
      {"seg1:posix:18446744073709551616:1:1:/a", "bad size"},
      {"seg1:posix:1:-1:1:/a", "bad pid"},
      {"seg1:posix:1:1", "bad valid flag"},
      {"seg1:posix:1:1:1:", "bad name"},
      {"seg1:posix:1:1:1:/a%4", "bad name"},
      {"seg1:posix:1:1:1:/a%00", "bad name"},
      {"seg1:posix:1:1:1:/" + std::string(255, 'a'), "bad name"}};
  for (const auto& [text, why] : cases)
    EXPECT_EQ(SegmentDescriptor::from_text(text).error().detail.view(), why) << text;
}

}  // namespace
}  // namespace shmcheck::testing
