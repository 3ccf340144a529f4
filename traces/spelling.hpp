// How each enumeration is spelt in files, in reports and on the command line.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "shmcheck/model/report.hpp"

namespace shmcheck::traces {

template <class Enum>
using Spellings = std::vector<std::pair<std::string, Enum>>;

/// Every value of `Enum` with its name, in the form that CLI11's `CheckedTransformer` takes.
template <class Enum>
const Spellings<Enum>& spellings();

template <>
const Spellings<model::BugKind>& spellings();
template <>
const Spellings<model::Fault>& spellings();
template <>
const Spellings<model::LeakPolicy>& spellings();
template <>
const Spellings<model::MemoryModel>& spellings();
template <>
const Spellings<model::Order>& spellings();
template <>
const Spellings<model::StepKind>& spellings();
template <>
const Spellings<model::Verdict>& spellings();

template <class Enum>
const std::string& spelling(Enum value) {
  // Each table lists its values in the order of their declaration.
  return spellings<Enum>().at(static_cast<std::size_t>(value)).first;
}

}  // namespace shmcheck::traces
