// The small programs on which the search is compared with the oracle, and how their executions are written.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace shmcheck::oracle {

inline constexpr int max_threads = 4;
inline constexpr std::size_t max_instructions = 8;
inline constexpr int word_count = 3;
inline constexpr int data_count = 2;
/// In executions, the mutex is the location after the atomic words.
inline constexpr int mutex_location = word_count;

/// Numbered as the compilers number their orders.
enum class Mode : std::uint8_t { Relaxed = 0, Acquire = 2, Release, AcquireRelease, SeqCst, Plain };

/// The letters are the interpreter's. Whatever reads an atomic word leaves the value in the one register.
enum class Operation : char {
  Load = 'r',
  Store = 'w',
  Exchange = 'x',
  Add = 'a',
  CompareExchange = 'c',
  Fence = 'f',
  /// Skips `operand` instructions unless the register holds `expected`.
  If = 'i',
  // Spin loops. All but `AwaitOther` end by reading `expected`.
  AwaitEqual = 'E',
  AwaitOther = 'N',
  AwaitExchange = 'X',
  AwaitCompareExchange = 'C',
  Lock = 'l',
  /// Leaves 0 in the register if it succeeds, or else 1.
  TryLock = 't',
  /// Does nothing unless the thread holds the mutex.
  Unlock = 'u',
  /// Leaves 0 in the register if it slept, or else 1.
  FutexWait = 's',
  /// Wakes up to `operand` sleepers, and leaves their number in the register.
  FutexWake = 'k',
  // These two use locations of their own.
  PlainRead = 'p',
  PlainWrite = 'q',
};

struct Instruction {
  Operation operation = Operation::Load;
  int location = 0;
  Mode mode = Mode::Relaxed;
  Mode failure_mode = Mode::Relaxed;
  int operand = 0;
  int expected = 0;
};

/// Whether the instruction is a wait that must go round again after reading `value`.
bool is_failed_turn(const Instruction& instruction, int value);

using Code = std::vector<Instruction>;

struct Program {
  std::vector<Code> threads;
  bool as_processes = false;

  bool uses(Operation operation) const;
  /// For the interpreter.
  std::vector<std::string> arguments() const;
};

/// One line of arguments.
std::ostream& operator<<(std::ostream& stream, const Program& program);
/// Reads such a line.
Program parse(const std::string& line);

/// An execution as text, a line for each thread. Equal texts mean equal reads-from and coherence.
class Summary {
 public:
  /// `rank` is the place in coherence order of the write, or of the write that is read; 0 is the initial
  /// value. The mutex has the value 1 while it is held.
  void add_access(int thread, bool is_write, int location, int value, int rank);
  /// Of a futex call; or, at a thread's end, the digest of its plain reads.
  void add_report(int thread, int value);

  std::string text() const;

 private:
  std::array<std::string, max_threads> lines_;
};

}  // namespace shmcheck::oracle
