#include "shmcheck/sim/toolchain/arguments.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <initializer_list>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace shmcheck::sim {
namespace {

using Spellings = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Spellings words) {
  return std::ranges::find(words, word) != words.end();
}

bool starts_with_one_of(std::string_view word, Spellings prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

void expand(const std::vector<std::string>& arguments, int depth, std::vector<std::string>& into) {
  constexpr int max_depth = 32;
  for (const std::string& argument : arguments) {
    std::ifstream file;
    if (argument.starts_with('@')) file.open(argument.substr(1));
    if (!file.is_open()) {
      into.push_back(argument);
    } else if (depth == max_depth) {
      throw std::runtime_error("response file " + argument.substr(1) + " includes itself");
    } else {
      expand(split_response_file(file), depth + 1, into);
    }
  }
}

bool is_harmful_to_link(std::string_view linker_option) {
  return is_one_of(linker_option,
                   {"-s", "-S", "-x", "--strip-all", "--strip-debug", "--discard-all", "-pie", "-no-pie"});
}

/// Options that no later flag can undo. The flags in toolchain.cmake override the other harmful ones.
bool is_harmful(std::string_view option) {
  return is_one_of(option,
                   {"-s", "-static", "--static", "-static-pie", "-pie", "-no-pie", "-rdynamic",
                    "-gsplit-dwarf", "-gtoggle", "-lstdc++", "-lgcc_s", "-ltsan", "-lasan", "-lubsan"}) ||
         starts_with_one_of(option, {"-flto", "-fsanitize", "-fno-sanitize", "-fuse-ld="});
}

bool defines_x86_barriers(std::string_view option) {
  return is_one_of(option, {"-DSHMCHECK_X86_BARRIERS", "-DSHMCHECK_X86_BARRIERS=1"});
}

/// `-Wl,A,B` less its harmful parts; empty if none is left.
std::string harmless_linker_options(const std::string& option) {
  std::istringstream parts(option.substr(std::string_view("-Wl,").size()));
  std::string kept;
  for (std::string part; std::getline(parts, part, ',');) {
    if (!is_harmful_to_link(part)) kept += "," + part;
  }
  return kept.empty() ? kept : "-Wl" + kept;
}

}  // namespace

std::vector<std::string> split_response_file(std::istream& file) {
  std::vector<std::string> words;
  std::optional<std::string> word;
  char quote = 0;
  for (char letter = 0; file.get(letter);) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      if (word) words.push_back(*word);
      word.reset();
      continue;
    }
    if (!word) word.emplace();
    if (letter == '\\') {
      if (file.get(letter)) *word += letter;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == quote) {
      quote = 0;
    } else {
      *word += letter;
    }
  }
  if (word) words.push_back(*word);
  return words;
}

bool takes_value(std::string_view option) {
  return is_one_of(option,
                   {"-o",       "-x",      "-I",         "-D",        "-U",          "-L",
                    "-l",       "-B",      "-T",         "-u",        "-z",          "-e",
                    "-MF",      "-MT",     "-MQ",        "-MJ",       "-include",    "-imacros",
                    "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot",   "--param",
                    "-target",  "-mllvm",  "-Xclang",    "-Xlinker",  "-Xassembler", "-Xpreprocessor"});
}

CompilerArguments read_compiler_arguments(const std::vector<std::string>& arguments) {
  CompilerArguments result;
  expand(arguments, 0, result.all);
  for (std::size_t index = 0; index < result.all.size(); ++index) {
    const std::string& word = result.all[index];
    if (takes_value(word)) {
      if (++index == result.all.size()) throw std::runtime_error("missing argument to " + word);
      const std::string& value = result.all[index];
      if (word == "-o") result.output = value;
      result.has_inputs |= word == "-l";
      result.has_x86_barriers |= defines_x86_barriers(word + value);
      result.sets_dialect |= word == "-x" && value == "c";
      if (word == "-Xlinker" && is_harmful_to_link(value)) continue;
      result.for_simulator.insert(result.for_simulator.end(), {word, value});
      continue;
    }
    result.has_inputs |= !word.starts_with('-') || word == "-" || word.starts_with("-l");
    result.links &= !is_one_of(word, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-r"});
    if (word.starts_with("-o")) result.output = word.substr(2);
    result.has_x86_barriers |= defines_x86_barriers(word);
    result.has_openmp |= word == "-fopenmp" || word.starts_with("-fopenmp=");
    result.shared |= is_one_of(word, {"-shared", "--shared"});
    result.sets_dialect |= is_one_of(word, {"-ansi", "-xc"}) || starts_with_one_of(word, {"-std=", "--std"});
    if (word.starts_with("-Wl,")) {
      if (std::string kept = harmless_linker_options(word); !kept.empty())
        result.for_simulator.push_back(kept);
    } else if (!is_harmful(word)) {
      result.for_simulator.push_back(word);
    }
  }
  return result;
}

}  // namespace shmcheck::sim
