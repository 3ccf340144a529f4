// The shmcheck command.
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "shmcheck/sim/compiler/compiler.hpp"

int main(int argc, char** argv) try {
  using shmcheck::sim::Language;
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.empty() || (words[0] != "cc" && words[0] != "c++")) return 2;
  const Language language = words[0] == "cc" ? Language::C : Language::Cxx;
  words.erase(words.begin());
  const bool native = std::erase(words, "--native") > 0;
  return shmcheck::sim::compile({.language = language, .arguments = words, .native = native});
} catch (const std::exception& error) {
  std::fprintf(stderr, "shmcheck: %s\n", error.what());
  return 2;
}
