// As loops.c, through the C++ library.
#include <atomic>
#include <string>
#include <thread>

namespace {

using Word = std::atomic<int>;
constexpr int ready = 4;
enum class State : int { Waiting = 1, Ready = ready };

/// The last word is 1 and then 0, to serve as a flag.
template <typename T>
T& view(Word* word) {
  return *reinterpret_cast<T*>(word);
}

template <typename Predicate>
__attribute__((noinline)) void spin_until(Predicate is_done) {
  while (!is_done()) std::this_thread::yield();
}

__attribute__((noinline)) void throw_when_ready(Word* word) {
  if (word->load() == ready) throw 1;
}

struct Report {
  long& to;
  int turns = 0;
  ~Report() { to = turns; }
};

}  // namespace

extern "C" {

long forgets_load(Word* w) {
  while (w->load(std::memory_order_acquire) != ready) {
  }
  return 0;
}

long forgets_conversion(Word* w) {
  while (*w != ready) std::this_thread::yield();
  return 0;
}

long forgets_bool(Word* w) {
  while (view<std::atomic<bool>>(w + 3).load()) {
  }
  return 0;
}

long forgets_bool_exchange(Word* w) {
  while (view<std::atomic<bool>>(w + 3).exchange(true, std::memory_order_acquire)) {
  }
  return 0;
}

long forgets_bool_compare_exchange(Word* w) {
  auto& locked = view<std::atomic<bool>>(w + 3);
  for (;;) {
    bool expected = false;
    if (!locked.load() && locked.compare_exchange_weak(expected, true)) return 0;
  }
}

long forgets_flag(Word* w) {
  while (view<std::atomic_flag>(w + 3).test_and_set(std::memory_order_acquire)) {
  }
  return 0;
}

long forgets_enum(Word* w) {
  while (view<std::atomic<State>>(w).load() != State::Ready) {
  }
  return 0;
}

long forgets_compare_exchange(Word* w) {
  int expected = ready;
  while (!w->compare_exchange_weak(expected, 1, std::memory_order_acquire)) expected = ready;
  return expected;
}

long forgets_lambda(Word* w) {
  int wanted = ready;
  spin_until([&] { return w->load() == wanted; });
  return wanted;
}

long forgets_beside_objects(Word* w) {
  const std::string name = std::string("a name that is too long to be stored in place") + "!";
  Word local{0};
  int value = 0;
  while ((value = w->load() + local.load()) != ready) {
  }
  return value + static_cast<long>(name.size());
}

long forgets_until_exception(Word* w) {
  try {
    for (;;) throw_when_ready(w);
  } catch (int code) {
    return code;
  }
}

long remembers_in_handler(Word* w) {
  int turns = 0;
  try {
    for (;; ++turns) throw_when_ready(w);
  } catch (int) {
    return turns;
  }
}

long remembers_in_destructor(Word* w) {
  long result = 0;
  try {
    for (Report report{result};; ++report.turns) throw_when_ready(w);
  } catch (int) {
  }
  return result;
}

long remembers_in_capture(Word* w) {
  int turns = 0;
  spin_until([&] { return ++turns, w->load() == ready; });
  return turns;
}

long remembers_in_closure(Word* w) {
  spin_until([w, turns = 0]() mutable { return w->load() == ready || ++turns == 1000; });
  return 0;
}
}
