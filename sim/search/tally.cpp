#include "shmcheck/sim/search/tally.hpp"

#include <cstring>

#include "shmcheck/model/verdict.hpp"

namespace shmcheck::sim {
namespace {

// Both ends are the same executable, so values travel as their bytes.
class Writer {
 public:
  std::vector<std::byte> bytes;

  template <class T>
  void value(const T& item) {
    const auto raw = std::as_bytes(std::span(&item, 1));
    bytes.insert(bytes.end(), raw.begin(), raw.end());
  }

  template <class List, class Each>
  void list(List& items, Each each) {
    value(items.size());
    for (auto& item : items) each(item);
  }
};

class Reader {
 public:
  std::span<const std::byte> bytes;

  template <class T>
  void value(T& item) {
    std::memcpy(&item, bytes.data(), sizeof item);
    bytes = bytes.subspan(sizeof item);
  }

  template <class List, class Each>
  void list(List& items, Each each) {
    std::size_t size = 0;
    value(size);
    items.resize(size);
    for (auto& item : items) each(item);
  }
};

/// The items of a set cannot be filled in place.
template <class Stream, class Set, class Each>
void transfer_set(Stream& stream, Set& set, Each each) {
  std::vector<typename Set::value_type> items(set.begin(), set.end());
  stream.list(items, each);
  set.insert(items.begin(), items.end());
}

template <class Stream>
void transfer(Stream& stream, Tally& tally) {
  const auto value = [&](auto& item) { stream.value(item); };
  const auto text = [&](std::string& item) { stream.list(item, value); };
  for (std::uint64_t* count :
       {&tally.complete, &tally.suppressed, &tally.spurious, &tally.blocked, &tally.cut, &tally.partition})
    value(*count);
  transfer_set(stream, tally.assumptions, text);
  transfer_set(stream, tally.cuts.reasons, text);
  value(tally.cuts.longest_loop);
  std::map<std::uint64_t, EndlessLoop>& loops = tally.lessons.endless_loops;
  std::vector<std::pair<std::uint64_t, EndlessLoop>> loop_list(loops.begin(), loops.end());
  stream.list(loop_list, [&](auto& loop) { value(loop.first), value(loop.second); });
  loops.insert(loop_list.begin(), loop_list.end());
  transfer_set(stream, tally.lessons.shared_stacks, value);
  transfer_set(stream, tally.lessons.premises.contended_stack_words, value);
  value(tally.lessons.premises.is_patient);
  transfer_set(stream, tally.trusted_stacks, value);
  transfer_set(stream, tally.marks, text);
  transfer_set(stream, tally.excusing_rules, value);
  transfer_set(stream, tally.ending_rules, value);
  bool has_failure = tally.failure.has_value();
  value(has_failure);
  if (has_failure) {
    Failure& failure = tally.failure ? *tally.failure : tally.failure.emplace();
    value(failure.execution);
    value(failure.finding.kind);
    text(failure.finding.message);
    stream.list(failure.script, value);
  }
  stream.list(tally.fault_sites, [&](model::FaultSite& site) {
    value(site.fault);
    for (std::string* part : {&site.operation, &site.site.file, &site.site.function}) text(*part);
    value(site.site.line);
    value(site.reached);
    value(site.fired);
  });
}

}  // namespace

void Tally::add(const Tally& other) {
  complete += other.complete;
  suppressed += other.suppressed;
  spurious += other.spurious;
  blocked += other.blocked;
  cut += other.cut;
  if (other.failure && (!failure || other.failure->execution < failure->execution)) failure = other.failure;
  assumptions.insert(other.assumptions.begin(), other.assumptions.end());
  cuts.reasons.insert(other.cuts.reasons.begin(), other.cuts.reasons.end());
  cuts.longest_loop = std::max(cuts.longest_loop, other.cuts.longest_loop);
  for (const auto& [loop, seen] : other.lessons.endless_loops) {
    if (seen.calls_followed > lessons.endless_loops[loop].calls_followed) lessons.endless_loops[loop] = seen;
  }
  lessons.premises.add(other.lessons.premises);
  lessons.shared_stacks.insert(other.lessons.shared_stacks.begin(), other.lessons.shared_stacks.end());
  trusted_stacks.insert(other.trusted_stacks.begin(), other.trusted_stacks.end());
  add_fault_sites(fault_sites, other.fault_sites);
  marks.insert(other.marks.begin(), other.marks.end());
  excusing_rules.insert(other.excusing_rules.begin(), other.excusing_rules.end());
  ending_rules.insert(other.ending_rules.begin(), other.ending_rules.end());
  partition |= other.partition;
}

std::vector<std::byte> Tally::serialise() const {
  Tally copy = *this;
  Writer writer;
  transfer(writer, copy);
  return writer.bytes;
}

Tally Tally::deserialise(std::span<const std::byte> bytes) {
  Tally tally;
  Reader reader{bytes};
  transfer(reader, tally);
  return tally;
}

}  // namespace shmcheck::sim
