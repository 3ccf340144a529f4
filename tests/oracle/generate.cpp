// A program starts as one of a few shapes, and then gets stray instructions. Every draw shrinks towards 0.
#include "shmcheck/tests/oracle/generate.hpp"

#include <algorithm>
#include <initializer_list>

#include "shmcheck/tests/oracle/draw.hpp"

namespace shmcheck::oracle {
namespace {

using enum Operation;

class Builder {
 public:
  Program build() {
    program_.threads.resize(one_of({2, 2, 2, 3, 3, 3, 4}));
    program_.as_processes = one_in(4);
    (this->*one_of({&Builder::scatter, &Builder::scatter, &Builder::cycle, &Builder::cycle, &Builder::cycle,
                    &Builder::cycle, &Builder::publication, &Builder::critical_sections,
                    &Builder::sleepers}))();
    for (int strays = one_of({0, 0, 1, 1, 2, 3}); strays > 0; --strays) {
      Code& code = program_.threads[below(thread_count())];
      if (code.size() < max_instructions)
        code.insert(code.begin() + below(static_cast<int>(code.size()) + 1), stray());
    }
    return program_;
  }

 private:
  int thread_count() const { return static_cast<int>(program_.threads.size()); }

  /// One of `weaker`, or sequentially consistent as often as this program likes.
  Mode mode(std::initializer_list<Mode> weaker) const {
    return below(8) < seq_cst_eighths_ ? Mode::SeqCst : one_of(weaker);
  }

  Instruction make(Operation operation, int location) const {
    Instruction made{operation, location};
    const auto any_mode = [&] {
      return mode({Mode::Relaxed, Mode::Acquire, Mode::Release, Mode::AcquireRelease});
    };
    switch (operation) {
      case Load:
      case AwaitOther: made.mode = mode({Mode::Relaxed, Mode::Acquire}); break;
      case AwaitEqual:
        made.mode = mode({Mode::Relaxed, Mode::Acquire});
        made.expected = one_of({1, 1, 0, 2});
        break;
      case Store:
        made.mode = mode({Mode::Relaxed, Mode::Release});
        made.operand = one_of({1, 1, 1, 2, 0});
        break;
      case CompareExchange:
      case AwaitCompareExchange:
        made.failure_mode = mode({Mode::Relaxed, Mode::Acquire});
        made.expected = one_of({0, 0, 1, 2});
        [[fallthrough]];
      case Exchange:
      case Add:
        made.mode = any_mode();
        made.operand = one_of({1, 1, 2, 0});
        break;
      case AwaitExchange:
        // Two such loops that wrote different values could keep each other going for ever.
        made.mode = any_mode();
        made.operand = 1;
        break;
      case Fence:
        made.mode = one_in(2) ? Mode::SeqCst : mode({Mode::Acquire, Mode::Release, Mode::AcquireRelease});
        break;
      case If:
        made.operand = one_of({1, 1, 2});
        made.expected = one_of({1, 0});
        break;
      case FutexWait: made.expected = one_of({0, 0, 0, 1}); break;
      case FutexWake: made.operand = one_of({1, 1, 2, 9}); break;
      case PlainWrite: made.operand = one_of({1, 2, 3}); [[fallthrough]];
      case PlainRead: made.location = one_of({0, 0, 0, 1}); break;
      default: break;
    }
    return made;
  }

  Instruction reader(int location) const {
    return make(one_in(5) ? one_of({Add, CompareExchange, AwaitOther, AwaitEqual, FutexWait}) : Load,
                location);
  }
  Instruction writer(int location) const {
    return make(one_in(5) ? one_of({Exchange, Add, CompareExchange}) : Store, location);
  }
  Instruction plain_access() const { return make(one_of({PlainWrite, PlainRead}), 0); }

  Instruction stray() const {
    const Operation operation =
        one_in(4)
            ? one_of({AwaitEqual, AwaitOther, AwaitExchange, AwaitCompareExchange, Lock, TryLock, Unlock,
                      FutexWait, FutexWake, PlainRead, PlainWrite})
            : one_of({Load, Load, Load, Store, Store, Store, Exchange, Add, CompareExchange, Fence, If});
    return make(operation, below(locations_));
  }

  void maybe_fence(Code& code) const {
    if (!one_in(3)) return;
    // These are fences under some models only, or on some paths.
    code.push_back(
        make(one_in(6) ? one_of({Add, CompareExchange, TryLock, FutexWake}) : Fence, word_count - 1));
  }

  void scatter() {
    for (Code& code : program_.threads) {
      for (int count = 1 + below(6 - thread_count()); count > 0; --count) code.push_back(stray());
    }
  }

  /// Each thread accesses the location where the one before it ended, and then the next location, unless
  /// it only writes. That gives SB, MP, LB, 2+2W, R, S, WRC, RWC, IRIW and their kin.
  void cycle() {
    const int lone_writers = thread_count() == 4 ? one_of({2, 2, 1}) : below(thread_count() - 1);
    locations_ = thread_count() - lone_writers;
    std::vector<Instruction> seconds(locations_);
    for (int location = 0; location < locations_; ++location) {
      // Two reads communicate only through a third thread's write.
      const bool has_lone_writer = location < lone_writers;
      if (has_lone_writer) program_.threads[locations_ + location].push_back(writer(location));
      const bool first_writes = one_in(has_lone_writer ? 5 : 3) == has_lone_writer;
      const bool second_writes = has_lone_writer ? one_in(4) : !first_writes || one_in(3);
      program_.threads[location].push_back(first_writes ? writer(location) : reader(location));
      seconds[(location + locations_ - 1) % locations_] = second_writes ? writer(location) : reader(location);
    }
    for (int location = 0; location < locations_; ++location) {
      maybe_fence(program_.threads[location]);
      program_.threads[location].push_back(seconds[location]);
    }
  }

  /// Plain data behind a flag, which other threads may update or overwrite in between.
  void publication() {
    Code& producer = program_.threads.front();
    producer.push_back(plain_access());
    maybe_fence(producer);
    for (int id = 0; id + 1 < thread_count(); ++id) program_.threads[id].push_back(writer(0));
    if (one_in(4)) producer.push_back(writer(0));
    Code& consumer = program_.threads.back();
    consumer.push_back(reader(0));
    maybe_fence(consumer);
    consumer.push_back({.operation = If, .operand = 1, .expected = one_of({1, 2})});
    consumer.push_back(plain_access());
  }

  void critical_sections() {
    const bool spins = one_in(2);
    locations_ = 2;
    for (Code& code : program_.threads) {
      Instruction enter =
          make(spins ? one_of({AwaitExchange, AwaitCompareExchange}) : one_of({Lock, Lock, TryLock}), 0);
      enter.operand = 1;
      enter.expected = 0;
      code.push_back(enter);
      if (enter.operation == TryLock && !one_in(3))
        code.push_back({.operation = If, .operand = 1, .expected = 0});
      code.push_back(one_in(2) ? plain_access() : make(one_of({Load, Store}), 1));
      Instruction leave = make(spins ? Store : Unlock, 0);
      leave.operand = 0;
      if (!one_in(8)) code.push_back(leave);
    }
  }

  void sleepers() {
    program_.threads.resize(std::min(thread_count(), 3));
    for (int id = 0; id < thread_count(); ++id) {
      Code& code = program_.threads[id];
      const bool wakes = id == 0 || (id == 2 && one_in(2));
      if (wakes && one_in(3)) code.push_back(plain_access());
      if (wakes && !one_in(4)) code.push_back(writer(0));
      code.push_back(make(wakes ? FutexWake : FutexWait, 0));
      if (wakes || one_in(2)) continue;
      code.push_back({.operation = If, .operand = 1, .expected = below(2)});
      code.push_back(one_in(2) ? plain_access() : reader(0));
    }
  }

  Program program_;
  int locations_ = one_of({1, 2, 2, word_count});
  int seq_cst_eighths_ = one_of({0, 2, 4, 6, 7});
};

}  // namespace

rc::Gen<Program> programs() {
  return rc::gen::exec([] { return Builder().build(); });
}

}  // namespace shmcheck::oracle
