// Binary relations on up to 64 events, as bit matrices.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace shmcheck::oracle {

/// One bit for each event.
using Set = std::uint64_t;

inline constexpr int max_events = 64;
inline constexpr Set everything = ~Set{0};

constexpr Set only(int event) { return Set{1} << event; }

class Relation {
 public:
  /// `row(a)` is the set of all b to which a is related.
  template <class Row>
  Relation(int size, Row row) : size_(size) {
    for (int a = 0; a < size; ++a) rows_[a] = row(a);
  }

  template <class Predicate>
  static Relation where(int size, Predicate holds) {
    return {size, [&](int a) {
              Set row = 0;
              for (int b = 0; b < size; ++b) row |= Set{holds(a, b)} << b;
              return row;
            }};
  }

  Set operator[](int a) const { return rows_[a]; }

  Relation operator|(const Relation& other) const {
    return {size_, [&](int a) { return rows_[a] | other[a]; }};
  }
  Relation operator&(const Relation& other) const {
    return {size_, [&](int a) { return rows_[a] & other[a]; }};
  }
  Relation operator-(const Relation& other) const {
    return {size_, [&](int a) { return rows_[a] & ~other[a]; }};
  }
  /// Composition, which the papers write with a semicolon.
  Relation operator*(const Relation& other) const {
    return {size_, [&](int a) {
              Set row = 0;
              for (Set rest = rows_[a]; rest != 0; rest &= rest - 1) row |= other[std::countr_zero(rest)];
              return row;
            }};
  }

  /// [from] ; this ; [to]
  Relation between(Set from, Set to) const {
    return {size_, [&](int a) { return (from & only(a)) != 0 ? rows_[a] & to : 0; }};
  }
  /// The reflexive closure.
  Relation optional() const {
    return {size_, [&](int a) { return rows_[a] | only(a); }};
  }
  /// The transitive closure.
  Relation plus() const {
    Relation closure(size_, [&](int a) { return rows_[a]; });
    for (int via = 0; via < size_; ++via) {
      const Set onwards = closure[via];
      for (int a = 0; a < size_ && onwards != 0; ++a) closure.rows_[a] |= onwards * (closure[a] >> via & 1);
    }
    return closure;
  }

  bool is_empty() const {
    Set all = 0;
    for (int a = 0; a < size_; ++a) all |= rows_[a];
    return all == 0;
  }
  bool is_irreflexive() const {
    Set diagonal = 0;
    for (int a = 0; a < size_; ++a) diagonal |= rows_[a] & only(a);
    return diagonal == 0;
  }
  bool is_acyclic() const { return plus().is_irreflexive(); }

 private:
  int size_;
  /// Only the first `size_` are set.
  std::array<Set, max_events> rows_;
};

}  // namespace shmcheck::oracle
