// The ways in which an exhaustive search leaves out executions that are like another; see docs/reductions.md.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace shmcheck::model {

enum class Reduction : std::uint8_t { Locks, Updates, Symmetry, Sleeps, Barriers, Retries };

class Reductions {
 public:
  constexpr Reductions() = default;
  constexpr Reductions(std::initializer_list<Reduction> members) {
    for (const Reduction member : members) add(member);
  }

  constexpr bool has(Reduction member) const { return (bits_ & bit_of(member)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr void add(Reduction member) { bits_ |= bit_of(member); }
  constexpr void add(Reductions others) { bits_ |= others.bits_; }
  constexpr void remove(Reductions others) { bits_ &= ~others.bits_; }
  constexpr void keep(Reductions others) { bits_ &= others.bits_; }

  bool operator==(const Reductions&) const = default;

 private:
  static constexpr unsigned bit_of(Reduction member) { return 1U << static_cast<unsigned>(member); }

  unsigned bits_ = 0;
};

inline constexpr std::initializer_list<Reduction> all_reductions{Reduction::Locks,    Reduction::Updates,
                                                                 Reduction::Symmetry, Reduction::Sleeps,
                                                                 Reduction::Barriers, Reduction::Retries};

}  // namespace shmcheck::model
