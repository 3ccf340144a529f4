// Steps of ranks on segments, one at a time, each compared with the model. Usage:
//
//   segment KIND STEP...   KIND: a `SegmentKind`
//                          STEP: create,H,NAME,SIZE  open,H,NAME  attach,H,OTHER_H  fill,H,BYTE  unlink,H
//                          detach,H
//
// Handle H belongs to rank H % ranks. Only an injected fault excuses an error that the model does not expect.
#include "shmcheck/impl/segment/segment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "scenario.hpp"
#include "shmcheck/impl/base/cache_line.hpp"
#include "shmcheck/impl/bootstrap/segment_names.hpp"
#include "shmcheck/impl/bootstrap/session.hpp"
#include "shmcheck/model/reference/segment_model.hpp"

namespace {

using namespace shmcheck;
using model::SegmentModel;
using namespace scenario;

constexpr std::size_t max_handles = 4;

/// Every rank follows all steps in the model, and takes its own on segments too.
class LifeCycle {
 public:
  LifeCycle(const Session& session, SegmentKind kind) : session_(session), kind_(kind) {}

  Result<void> take(std::size_t number, std::string_view step) {
    const std::string_view verb = take_field(step, ',');
    const std::size_t handle = take_number(step);
    const std::size_t operand = step.empty() ? 0 : take_number(step);
    const std::size_t size = step.empty() ? 0 : take_number(step);
    if (verb == "attach" && !handles_.at(operand).descriptor) return {};
    const auto key = Session::Key::of("descriptor-", number);
    if (verb == "attach" && is_own(operand))
      assert(session_.put(key, Session::Value::of(segments_[operand].descriptor().to_text())));
    if (Result<void> met = job_barrier(); !met) return met;

    const int expected = predict(verb, handle, operand, size);
    if (!is_own(handle)) return {};
    const Result<void> result = act(verb, segments_[handle], operand, size, key);
    if ((result ? 0 : result.error().code) != expected) {
      assert(!result);
      if (verb == "create" && expected == 0) {
        reach("a fault stops a create");
        assert(!exists(operand));
      }
      remove_names();
      return result;
    }
    compare();
    return {};
  }

  void remove_names() const {
    for (std::size_t name = 0; name < SegmentModel::max_names; ++name) unlink(path_of(name).c_str());
  }

 private:
  [[nodiscard]] int owner(std::size_t handle) const { return static_cast<int>(handle) % session_.size(); }
  [[nodiscard]] bool is_own(std::size_t handle) const { return owner(handle) == session_.rank(); }

  [[nodiscard]] SegmentName name_of(std::size_t name) const {
    return SegmentName::of(kind_ == SegmentKind::Posix ? "" : segment_file_directory(), '/',
                           job_segment_prefix(session_.job_name()), "é ", name);
  }
  [[nodiscard]] SegmentName path_of(std::size_t name) const {
    return SegmentName::of(kind_ == SegmentKind::Posix ? "/dev/shm" : "", name_of(name));
  }
  [[nodiscard]] bool exists(std::size_t name) const { return access(path_of(name).c_str(), F_OK) == 0; }

  int predict(std::string_view verb, std::size_t index, std::size_t operand, std::size_t size) {
    SegmentModel::Handle& handle = handles_.at(index);
    if (verb == "create") return model_.create(handle, operand, size, owner(index));
    if (verb == "open") return model_.open(handle, operand);
    if (verb == "unlink") return model_.unlink(handle);
    if (verb == "attach") {
      const SegmentModel::Descriptor descriptor = *handles_[operand].descriptor;
      const int code = model_.attach(handle, descriptor);
      if (code == EINVAL && descriptor.valid) reach("a descriptor's name leads to another segment");
      return code;
    }
    if (verb == "detach") SegmentModel::detach(handle);
    if (verb == "fill" && handle.object) model_.content(*handle.object) = static_cast<std::byte>(operand);
    return 0;
  }

  Result<void> act(std::string_view verb, Segment& segment, std::size_t operand, std::size_t size,
                   const Session::Key& key) {
    const auto keep = [&segment](Result<Segment> made) -> Result<void> {
      if (!made) return made.error();
      segment = std::move(*made);
      return {};
    };
    if (verb == "create") return keep(Segment::create(kind_, name_of(operand).view(), size));
    if (verb == "open") return keep(Segment::open(kind_, name_of(operand).view()));
    if (verb == "attach")
      return keep(Segment::attach(*SegmentDescriptor::from_text(session_.get(key)->view())));
    if (verb == "unlink") return segment.unlink();
    if (verb == "detach") segment.detach();
    if (verb == "fill") std::ranges::fill(segment.bytes(), static_cast<std::byte>(operand));
    return {};
  }

  void compare() {
    for (std::size_t name = 0; name < SegmentModel::max_names; ++name)
      assert(exists(name) == model_.exists(name));
    for (std::size_t index = 0; index < max_handles; ++index) {
      const SegmentModel::Handle& handle = handles_[index];
      if (!is_own(index) || !handle.descriptor) continue;
      const SegmentModel::Descriptor& expected = *handle.descriptor;
      const SegmentDescriptor& descriptor = segments_[index].descriptor();
      assert(descriptor.name == name_of(expected.name) && descriptor.size == expected.size &&
             descriptor.valid == expected.valid);
      assert((descriptor.creator_pid == getpid()) == (expected.creator == session_.rank()));

      const std::span<std::byte> bytes = segments_[index].bytes();
      assert(bytes.size() == (handle.object ? expected.size : 0));
      if (bytes.empty()) continue;
      const std::byte content = model_.content(*handle.object);
      assert(reinterpret_cast<std::uintptr_t>(bytes.data()) % cache_line_bytes == 0);
      assert(bytes.front() == content && bytes.back() == content);
      if (content != std::byte{0} && expected.creator != session_.rank() && !model_.exists(expected.name)) {
        reach("a peer reads an unlinked segment");
      }
    }
  }

  const Session& session_;
  SegmentKind kind_;
  SegmentModel model_;
  std::array<SegmentModel::Handle, max_handles> handles_;
  std::array<Segment, max_handles> segments_;
};

Result<void> run(std::string_view kind, Arguments steps) {
  const Result<Session> session = Session::join();
  if (!session) return session.error();
  LifeCycle life(*session, static_cast<SegmentKind>(take_number(kind)));
  for (std::size_t number = 0; number < steps.size(); ++number) {
    if (Result<void> taken = life.take(number, steps[number]); !taken) return taken;
  }
  Result<void> met = job_barrier();
  if (met && session->rank() == 0) life.remove_names();
  return met;
}

}  // namespace

int main(int argc, char** argv) {
  assert(argc >= 2);
  return exit_status(run(argv[1], Arguments(argv, argc).subspan(2)));
}
