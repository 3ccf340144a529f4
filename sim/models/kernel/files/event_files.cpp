// signalfd and timerfd: descriptors through which signals and the expiries of a timer are read.
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/files/operations.hpp"
#include "shmcheck/sim/models/kernel/process.hpp"
#include "shmcheck/sim/models/kernel/signals.hpp"
#include "shmcheck/sim/models/kernel/timers.hpp"

namespace shmcheck::sim::files {

class FileTimer final : public Timer {
 public:
  FileTimer(OpenFile& file, clockid_t on) : clock(on), file_(file) {}

  void expire() override {
    update(file_.inode.counts, Order::Relaxed, [](Value count) { return std::optional(count + 1); });
    note_edge(file_.inode, POLLIN);
  }
  void reset(bool /*is_armed*/) override {
    update(file_.inode.counts, Order::Relaxed, [](Value count) { return write_if(count != 0, 0); });
  }
  bool is_abandoned() override { return !is_still_open(file_.first_hold->id); }

  const clockid_t clock;

 private:
  OpenFile& file_;
};

namespace {

Result open_signals(int descriptor, SignalSet signals, int flags) {
  if ((flags & ~(SFD_CLOEXEC | SFD_NONBLOCK)) != 0) return -EINVAL;
  listen_for(signals);
  if (descriptor != -1) {
    const Found found = find_open(descriptor);
    if (found.error != 0 || found.inode->kind != FileKind::Signals)
      return found.error != 0 ? found.error : -EINVAL;
    store(found.inode->counts, signals);
    return descriptor;
  }
  if (const int error = inject_error({EMFILE})) return -error;
  Inode& inode = make_inode(FileKind::Signals, S_IRUSR | S_IWUSR);
  inode.counts.initial = signals;
  return open_descriptor(inode, O_RDWR | flags);
}

int model_signalfd(int descriptor, const sigset_t* set, int flags) {
  const SignalSet signals = read_signal_set(set, "signalfd");
  begin("signalfd", Visibility::Observes, descriptor, signals, flags);
  return conclude(open_signals(descriptor, signals, flags), "{}", descriptor);
}

SignalSet signals_of(OpenFile& file) { return static_cast<SignalSet>(load(file.inode.counts)); }

signalfd_siginfo to_record(const SignalInfo& info) {
  signalfd_siginfo record{.ssi_signo = static_cast<std::uint32_t>(info.signal), .ssi_code = info.code};
  if (info.code == SI_KERNEL) return record;
  (info.code == SI_TIMER ? record.ssi_tid : record.ssi_pid) = info.sender;
  record.ssi_uid = info.code == SI_TIMER ? 0 : owner_id;
  record.ssi_status = info.status;
  record.ssi_int = static_cast<std::int32_t>(info.value);
  record.ssi_ptr = info.value;
  return record;
}

Result read_signals(Transfer& read) {
  const std::size_t room = total_size(read.parts) / sizeof(signalfd_siginfo);
  if (room == 0) return -EINVAL;
  auto& records = make<std::pmr::vector<signalfd_siginfo>>(arena());
  const auto take = [&] {
    const std::optional<SignalInfo> info = accept_signal(signals_of(read.file));
    if (info) records.push_back(to_record(*info));
    return info.has_value();
  };
  if (const Result error = persist(read.descriptor, read.file, take)) return error;
  while (records.size() < room && take()) continue;
  return scatter(std::as_bytes(std::span(records)), read);
}

int signal_events(OpenFile& file, int wanted) {
  return is_any_pending(signals_of(file)) ? wanted & POLLIN : 0;
}

Result open_timer(clockid_t clock, int flags) {
  if ((flags & ~(TFD_CLOEXEC | TFD_NONBLOCK)) != 0 || !can_have_timer(clock)) return -EINVAL;
  if (const int error = inject_error({EMFILE})) return -error;
  Hold& hold = open_inode(make_inode(FileKind::Timer, S_IRUSR | S_IWUSR), O_RDWR | flags);
  hold.file.published = true;
  hold.file.inode.timer = &make<FileTimer>(hold.file, clock);
  return take_number(hold, 0, (flags & TFD_CLOEXEC) != 0);
}

int model_timerfd_create(clockid_t clock, int flags) {
  begin("timerfd_create", Visibility::Observes, clock, flags);
  return conclude(open_timer(clock, flags), "");
}

Result with_timer(int descriptor, itimerspec* result, FunctionRef<itimerspec(FileTimer&)> use) {
  const Found found = find_open(descriptor);
  if (found.error != 0 || found.inode->kind != FileKind::Timer)
    return found.error != 0 ? found.error : -EINVAL;
  const itimerspec setting = use(*found.inode->timer);
  if (result != nullptr) write_object(result, setting, "timerfd");
  return 0;
}

// The clock is never set, so TFD_TIMER_CANCEL_ON_SET does nothing.
int model_timerfd_settime(int descriptor, int flags, const itimerspec* given, itimerspec* old) {
  const itimerspec setting = read_object(given, "timerfd_settime");
  if ((flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET)) != 0 || !is_valid(setting))
    return fail_with(EINVAL);
  begin("timerfd_settime", Visibility::Changes, descriptor);
  const Result result = with_timer(descriptor, old, [&](FileTimer& timer) {
    return timer.set(setting, (flags & TFD_TIMER_ABSTIME) != 0 ? std::optional(timer.clock) : std::nullopt);
  });
  return conclude(result, "{}, {}", descriptor, spell_setting(setting));
}

int model_timerfd_gettime(int descriptor, itimerspec* setting) {
  begin("timerfd_gettime", Visibility::Observes, descriptor);
  return conclude(with_timer(descriptor, setting, [](FileTimer& timer) { return timer.get(); }), "{}",
                  descriptor);
}

int timer_events(OpenFile& file, int wanted) { return load(file.inode.counts) != 0 ? wanted & POLLIN : 0; }

}  // namespace

const FileOperations signalfd_operations{0, false, read_signals, refuse_write, signal_events};
const FileOperations timerfd_operations{0, false, read_counter, refuse_write, timer_events};

void add_event_file_calls(Imports& imports) {
  imports.model("signalfd", model_signalfd);
  add_system_call<model_timerfd_create>(imports, SYS_timerfd_create, {"timerfd_create"});
  add_system_call<model_timerfd_settime>(imports, SYS_timerfd_settime, {"timerfd_settime"});
  add_system_call<model_timerfd_gettime>(imports, SYS_timerfd_gettime, {"timerfd_gettime"});
}

}  // namespace shmcheck::sim::files
