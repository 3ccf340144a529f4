// Finds decisions that depend on uninitialised memory. docs/memory.md describes the method.
//
// Fresh memory holds a pattern, and an ordinary run only notices a value that looks like it: a suspect. The
// execution then starts over, and is followed: run an instruction at a time, knowing which bits are unset.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "shmcheck/sim/api/cells.hpp"
#include "shmcheck/sim/arch/follower.hpp"
#include "shmcheck/sim/base/rare.hpp"
#include "shmcheck/sim/base/unset_pattern.hpp"
#include "shmcheck/sim/run/core/unset_shadow.hpp"

namespace shmcheck::sim {

class Program;
struct Import;

/// What a call out of the program does with unset bytes that it reads.
enum class CallKind : std::uint8_t {
  Model,
  /// A model that makes an object, and looks at what was there only to find misuse.
  Initialiser,
  /// A hook, whose access the follower sees or makes itself.
  Hook,
};

struct UnsetReads {
  /// Call it before each run. True if the run is followed, and so must start from the beginning.
  bool begin_run(bool repeats_last);

  RareFlag is_following;
  /// A look-ahead runs at full speed, so what is unset is no longer known. The run must be revised after it.
  bool is_paused = false;
  /// This run has met a suspect that is new or really unset, so the next one is followed.
  bool follows_next = false;
  /// The new suspect for which the execution started over.
  std::optional<std::uint64_t> first_suspect;
  /// For each suspect that has been followed, whether it ever was really unset.
  std::unordered_map<std::uint64_t, bool> suspects;
  UnsetShadow shadow;
  arch::Follower follower;
  /// The programs that `code_of_process` has numbered.
  std::vector<const Program*> programs;
  /// Set while the follower runs the program's instructions.
  arch::ShadowedCpu* cpu = nullptr;
};

/// A value at the call of `registers` looks like the pattern. `is_unset` is known only in a followed run.
void note_suspect(const model::Registers& registers, bool is_unset);

/// Ends the execution, since `use` (such as "a branch") depends on `cause`. It returns in a run that is
/// followed only because of an earlier one, until it has a suspect of its own: a replay would not find the
/// use.
void report_unset_use(std::string_view use, arch::UnsetByte cause);

/// Makes the running thread's `Gate::registers` describe the instruction that the follower is at, if any.
void stop_at_followed_instruction();

/// For the value that an event has read from the program's memory, if it may hold the pattern. A
/// model's own access `is_used`, and the program's may be a copy.
void check_word_read(const Target& target, Value value, bool is_used);

/// These enclose a write that the program or a model makes itself, and that then becomes events. What it
/// replaces stays unset for a stale read.
void begin_store_of_words(std::uint64_t address, std::uint64_t size);
void end_store_of_words(std::uint64_t address);

arch::Follower::Code code_of_process();

/// As `shmcheck_call_program`, `shmcheck_start_program` and `shmcheck_resume_program`, in a followed run.
std::uint64_t follow_call(std::uint64_t first, std::uint64_t second, std::uint64_t third,
                          const void* function);
[[noreturn]] void follow_main(std::uint64_t first, std::uint64_t second, std::uint64_t third,
                              const void* function);
[[noreturn]] void follow_resumed();
[[noreturn]] void follow_until_exit(arch::ShadowedCpu& cpu);

/// What gate.S does for a `cpu` that is at a gate: it saves the registers, and calls the model.
void stop_at_gate(const arch::Cpu& cpu);
void pass_gate(arch::Cpu& cpu, const Import& model);
/// Both, with what the call does to unset bits.
void follow_through_gate(arch::ShadowedCpu& cpu);

}  // namespace shmcheck::sim
