// Each piece of a word that some access can touch alone is a location, and an access is an event for each of
// its pieces. The simulator does it the other way round, with one location for the word.
#include "shmcheck/tests/oracle/word_reference.hpp"

#include <algorithm>
#include <functional>
#include <unordered_set>

namespace shmcheck::oracle {
namespace {

/// Locations 0 to 2 are the word's pieces, 3 is the other word, and 4 the plain data.
struct Pieces {
  int first;
  int end;
};
constexpr std::array<Pieces, OtherWord + 1> pieces_of_place{{{0, 1}, {1, 2}, {0, 2}, {2, 3}, {0, 3}, {3, 4}}};
constexpr Pieces data{4, 5};

struct Thread {
  std::size_t next = 0;
  bool last_was_zero = true;
  /// A digit for each piece read.
  std::string values;
};

class Enumeration {
 public:
  Enumeration(const Program& program, std::size_t most_graphs) : program_(program), budget_(most_graphs) {}

  std::optional<WordReference> run() {
    visit();
    return budget_ == 0 ? std::nullopt : std::optional(std::move(reference_));
  }

 private:
  using Then = std::function<void()>;

  int thread_count() const { return static_cast<int>(program_.threads.size()); }
  bool has_ended(int id) const { return threads_[id].next >= program_.threads[id].size(); }
  const Instruction& instruction_of(int id) const { return program_.threads[id][threads_[id].next]; }

  void visit() {
    std::string identity;
    for (int id = 0; id < thread_count(); ++id) {
      for (const Event& event : events_) {
        if (event.thread == id) identity += static_cast<char>(event.rank);
      }
      identity += {static_cast<char>(threads_[id].next), '\xff'};
    }
    if (budget_ == 0 || !seen_.insert(identity).second) return;
    const Judgement judgement = judge(events_);
    if (judgement.consistent.none()) return;
    --budget_;
    record(judgement, reference_.allowed);
    record(judge_strictly(events_), reference_.required);
    for (int id = 0; id < thread_count(); ++id) {
      if (!has_ended(id)) step(id);
    }
  }

  void record(const Judgement& judgement, std::span<Outcomes> outcomes) const {
    bool is_complete = true;
    bool is_final = true;
    std::string ending;
    for (int id = 0; id < thread_count(); ++id) {
      is_complete = is_complete && has_ended(id);
      is_final = is_final && (has_ended(id) || waits_for_ever(instruction_of(id)));
      ending += std::to_string(id) + threads_[id].values + ' ';
    }
    ending += 'm' + latest_values({0, data.first}) + ' ';
    for (const Model model : all_models) {
      if (!judgement.consistent[model]) continue;
      outcomes[model].has_race |= judgement.has_race;
      outcomes[model].has_hang |= is_final && !is_complete;
      if (is_complete) outcomes[model].endings.insert(ending);
    }
  }

  static bool is_zero(const std::string& values) {
    return values.find_first_not_of('0') == std::string::npos;
  }
  bool waits_for_ever(const Instruction& instruction) const {
    return instruction.operation == Operation::AwaitOther &&
           is_zero(latest_values(pieces_of_place[instruction.location]));
  }

  int last_rank(int location) const {
    return static_cast<int>(std::ranges::count_if(events_, [&](const Event& event) {
      return event.kind == Kind::Write && event.location == location;
    }));
  }

  char digit_at(int location, int rank) const {
    const auto found = std::ranges::find_if(events_, [&](const Event& event) {
      return event.kind == Kind::Write && event.location == location && event.rank == rank;
    });
    return static_cast<char>('0' + (found == events_.end() ? 0 : found->value));
  }

  std::string latest_values(Pieces pieces) const {
    std::string values;
    for (int piece = pieces.first; piece < pieces.end; ++piece) values += digit_at(piece, last_rank(piece));
    return values;
  }

  /// Adds an access in every possible way, calls `then` for each, and takes it back.
  void access(Event event, Pieces pieces, const Then& then) {
    if (pieces.first == pieces.end) return then();
    event.location = pieces.first;
    const bool writes = event.kind == Kind::Write;
    const auto shift_later_ranks = [&](int distance) {
      for (Event& other : events_) {
        if (writes && other.location == event.location && other.rank >= event.rank) other.rank += distance;
      }
    };
    for (int rank = last_rank(event.location); rank >= 0; --rank) {
      event.rank = writes ? rank + 1 : rank;
      shift_later_ranks(1);
      events_.push_back(event);
      Event next = event;
      next.continues = true;
      access(next, {pieces.first + 1, pieces.end}, then);
      events_.pop_back();
      shift_later_ranks(-1);
    }
  }

  void become(int id, Thread state) {
    std::swap(threads_[id], state);
    visit();
    threads_[id] = state;
  }

  void step(int id) {
    const Instruction& instruction = instruction_of(id);
    const Operation operation = instruction.operation;
    const bool is_data = operation == Operation::PlainRead || operation == Operation::PlainWrite;
    const Pieces pieces = is_data ? data : pieces_of_place[instruction.location];
    const Event write{
        .thread = id,
        .kind = Kind::Write,
        .mode = is_data                           ? Mode::Plain
                : instruction.mode == Mode::Plain ? Mode::Relaxed
                                                  : instruction.mode,
        .value = instruction.operand,
        .is_update = operation == Operation::Exchange || operation == Operation::CompareExchange};
    Thread after = threads_[id];
    ++after.next;
    switch (operation) {
      case Operation::If:
        if (after.last_was_zero != (instruction.expected == 0)) after.next += instruction.operand;
        return become(id, after);
      case Operation::Fence:
        events_.push_back({.thread = id, .mode = instruction.mode});
        become(id, after);
        return events_.pop_back();
      case Operation::Store:
      case Operation::PlainWrite: return access(write, pieces, [&] { become(id, after); });
      default:
        Event read = write;
        read.kind = Kind::Read;
        return access(read, pieces, [&] { go_on_after_read(instruction, write, pieces, after); });
    }
  }

  void go_on_after_read(const Instruction& instruction, const Event& write, Pieces pieces, Thread after) {
    const std::span<Event> reads = std::span(events_).last(pieces.end - pieces.first);
    std::string values;
    for (const Event& read : reads) values += digit_at(read.location, read.rank);
    after.values += values;
    after.last_was_zero = is_zero(values);
    if (instruction.operation == Operation::AwaitOther && after.last_was_zero) return;
    const bool fails = instruction.operation == Operation::CompareExchange && !after.last_was_zero;
    if (write.is_update && !fails) {
      for (Event& read : reads) read.mode = write.mode;
      return access(write, pieces, [&] { become(write.thread, after); });
    }
    for (Event& read : reads) read.mode = fails ? instruction.failure_mode : write.mode;
    become(write.thread, after);
  }

  const Program& program_;
  std::size_t budget_;
  std::array<Thread, max_threads> threads_;
  std::vector<Event> events_;
  std::unordered_set<std::string> seen_;
  WordReference reference_;
};

}  // namespace

std::optional<WordReference> word_reference(const Program& program, std::size_t most_graphs) {
  return Enumeration(program, most_graphs).run();
}

}  // namespace shmcheck::oracle
