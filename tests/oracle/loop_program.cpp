// Spells programs, and reads them back.
#include "shmcheck/tests/oracle/loop_program.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace shmcheck::oracle::loops {
namespace {

using Names = std::span<const std::string_view>;

constexpr std::string_view operation_names[] = {
    "jump",       "note",   "load",      "store",     "exchange", "increment",   "decrement", "cas",
    "weak_cas",   "tally",  "lock",      "read_lock", "try_lock", "timed_lock",  "unlock",    "wait",
    "timed_wait", "signal", "broadcast", "nap",       "sleep",    "start_timer", "expired"};
constexpr std::string_view place_names[] = {"x",
                                            "y",
                                            "z",
                                            "data",
                                            "polls",
                                            "own",
                                            "mutex",
                                            "other_mutex",
                                            "pthread_spin_lock",
                                            "exchange_lock",
                                            "checked_lock",
                                            "compare_lock",
                                            "ticket_lock",
                                            "rwlock",
                                            "semaphore",
                                            "bell",
                                            "timer",
                                            "lease"};
constexpr std::string_view strength_names[] = {"seq_cst", "sync", "relaxed"};
/// From `Equal` on.
constexpr std::string_view test_names[] = {"==", "!=", "<", ">="};
constexpr std::string_view fault_names[] = {"none", "crash", "timeouts"};
constexpr std::string_view sharing_names[] = {"threads", "processes"};
static_assert(std::size(operation_names) == Expired + 1 && std::size(place_names) == Nowhere);

template <class Enum>
std::optional<Enum> named(Names names, std::string_view word) {
  const auto found = std::ranges::find(names, word);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

template <class Enum>
Enum read_name(std::istream& words, Names names) {
  std::string word;
  words >> word;
  if (const std::optional<Enum> value = named<Enum>(names, word)) return *value;
  throw std::runtime_error("unknown word '" + word + "'");
}

unsigned char number(const std::string& word) {
  if (word.empty() || word.size() > 2 || word.find_first_not_of("0123456789") != std::string::npos ||
      std::stoi(word) > FailTarget) {
    throw std::runtime_error("'" + word + "' is not a small number");
  }
  return static_cast<unsigned char>(std::stoi(word));
}

Instruction parse_instruction(const std::string& text) {
  std::istringstream words(text);
  Instruction made{read_name<Operation>(words, operation_names), Nowhere};
  for (std::string word; words >> word;) {
    const std::size_t sign_length = std::min(word.find_first_not_of("=!<>"), word.size());
    if (const auto place = named<Place>(place_names, word)) {
      made.place = *place;
    } else if (const auto strength = named<Strength>(strength_names, word)) {
      made.strength = *strength;
    } else if (const auto test = named<int>(test_names, word.substr(0, sign_length))) {
      made.test = static_cast<Test>(Equal + *test);
      made.compared = number(word.substr(sign_length));
    } else if (word.starts_with("->")) {
      made.target = word == "->fail" ? static_cast<unsigned char>(FailTarget) : number(word.substr(2));
      if (made.test == Never) made.test = Always;
    } else if (word.starts_with("from")) {
      made.expected = number(word.substr(4));
    } else {
      made.operand = number(word);
    }
  }
  return made;
}

void print(std::ostream& stream, const Instruction& instruction) {
  const Operation operation = instruction.operation;
  stream << operation_names[operation];
  if (instruction.place != Nowhere) stream << ' ' << place_names[instruction.place];
  if (instruction.operand != 0 || operation == Store || operation == Note)
    stream << ' ' << +instruction.operand;
  if (operation == CompareExchange || operation == WeakCompareExchange)
    stream << " from" << +instruction.expected;
  if (instruction.strength != SeqCst) stream << ' ' << strength_names[instruction.strength];
  if (instruction.test == Never) return;
  if (instruction.test != Always)
    stream << ' ' << test_names[instruction.test - Equal] << +instruction.compared;
  stream << " ->" << (instruction.target == FailTarget ? "fail" : std::to_string(instruction.target));
}

template <class Predicate>
bool any_instruction(const Program& program, Predicate holds) {
  return std::ranges::any_of(program.threads,
                             [&](const Code& code) { return std::ranges::any_of(code, holds); });
}

}  // namespace

bool Program::uses(Operation operation) const {
  return any_instruction(*this, [&](const Instruction& each) { return each.operation == operation; });
}

bool Program::uses(Place place) const {
  return any_instruction(*this, [&](const Instruction& each) { return each.place == place; });
}

bool Program::is_timed() const {
  return uses(TimedLock) || uses(TimedWait) || uses(Expired) ||
         any_instruction(*this, [](const Instruction& each) {
           return (each.operation == Sleep || each.operation == Nap) && each.operand != 0;
         });
}

bool Program::resets_a_counter() const {
  const auto counts = [](const Instruction& each) { return each.operation == Increment && each.place == Z; };
  const auto resets = [](const Instruction& each) { return each.operation == Store && each.place == Z; };
  return std::ranges::any_of(threads, [&](const Code& counter) {
    return std::ranges::any_of(counter, counts) && std::ranges::any_of(threads, [&](const Code& other) {
             return &other != &counter && std::ranges::any_of(other, resets);
           });
  });
}

bool Program::is_weak() const {
  return model != Sc &&
         any_instruction(*this, [](const Instruction& each) { return each.strength != SeqCst; });
}

std::vector<std::string> Program::arguments() const {
  std::vector<std::string> words{std::string(sharing_names[as_processes ? 1 : 0])};
  for (const Code& code : threads) {
    std::string& word = words.emplace_back();
    for (const Instruction& instruction : code) {
      for (const char byte : std::bit_cast<std::array<char, sizeof instruction>>(instruction))
        word += static_cast<char>('a' + byte);
    }
  }
  return words;
}

Program Program::parse(const std::string& line) {
  std::istringstream parts(line);
  std::string part;
  std::getline(parts, part, '|');
  std::istringstream head(part);
  Program program{.as_processes = read_name<bool>(head, sharing_names),
                  .model = read_name<Model>(head, model_names),
                  .fault = read_name<Fault>(head, fault_names)};
  while (std::getline(parts, part, '|')) {
    Code& code = program.threads.emplace_back();
    std::istringstream instructions(part);
    for (std::string text; std::getline(instructions >> std::ws, text, ',');)
      code.push_back(parse_instruction(text));
    if (code.size() > MaxInstructions) throw std::runtime_error("a thread has too many instructions");
  }
  if (program.threads.empty() || program.threads.size() > MaxThreads)
    throw std::runtime_error("a program has one to three threads");
  return program;
}

bool jumps(const Instruction& instruction, int result) {
  switch (instruction.test) {
    case Never: return false;
    case Always: return true;
    case Equal: return result == instruction.compared;
    case Unequal: return result != instruction.compared;
    case Less: return result < instruction.compared;
    case AtLeast: break;
  }
  return result >= instruction.compared;
}

Loop loop_around(const Code& code, std::size_t at) {
  for (std::size_t last = at; last < code.size(); ++last) {
    if (code[last].test == Never || code[last].target > at) continue;
    Loop loop = Loop::Endless;
    for (std::size_t inside = code[last].target; inside <= last; ++inside) {
      const Instruction& each = code[inside];
      if (each.operation == Expired || each.operation == TimedLock || each.operation == TimedWait)
        return Loop::WatchesClock;
      if (each.test == Less || each.test == AtLeast) loop = Loop::CountsToLimit;
    }
    return loop;
  }
  return Loop::None;
}

std::ostream& operator<<(std::ostream& stream, const Program& program) {
  stream << sharing_names[program.as_processes ? 1 : 0] << ' ' << model_names[program.model] << ' '
         << fault_names[static_cast<int>(program.fault)];
  for (const Code& code : program.threads) {
    stream << " |";
    for (const Instruction& instruction : code)
      print(stream << (&instruction == code.data() ? " " : ", "), instruction);
  }
  return stream;
}

}  // namespace shmcheck::oracle::loops
