// Runs a RapidCheck property as the environment asks, and counts the states that its programs reach.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace shmcheck::oracle {

/// For each state that the generator is meant to reach, whether a program does.
using States = std::map<std::string, bool>;
/// A program that reaches this state is drawn again, and counts for no other.
inline const std::string too_large = "too large";

/// `SHMCHECK_ORACLE_PROGRAMS`, or else `usual`.
int program_count(int usual);

/// Fails the test with the shrunk counterexample, or if fewer than one program in 200 reaches some state. The
/// seed is `SHMCHECK_ORACLE_SEED`.
void check_generated(int count, const std::function<States()>& property);

/// For use inside a property.
std::uint32_t draw_seed();

}  // namespace shmcheck::oracle
