// What some part of a search has found, in a form that adds up and can be sent between processes.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "shmcheck/model/report.hpp"

namespace shmcheck::sim {

struct Failure {
  /// Of several failures, the one with the least of these is reported.
  std::uint64_t execution = 0;
  /// Without steps.
  model::Finding finding;
  model::Script script;
};

struct Tally {
  std::uint64_t complete = 0;
  std::uint64_t blocked = 0;
  std::uint64_t cut = 0;
  std::optional<Failure> failure;
  std::set<std::string> assumptions;
  std::vector<model::FaultSite> fault_sites;

  void add(const Tally& other);

  std::vector<std::byte> serialise() const;
  static Tally deserialise(std::span<const std::byte> bytes);
};

}  // namespace shmcheck::sim
