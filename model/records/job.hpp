// What is run, and in which simulated world: everything that a replay needs besides the choices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "shmcheck/model/records/order.hpp"

namespace shmcheck::model {

inline constexpr std::uint32_t max_ranks = 255;

/// One program of a job, and how many consecutive ranks run it.
struct Command {
  std::string program;
  std::vector<std::string> arguments;
  std::uint32_t ranks = 1;

  bool operator==(const Command&) const = default;
};

enum class Fault : std::uint8_t { Crash, Restart, Errors, Eintr, Space, Timeouts };

/// When a named object that outlives the job is a bug.
enum class LeakPolicy : std::uint8_t { NoCrash, Always, Never };

/// Defined with the findings, in trace.hpp.
enum class BugKind : std::uint8_t;

enum class MatchBy : std::uint8_t { Function, File, Line, Message };

/// Known findings, which do not fail a check.
struct Suppression {
  BugKind kind{};
  MatchBy by = MatchBy::Function;
  /// A glob.
  std::string pattern;

  bool operator==(const Suppression&) const = default;
};

/// The bounds that keep one execution finite.
struct Limits {
  /// The bound on a loop's turns deepens no further than this.
  std::uint32_t loop_turns = UINT32_MAX;
  std::uint32_t events = 1'000'000;
  /// Processor time for which a thread may run without doing anything that others can see.
  std::uint32_t silence_ms = 5'000;

  bool operator==(const Limits&) const = default;
};

/// A hash of an access's instruction, and of the calls that lead to it. It holds for one build.
using AccessSite = std::uint32_t;

/// The blocks of one size that one thread frees.
struct FreedBlocks {
  std::uint32_t process = 0;
  /// The size class, as glibc has them.
  std::uint32_t size = 0;
  std::uint32_t thread = 0;

  auto operator<=>(const FreedBlocks&) const = default;
};

/// How threads get descriptor numbers. A check only moves down this list.
enum class DescriptorNumbers : std::uint8_t {
  /// As on Linux.
  Uncontested,
  /// Each from a range of its own. No finding is made this way, so traces need not say.
  Apart,
  /// As on Linux, because the program could tell.
  Noticed,
};

/// What can stop a thread between two of its own steps. Only then does it look, with an event at each step.
struct Interruptions {
  /// One bit for each signal, from 1 on, that can be pending for a process, or for one thread.
  std::uint64_t process_signals = 0;
  std::uint64_t thread_signals = 0;
  /// A thread makes a child while its process has other threads.
  bool pauses_threads = false;
  /// Some thread calls `pthread_cancel`.
  bool cancels_threads = false;
  /// The addresses of the 8-byte words that a handler or such a child reads; plus 1 if a handler writes it.
  std::set<std::uint64_t> words;
  /// Too many words to list, or a handler does not return.
  bool has_all_words = false;

  bool operator==(const Interruptions&) const = default;
  bool has_signals() const { return (process_signals | thread_signals) != 0; }
  void add(const Interruptions& other) {
    process_signals |= other.process_signals;
    thread_signals |= other.thread_signals;
    pauses_threads |= other.pauses_threads;
    cancels_threads |= other.cancels_threads;
    words.insert(other.words.begin(), other.words.end());
    has_all_words |= other.has_all_words;
  }
};

/// Events that an execution has only because earlier ones showed a need for them. Most programs need none.
struct Refinements {
  /// The accesses from these sites, plain ones too, are events on aligned words of at least so many bytes.
  std::map<AccessSite, std::uint8_t> word_sizes;
  /// `malloc` has the choice of handing these out again.
  std::set<FreedBlocks> reused;
  /// Instead, it always hands out the block that its thread freed last, as glibc does.
  bool reuses_at_once = false;
  DescriptorNumbers descriptor_numbers = DescriptorNumbers::Uncontested;
  Interruptions interruptions;
  /// Files count their wake-ups, for edge-triggered `epoll`.
  bool counts_edges = false;
  /// Real directories list the names that are made in them, for `readdir`.
  bool lists_directories = false;
  /// A turn of a loop that changes `errno` is no stutter.
  bool keeps_errno = false;
  /// The keys of the optional choices that models offer.
  std::set<std::uint32_t> choices;

  bool operator==(const Refinements&) const = default;
  bool reuses() const { return reuses_at_once || !reused.empty(); }
  void add(const Refinements& other) {
    for (const auto& [site, size] : other.word_sizes) word_sizes[site] = std::max(word_sizes[site], size);
    reused.insert(other.reused.begin(), other.reused.end());
    reuses_at_once |= other.reuses_at_once;
    descriptor_numbers = std::max(descriptor_numbers, other.descriptor_numbers);
    interruptions.add(other.interruptions);
    counts_edges |= other.counts_edges;
    lists_directories |= other.lists_directories;
    keeps_errno |= other.keeps_errno;
    choices.insert(other.choices.begin(), other.choices.end());
  }
};

struct SourceLine {
  /// Absolute, so that a file has one name however it was included.
  std::string path;
  std::uint32_t number = 0;

  auto operator<=>(const SourceLine&) const = default;
};

/// The memory orders of one atomic operation.
struct Orders {
  Order order = Order::Relaxed;
  /// Of a compare-exchange; `Relaxed` for any other.
  Order on_failure = Order::Relaxed;

  auto operator<=>(const Orders&) const = default;
};

/// The atomic operations of one kind that a line makes with the same orders.
struct OrderSite {
  SourceLine line;
  /// As in a step, such as `load`, `fetch_add` or `fence`.
  std::string operation;
  Orders written;

  auto operator<=>(const OrderSite&) const = default;
};

using OrderChanges = std::map<OrderSite, Orders>;

struct Job {
  std::vector<Command> commands;
  /// `NAME=value` entries that every rank starts with, besides its PMI variables.
  std::vector<std::string> environment;
  MemoryModel memory_model = MemoryModel::Rc11;
  std::vector<Fault> faults;
  std::uint32_t max_faults = 1;
  LeakPolicy leaks = LeakPolicy::NoCrash;
  /// Globs for the names of objects that are meant to outlive the job, and so are no leaks.
  std::vector<std::string> keep;
  std::uint32_t nodes = 1;
  /// The processor count that the program is told.
  std::uint32_t cpus = 64;
  /// Seeds the random numbers that the program draws.
  std::uint64_t seed = 0;
  Limits limits;
  /// Loads and stores in an MPI window need `MPI_Win_sync` or its like, as the standard says.
  bool strict_rma = false;
  /// The program was run directly, as a build runs its tests and tools. It sees that build's files even below
  /// /tmp, may write to its own copy of a real file, and may leave files behind.
  bool is_in_build = false;
  /// What each rank reads from its standard input.
  std::string input;
  std::vector<Suppression> suppressions;
  Refinements refinements;
  /// Orders that stand in for the program's own. If it is set, even to nothing, a check lists the sites.
  std::optional<OrderChanges> changed_orders;

  bool operator==(const Job&) const = default;
};

inline std::uint32_t rank_count(const Job& job) {
  std::uint32_t ranks = 0;
  for (const Command& command : job.commands) ranks += command.ranks;
  return ranks;
}

}  // namespace shmcheck::model
