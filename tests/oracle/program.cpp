// Spells programs and their executions.
#include "shmcheck/tests/oracle/program.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

namespace shmcheck::oracle {

bool is_failed_turn(const Instruction& instruction, int value) {
  switch (instruction.operation) {
    case Operation::AwaitEqual:
    case Operation::AwaitExchange:
    case Operation::AwaitCompareExchange: return value != instruction.expected;
    case Operation::AwaitOther: return value == instruction.expected;
    case Operation::Lock: return value != 0;
    default: return false;
  }
}

bool Program::uses(Operation operation) const {
  return std::ranges::any_of(threads, [&](const Code& code) {
    return std::ranges::count(code, operation, &Instruction::operation) > 0;
  });
}

std::vector<std::string> Program::arguments() const {
  std::vector<std::string> words{as_processes ? "processes" : "threads"};
  for (const Code& code : threads) {
    std::string& word = words.emplace_back();
    for (const Instruction& each : code) {
      word += static_cast<char>(each.operation);
      for (const int field : {each.location, static_cast<int>(each.mode), static_cast<int>(each.failure_mode),
                              each.operand, each.expected}) {
        word += static_cast<char>('0' + field);
      }
    }
  }
  return words;
}

Program parse(const std::string& line) {
  std::istringstream words(line);
  const std::vector<std::string> arguments{std::istream_iterator<std::string>(words), {}};
  constexpr std::size_t instruction_letters = 6;
  Program program{.as_processes = arguments.at(0) == "processes"};
  for (auto word = arguments.begin() + 1; word != arguments.end(); ++word) {
    Code& code = program.threads.emplace_back();
    for (std::size_t start = 0; start < word->size(); start += instruction_letters) {
      const auto field = [&](std::size_t index) { return word->at(start + index) - '0'; };
      code.push_back({static_cast<Operation>(word->at(start)), field(1), static_cast<Mode>(field(2)),
                      static_cast<Mode>(field(3)), field(4), field(5)});
    }
  }
  return program;
}

std::ostream& operator<<(std::ostream& stream, const Program& program) {
  for (const std::string& word : program.arguments()) stream << word << ' ';
  return stream;
}

void Summary::add_access(int thread, bool is_write, int location, int value, int rank) {
  std::string& line = lines_[thread];
  line += {' ', is_write ? 'W' : 'R', "xyzm"[location], '='};
  line += std::to_string(value);
  line += '#';
  line += std::to_string(rank);
}

void Summary::add_report(int thread, int value) { lines_[thread] += " (" + std::to_string(value) + ")"; }

std::string Summary::text() const {
  std::string result;
  for (const std::string& line : lines_) result.append(line) += '\n';
  return result;
}

}  // namespace shmcheck::oracle
