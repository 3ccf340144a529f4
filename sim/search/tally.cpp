#include "shmcheck/sim/search/tally.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace shmcheck::sim {
namespace {

auto key_of(const model::FaultSite& site) {
  return std::tie(site.site.file, site.site.line, site.fault, site.operation);
}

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

struct Flat {
  Tally tally;
  std::vector<Failure> failures;
  std::vector<std::string> assumptions;
};

template <class Stream>
void transfer(Stream& stream, Flat& flat) {
  const auto value = [&](auto& item) { stream.value(item); };
  const auto text = [&](std::string& item) { stream.list(item, value); };
  for (std::uint64_t* count : {&flat.tally.complete, &flat.tally.blocked, &flat.tally.cut}) value(*count);
  stream.list(flat.assumptions, text);
  stream.list(flat.failures, [&](Failure& failure) {
    value(failure.execution);
    value(failure.finding.kind);
    text(failure.finding.message);
    stream.list(failure.script, value);
  });
  stream.list(flat.tally.fault_sites, [&](model::FaultSite& site) {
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
  blocked += other.blocked;
  cut += other.cut;
  if (other.failure && (!failure || other.failure->execution < failure->execution)) failure = other.failure;
  assumptions.insert(other.assumptions.begin(), other.assumptions.end());
  for (const model::FaultSite& site : other.fault_sites) {
    const auto place = std::ranges::lower_bound(fault_sites, key_of(site), {}, key_of);
    if (place == fault_sites.end() || key_of(*place) != key_of(site)) {
      fault_sites.insert(place, site);
    } else {
      place->reached += site.reached;
      place->fired += site.fired;
    }
  }
}

std::vector<std::byte> Tally::serialise() const {
  Flat flat{*this, {}, {assumptions.begin(), assumptions.end()}};
  if (failure) flat.failures.push_back(*failure);
  Writer writer;
  transfer(writer, flat);
  return writer.bytes;
}

Tally Tally::deserialise(std::span<const std::byte> bytes) {
  Flat flat;
  Reader reader{bytes};
  transfer(reader, flat);
  flat.tally.assumptions.insert(flat.assumptions.begin(), flat.assumptions.end());
  if (!flat.failures.empty()) flat.tally.failure = flat.failures.front();
  return flat.tally;
}

}  // namespace shmcheck::sim
