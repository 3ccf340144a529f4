// For each range of bytes, the accesses that a later one could still race with under MPI's rules.
#pragma once

#include <array>
#include <cstdint>
#include <set>

#include "shmcheck/model/rma/access.hpp"

namespace shmcheck::model::rma {

struct Bytes {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool overlaps(Bytes other) const { return begin < other.end && other.begin < end; }
  [[nodiscard]] bool holds(Bytes other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const Bytes&) const = default;
};

struct Race {
  /// Valid until the history changes.
  const Access* earlier = nullptr;
  Hazard hazard = Hazard::Unordered;
  /// The first that both touch.
  std::uint64_t byte = 0;
};

class History {
 public:
  explicit History(std::pmr::memory_resource* memory) : runs_(memory) {}

  [[nodiscard]] std::optional<Race> find_race(Bytes bytes, const Access& access, const Past& past) const;

  /// `access` races with nothing here.
  void add(Bytes bytes, const Access& access, const Past& past);

  /// How many accesses are kept, counted once for each run of bytes.
  [[nodiscard]] std::size_t size() const;

 private:
  /// Neighbouring bytes with the same accesses. No change to one moves it past another.
  struct Run {
    mutable Bytes bytes;
    mutable std::pmr::vector<Access> accesses;

    bool operator<(const Run& other) const { return bytes.end < other.bytes.end; }
    friend bool operator<(std::uint64_t byte, const Run& run) { return byte < run.bytes.end; }
  };
  using Runs = std::pmr::set<Run, std::less<>>;

  /// The bytes for which `first_after` gives `run`.
  struct Lookup {
    Bytes bytes;
    Runs::iterator run;
  };

  /// The first run that ends after `byte`.
  [[nodiscard]] Runs::iterator first_after(std::uint64_t byte) const;
  /// The quick way for a loop over an array: the run before `run` takes over `bytes`, if it has the
  /// accesses that they are to have.
  bool extend_previous(Runs::iterator run, Bytes bytes, const Access& access, const Past& past);
  /// Returns a new run for the part of `run` before `end`.
  Runs::iterator split(Runs::iterator run, std::uint64_t end);
  void merge_with_previous(Runs::iterator run);

  Runs runs_;
  mutable std::array<Lookup, 4> recent_{};
  mutable std::size_t lookups_ = 0;
};

}  // namespace shmcheck::model::rma
