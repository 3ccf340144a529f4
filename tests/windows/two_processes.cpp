// Tests the Windows back end. Without arguments it runs the tests, which start it again as their peer.
#include <aclapi.h>
#include <sddl.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "shmcheck/impl/segment/segment.hpp"
#include "shmcheck/impl/segment/windows/system.hpp"

namespace {

using shmcheck::Result;
using shmcheck::Segment;
using shmcheck::SegmentDescriptor;
using shmcheck::windows::UniqueHandle;

constexpr auto kind = shmcheck::SegmentKind::Windows;
constexpr int increments = 200;

void check(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::printf("%s:%d: the check failed\n", __FILE__, line);
  std::exit(EXIT_FAILURE);
}

template <class T>
T must(Result<T> result, int line = __builtin_LINE()) {
  if (!result) std::puts(result.error().message().c_str());
  check(static_cast<bool>(result), line);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <class T>
int code_of(const Result<T>& result) {
  return result ? 0 : result.error().code;
}

struct Counter {
  std::atomic<int> ready;
  int value;
};

Counter& counter_in(const Segment& segment) { return *reinterpret_cast<Counter*>(segment.bytes().data()); }

void count_under_the_lock(Segment& segment) {
  Counter& counter = counter_in(segment);
  ++counter.ready;
  while (counter.ready < 2) Sleep(1);
  for (int turn = 0; turn < increments; ++turn) {
    const auto lock = must(segment.lock());
    check(!lock.previous_owner_died());
    const int before = counter.value;
    SwitchToThread();
    counter.value = before + 1;
  }
}

/// The exit code is the `errno` value of the call that the role is about.
int act_as_peer(std::string_view role, const SegmentDescriptor& descriptor) {
  if (role == "create") return code_of(Segment::create(kind, descriptor.name.view(), descriptor.size));
  Result<Segment> segment = Segment::attach(descriptor);
  if (!segment) return segment.error().code;
  if (role == "unlink") return code_of(segment->unlink());
  if (role == "copy") segment->bytes().back() = segment->bytes().front();
  if (role == "count") count_under_the_lock(*segment);
  if (role == "die-locked") {
    const auto lock = must(segment->lock());
    TerminateProcess(GetCurrentProcess(), 0);
  }
  return 0;
}

UniqueHandle start_peer(const std::string& role, const SegmentDescriptor& descriptor) {
  std::array<wchar_t, 4096> program{};
  check(GetModuleFileNameW(nullptr, program.data(), program.size()) != 0);
  const std::string words = "peer " + role + " " + descriptor.to_text().c_str();
  std::wstring line(words.begin(), words.end());
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION process{};
  check(CreateProcessW(program.data(), line.data(), nullptr, nullptr, FALSE, 0, nullptr, nullptr, &startup,
                       &process));
  CloseHandle(process.hThread);
  return UniqueHandle(process.hProcess);
}

int finish(const UniqueHandle& peer) {
  DWORD code = 0;
  check(WaitForSingleObject(peer.get(), INFINITE) == WAIT_OBJECT_0 && GetExitCodeProcess(peer.get(), &code));
  return static_cast<int>(code);
}

int run_peer(const std::string& role, const SegmentDescriptor& descriptor) {
  return finish(start_peer(role, descriptor));
}

void check_sharing(std::string_view name, std::size_t size) {
  Segment segment = must(Segment::create(kind, name, size));
  const std::span<std::byte> bytes = segment.bytes();
  check(bytes.size() == size && reinterpret_cast<std::uintptr_t>(bytes.data()) % 64 == 0);
  check(bytes.front() == std::byte{0} && bytes.back() == std::byte{0});
  bytes.front() = std::byte{42};
  check(run_peer("copy", segment.descriptor()) == 0);
  check(bytes.back() == std::byte{42});
  must(segment.unlink());
}

void a_peer_attaches_by_descriptor() { check_sharing("ring", 1000); }

void a_segment_can_exceed_4_gib() { check_sharing("large", (std::size_t{1} << 32) + 1000); }

void names_may_hold_separators_and_accents() {
  check_sharing("C:\\no such\\folder/café", 10);
  check_sharing(std::string(255, '\\'), 10);
  Segment slash = must(Segment::create(kind, "a/b", 1));
  Segment backslash = must(Segment::create(kind, "a\\b", 1));
  must(slash.unlink());
  must(backslash.unlink());
}

void bad_requests_leave_nothing_behind() {
  check(code_of(Segment::create(kind, "", 1)) == EINVAL);
  check(code_of(Segment::create(kind, "\xff", 1)) == EILSEQ);
  check(code_of(Segment::create(shmcheck::SegmentKind::Posix, "/ring", 1)) == ENOSYS);
  check(!Segment::create(kind, "huge", std::size_t{1} << 60));
  check(code_of(Segment::open(kind, "huge")) == ENOENT);
}

void an_existing_name_is_told_apart() {
  Segment segment = must(Segment::create(kind, "taken", 8));
  segment.bytes()[0] = std::byte{7};
  check(run_peer("create", segment.descriptor()) == EEXIST);
  check(code_of(Segment::create(kind, "taken", 8)) == EEXIST);
  check(must(Segment::open(kind, "taken")).bytes()[0] == std::byte{7});
  must(segment.unlink());
  const UniqueHandle event(CreateEventA(nullptr, FALSE, FALSE, "an event"));
  check(code_of(Segment::create(kind, "an event", 8)) == EEXIST);
}

void unlinking_frees_the_name_and_keeps_mappings() {
  Segment segment = must(Segment::create(kind, "brief", 8));
  const SegmentDescriptor before = segment.descriptor();
  const Segment other = must(Segment::attach(before));
  check(run_peer("unlink", before) == EPERM);
  must(segment.unlink());
  check(!segment.descriptor().valid && segment.descriptor().name == before.name &&
        segment.descriptor().size == 8);
  check(run_peer("copy", before) == ENOENT);
  segment.bytes()[0] = std::byte{9};
  check(other.bytes()[0] == std::byte{9});
  Segment successor = must(Segment::create(kind, "brief", 8));
  check(successor.bytes()[0] == std::byte{0});
  must(successor.unlink());
}

void a_name_outlives_detaching_but_not_its_creator() {
  Segment segment = must(Segment::create(kind, "detached", 8));
  segment.detach();
  check(run_peer("copy", segment.descriptor()) == 0);
  const SegmentDescriptor descriptor = segment.descriptor();
  must(segment.unlink());
  check(run_peer("create", descriptor) == 0);
  check(code_of(Segment::open(kind, "detached")) == ENOENT);
}

void attach_checks_size_and_header() {
  Segment segment = must(Segment::create(kind, "checked", 100));
  SegmentDescriptor wrong = segment.descriptor();
  ++wrong.size;
  check(run_peer("copy", wrong) == EINVAL);
  wrong = segment.descriptor();
  ++wrong.creator_pid;
  check(run_peer("copy", wrong) == EINVAL);
  *(segment.bytes().data() - 64) = std::byte{0};
  check(run_peer("copy", segment.descriptor()) == EINVAL);
  must(segment.unlink());
}

void only_the_owner_has_access() {
  Segment segment = must(Segment::create(kind, "private", 8));
  const UniqueHandle section(OpenFileMappingA(READ_CONTROL | WRITE_OWNER, FALSE, "private"));
  PSID owner = nullptr;
  PACL rights = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  check(GetSecurityInfo(section.get(), SE_KERNEL_OBJECT,
                        OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, nullptr, &rights,
                        nullptr, &descriptor) == ERROR_SUCCESS);
  const shmcheck::windows::LocalMemory owned(descriptor);
  void* entry = nullptr;
  check(rights != nullptr && rights->AceCount == 1 && GetAce(rights, 0, &entry));
  check(EqualSid(owner, &static_cast<ACCESS_ALLOWED_ACE*>(entry)->SidStart));

  PSID administrators = nullptr;
  check(ConvertStringSidToSidA("S-1-5-32-544", &administrators));
  const shmcheck::windows::LocalMemory owned_sid(administrators);
  check(SetSecurityInfo(section.get(), SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, administrators, nullptr,
                        nullptr, nullptr) == ERROR_SUCCESS);
  check(run_peer("copy", segment.descriptor()) == EACCES);
  must(segment.unlink());
}

void the_lock_excludes_and_survives_its_holder() {
  Segment segment = must(Segment::create(kind, "locked", sizeof(Counter)));
  const UniqueHandle peer = start_peer("count", segment.descriptor());
  count_under_the_lock(segment);
  check(finish(peer) == 0 && counter_in(segment).value == 2 * increments);
  check(run_peer("die-locked", segment.descriptor()) == 0);
  check(must(segment.lock()).previous_owner_died());
  check(!must(segment.lock()).previous_owner_died());
  must(segment.unlink());
}

}  // namespace

int main(int count, char** words) {
  if (count == 3) return act_as_peer(words[1], must(SegmentDescriptor::from_text(words[2])));
#define RUN(test) (test(), std::puts("passed: " #test))
  RUN(a_peer_attaches_by_descriptor);
  RUN(a_segment_can_exceed_4_gib);
  RUN(names_may_hold_separators_and_accents);
  RUN(bad_requests_leave_nothing_behind);
  RUN(an_existing_name_is_told_apart);
  RUN(unlinking_frees_the_name_and_keeps_mappings);
  RUN(a_name_outlives_detaching_but_not_its_creator);
  RUN(attach_checks_size_and_header);
  RUN(only_the_owner_has_access);
  RUN(the_lock_excludes_and_survives_its_holder);
}
