// The timers that send a signal: alarm, setitimer and timer_create.
#include <sys/time.h>

#include <cerrno>
#include <map>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/kernel/clocks.hpp"
#include "shmcheck/sim/models/kernel/fail_with.hpp"
#include "shmcheck/sim/models/kernel/processes/table.hpp"
#include "shmcheck/sim/models/kernel/signals/state.hpp"
#include "shmcheck/sim/models/kernel/timers.hpp"

namespace shmcheck::sim {
namespace signals {
namespace {

constexpr long ns_per_microsecond = 1'000;

class SignalTimer final : public Timer {
 public:
  void expire() override {
    if (info.signal != 0) thread == model::none ? send_to_process(owner, info) : send_to_thread(thread, info);
  }
  void reset(bool is_armed) override {
    if (is_armed && info.signal != 0) expect_signal(info.signal, thread != model::none);
  }
  bool concerns_caller() const override { return owner == process_identity(); }

  ProcessId owner = process_identity();
  SignalInfo info{SIGALRM, SI_KERNEL};
  ThreadId thread = model::none;
  clockid_t clock = CLOCK_REALTIME;
  Cell deleted;
};

/// The id of the timer of `alarm` and ITIMER_REAL. It is none that `timer_create` gives.
constexpr int alarm_id = -1;

struct SignalTimers {
  std::pmr::map<std::pair<ProcessId, int>, SignalTimer> by_id{arena()};
};

ExecutionLocal<SignalTimers> signal_timers;
ThreadLocal<int> timers_created;

SignalTimer& alarm_timer() { return signal_timers.get().by_id[{process_identity(), alarm_id}]; }

SignalTimer* begin_timer_call(std::string_view operation, timer_t handle) {
  begin_call(operation, Visibility::Observes, {layout::address(handle)});
  describe("({})", layout::address(handle));
  auto& timers = signal_timers.get().by_id;
  const auto found = timers.find({process_identity(), static_cast<int>(layout::address(handle) & INT32_MAX)});
  return found == timers.end() || load(found->second.deleted) != 0 ? nullptr : &found->second;
}

itimerval to_itimerval(const itimerspec& setting) {
  const auto rounded_up = [](const timespec& time) {
    const timespec later = to_timespec(duration_ns(time) + ns_per_microsecond - 1);
    return timeval{later.tv_sec, later.tv_nsec / ns_per_microsecond};
  };
  return {rounded_up(setting.it_interval), rounded_up(setting.it_value)};
}

unsigned model_alarm(unsigned seconds) {
  constexpr long half_a_second_ns = 500'000'000;
  begin_call("alarm", Visibility::Observes, {seconds});
  describe("({})", seconds);
  const timespec left = alarm_timer().set({.it_value = {seconds}}).it_value;
  const bool rounds_up = left.tv_nsec >= half_a_second_ns || (left.tv_sec == 0 && left.tv_nsec != 0);
  return static_cast<unsigned>(left.tv_sec) + (rounds_up ? 1 : 0);
}

bool is_real_timer(int which) {
  if (which == ITIMER_VIRTUAL || which == ITIMER_PROF) unsupported("a timer of processor time");
  return which == ITIMER_REAL;
}

int model_setitimer(int which, const itimerval* given, itimerval* old) {
  const itimerval wanted = given == nullptr ? itimerval{} : read_object(given, "setitimer");
  const itimerspec setting{{wanted.it_interval.tv_sec, wanted.it_interval.tv_usec * ns_per_microsecond},
                           {wanted.it_value.tv_sec, wanted.it_value.tv_usec * ns_per_microsecond}};
  if (!is_real_timer(which) || !is_valid(setting)) return fail_with(EINVAL);
  begin_call("setitimer", Visibility::Observes);
  describe("({})", spell_setting(setting));
  const itimerspec before = alarm_timer().set(setting);
  if (old != nullptr) write_object(old, to_itimerval(before), "setitimer");
  return 0;
}

int model_getitimer(int which, itimerval* setting) {
  if (!is_real_timer(which)) return fail_with(EINVAL);
  begin_call("getitimer", Visibility::Observes);
  write_object(setting, to_itimerval(alarm_timer().get()), "getitimer");
  return 0;
}

int model_timer_create(clockid_t clock, const sigevent* given, timer_t* handle) {
  if (!can_have_timer(clock)) return fail_with(EINVAL);
  const int id = timers_created.get() * static_cast<int>(max_threads) + static_cast<int>(this_thread());
  SignalInfo info{.signal = SIGALRM, .code = SI_TIMER, .sender = id, .value = static_cast<std::uint64_t>(id)};
  ThreadId thread = model::none;
  if (given != nullptr) {
    const sigevent event = read_object(given, "timer_create");
    if (event.sigev_notify == SIGEV_THREAD) unsupported("timer_create with SIGEV_THREAD");
    if (event.sigev_notify == SIGEV_THREAD_ID) {
      const pid_t tid = event._sigev_un._tid;
      thread = static_cast<ThreadId>(tid - first_pid);
      if (tid != pid_of(this_process()) && (!is_simulated_pid(tid) || process_of(thread) != this_process()))
        return fail_with(EINVAL);
    } else if (event.sigev_notify != SIGEV_SIGNAL && event.sigev_notify != SIGEV_NONE) {
      return fail_with(EINVAL);
    }
    if (event.sigev_notify != SIGEV_NONE && !is_signal(event.sigev_signo)) return fail_with(EINVAL);
    info.signal = event.sigev_notify == SIGEV_NONE ? 0 : event.sigev_signo;
    info.value = layout::address(event.sigev_value.sival_ptr);
  }
  begin_call("timer_create", Visibility::Observes);
  if (const int error = inject_error({EAGAIN})) return fail_with(error);
  describe("() gives {}", id);
  ++timers_created.get();
  SignalTimer& timer = signal_timers.get().by_id[{process_identity(), id}];
  std::tie(timer.info, timer.thread, timer.clock) = std::tie(info, thread, clock);
  write_object<timer_t>(handle, layout::pointer(id), "timer_create");
  return 0;
}

int model_timer_settime(timer_t handle, int flags, const itimerspec* given, itimerspec* old) {
  const itimerspec setting = read_object(given, "timer_settime");
  SignalTimer* const timer = begin_timer_call("timer_settime", handle);
  if (timer == nullptr || !is_valid(setting)) return fail_with(EINVAL);
  describe("({}, {})", layout::address(handle), spell_setting(setting));
  const itimerspec before =
      timer->set(setting, (flags & TIMER_ABSTIME) != 0 ? std::optional(timer->clock) : std::nullopt);
  if (old != nullptr) write_object(old, before, "timer_settime");
  return 0;
}

int model_timer_gettime(timer_t handle, itimerspec* setting) {
  SignalTimer* const timer = begin_timer_call("timer_gettime", handle);
  if (timer == nullptr) return fail_with(EINVAL);
  write_object(setting, timer->get(), "timer_gettime");
  return 0;
}

void delete_timer(SignalTimer& timer) {
  store(timer.deleted, 1);
  timer.set({});
}

int model_timer_delete(timer_t handle) {
  SignalTimer* const timer = begin_timer_call("timer_delete", handle);
  if (timer == nullptr) return fail_with(EINVAL);
  delete_timer(*timer);
  return 0;
}

}  // namespace

void add_timer_calls(Imports& imports) {
  imports.model("alarm", model_alarm);
  imports.model("setitimer", model_setitimer);
  imports.model("getitimer", model_getitimer);
  imports.model("timer_create", model_timer_create);
  imports.model("timer_settime", model_timer_settime);
  imports.model("timer_gettime", model_timer_gettime);
  imports.model("timer_delete", model_timer_delete);
}

}  // namespace signals

void end_timers(bool is_exec) {
  if (!signals::signal_timers.is_made()) return;
  auto& timers = signals::signal_timers.get().by_id;
  const ProcessId own = process_identity();
  for (auto timer = timers.lower_bound({own, is_exec ? 0 : signals::alarm_id});
       timer != timers.end() && timer->first.first == own; ++timer)
    signals::delete_timer(timer->second);
}

}  // namespace shmcheck::sim
