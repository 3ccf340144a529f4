// The codec against memcpy, against msgpack-cxx, and against itself on ten times the data. Each benchmark
// alternates the two sides and reports a ratio of their CPU times, so a busy machine slows both alike.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <cstring>
#include <ctime>
#include <numeric>
#include <stdexcept>

// Its adaptors for Boost's types are not used here, and are slow to compile.
#define MSGPACK_NO_BOOST
#include <msgpack.hpp>

#include "shmcheck/impl/codec/buffer.hpp"
#include "shmcheck/impl/codec/records.hpp"

// msgpack takes a record of ours, if it knows the types of all its fields, as an array of them.
namespace msgpack {
MSGPACK_API_VERSION_NAMESPACE(MSGPACK_DEFAULT_API_NS) {
  namespace adaptor {

  template <class Record>
  auto fields_of(Record& record) {
    return std::apply([&](auto... field) { return type::make_define_array(record.*field...); },
                      Record::codec_fields);
  }

  template <class Record>
  struct pack<Record, std::void_t<decltype(Record::codec_fields)>> {
    auto& operator()(auto& packer, const Record& record) const {
      fields_of(record).msgpack_pack(packer);
      return packer;
    }
  };

  template <class Record>
  struct convert<Record, std::void_t<decltype(Record::codec_fields)>> {
    const msgpack::object& operator()(const msgpack::object& tree, Record& record) const {
      fields_of(record).msgpack_unpack(tree);
      return tree;
    }
  };

  }  // namespace adaptor
}
}  // namespace msgpack

namespace {

using namespace shmcheck;

template <class T>
Result<T> must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message().c_str());
  return result;
}

double cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

/// The mean of several calls, after one that warms the cache.
double seconds_of(const auto& work) {
  constexpr int calls = 4;
  work();
  const double start = cpu_seconds();
  for (int call = 0; call < calls; ++call) {
    work();
    benchmark::ClobberMemory();
  }
  return (cpu_seconds() - start) / calls;
}

/// Sets the counter `ratio` to the time of `other` over that of `ours`, and the time to that of `ours`.
void compare(benchmark::State& state, const char* ratio, const auto& ours, const auto& other) {
  double our_seconds = 0;
  double other_seconds = 0;
  while (state.KeepRunning()) {
    const double seconds = seconds_of(ours);
    state.SetIterationTime(seconds);
    our_seconds += seconds;
    other_seconds += seconds_of(other);
  }
  state.counters[ratio] = other_seconds / our_seconds;
}

// ---- Arrays of 1 MiB

template <class Integer>
struct Arrays {
  Arrays() {
    std::iota(source.begin(), source.end(), Integer{1});
    (void)must(buffer.pack(source));
  }

  void against_memcpy(benchmark::State& state, const auto& ours) {
    compare(state, "rate_vs_memcpy", ours, [&] { std::memcpy(target.data(), source.data(), bytes); });
  }

  static constexpr std::size_t bytes = 1 << 20;
  std::vector<Integer> source = std::vector<Integer>(bytes / sizeof(Integer));
  std::vector<Integer> target = source;
  Buffer buffer;
};

template <class Integer>
void codec_pack_array(benchmark::State& state) {
  Arrays<Integer> arrays;
  arrays.against_memcpy(state, [&] {
    arrays.buffer.clear();
    (void)must(arrays.buffer.pack(arrays.source));
  });
}

template <class Integer>
void codec_unpack_array_in_place(benchmark::State& state) {
  Arrays<Integer> arrays;
  arrays.against_memcpy(state, [&] {
    arrays.buffer.rewind();
    (void)must(arrays.buffer.unpack_into(std::span(arrays.target)));
  });
}

template <class Integer>
void codec_unpack_array_to_vector(benchmark::State& state) {
  Arrays<Integer> arrays;
  arrays.against_memcpy(state, [&] {
    arrays.buffer.rewind();
    benchmark::DoNotOptimize(must(arrays.buffer.template unpack<std::vector<Integer>>())->data());
  });
}

// ---- Nested records. msgpack gets its most compact and quickest form: arrays of fields, without names.

/// Ours may hold any type, and this only the one that the data has.
struct PeerKeyValue {
  std::string key;
  std::uint64_t value = 0;
  MSGPACK_DEFINE_ARRAY(key, value)
};

struct PeerRegistryValue {
  std::uint16_t address_mode = 0;
  std::string segment;
  std::vector<std::string> tokens;
  std::vector<PeerKeyValue> key_values;
  MSGPACK_DEFINE_ARRAY(address_mode, segment, tokens, key_values)
};

struct PeerNotifyData {
  std::uint32_t callback_number = 0;
  std::uint16_t address_mode = 0;
  std::string segment;
  std::vector<PeerRegistryValue> values;
  MSGPACK_DEFINE_ARRAY(callback_number, address_mode, segment, values)
};

codec::AppContext app_context(std::uint32_t index) {
  const std::string number = std::to_string(index);
  return {index,
          "/opt/weather/bin/forecast",
          64 + index,
          {"forecast", "--grid", "2048x2048", "--member", number},
          {"OMP_NUM_THREADS=4", "PATH=/opt/weather/bin:/usr/bin:/bin", "LANG=C.UTF-8", "MEMBER=" + number},
          "/scratch/forecast/member-" + number,
          {{1, "node" + number}, {2, "rack7"}, {3, "cores 0-15,32-47 of socket 0"}}};
}

template <class Notify>
Notify notify_data(std::uint32_t index, const auto& make_value) {
  using Mode = decltype(Notify::address_mode);
  Notify data{index, Mode{3}, "job-" + std::to_string(index), {}};
  for (std::uint64_t rank = 0; rank < 4; ++rank) {
    data.values.push_back({Mode{1}, data.segment, {"rank-" + std::to_string(rank), "local"}, {}});
    for (const char* key : {"pid", "port", "state", "bootstrap-queue-size"})
      data.values.back().key_values.push_back({key, make_value(1000 * rank + index)});
  }
  return data;
}

struct AppContexts {
  static auto ours(std::uint32_t index) { return app_context(index); }
  static auto peers(std::uint32_t index) { return app_context(index); }
};

struct Notifications {
  static auto ours(std::uint32_t index) {
    return notify_data<codec::NotifyData>(index,
                                          [](std::uint64_t value) { return *codec::Value::of(value); });
  }
  static auto peers(std::uint32_t index) { return notify_data<PeerNotifyData>(index, std::identity()); }
};

template <class Record>
std::vector<Record> many(std::size_t count, Record (*make)(std::uint32_t)) {
  std::vector<Record> records;
  for (std::uint32_t index = 0; index < count; ++index) records.push_back(make(index));
  return records;
}

constexpr std::size_t records_per_message = 200;

template <class Data>
void codec_pack_records(benchmark::State& state) {
  const auto ours = many(records_per_message, Data::ours);
  const auto peers = many(records_per_message, Data::peers);
  Buffer buffer;
  msgpack::sbuffer peer_buffer;
  const auto pack = [&] {
    buffer.clear();
    (void)must(buffer.pack(ours));
  };
  compare(state, "rate_vs_msgpack", pack, [&] {
    peer_buffer.clear();
    msgpack::pack(peer_buffer, peers);
  });
  state.counters["size_vs_msgpack"] =
      static_cast<double>(buffer.size()) / static_cast<double>(peer_buffer.size());
}

template <class Data>
void codec_unpack_records(benchmark::State& state) {
  auto ours = many(records_per_message, Data::ours);
  auto peers = many(records_per_message, Data::peers);
  Buffer buffer;
  (void)must(buffer.pack(ours));
  msgpack::sbuffer peer_buffer;
  msgpack::pack(peer_buffer, peers);
  const auto unpack = [&] {
    buffer.rewind();
    benchmark::DoNotOptimize(must(buffer.unpack<decltype(ours)>())->data());
  };
  // msgpack is spared a copy of each string and the allocation of its zone.
  msgpack::zone zone(1 << 20);
  const auto refer_to_input = [](msgpack::type::object_type, std::size_t, void*) { return true; };
  compare(state, "rate_vs_msgpack", unpack, [&] {
    zone.clear();
    const msgpack::object tree =
        msgpack::unpack(zone, peer_buffer.data(), peer_buffer.size(), refer_to_input);
    benchmark::DoNotOptimize(tree.as<decltype(peers)>().data());
  });
}

// ---- Ten times the data

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

void codec_unpack_ten_times(benchmark::State& state) {
  using Records = std::vector<codec::NotifyData>;
  Buffer small;
  Buffer large;
  (void)must(small.pack(many(state.range(0), Notifications::ours)));
  (void)must(large.pack(many(10 * state.range(0), Notifications::ours)));
  const auto unpack = [](Buffer& buffer) {
    buffer.rewind();
    return must(buffer.unpack<Records>());
  };
  const auto memory_of = [&](Buffer& buffer) {
    const double before = heap_bytes();
    const Result<Records> held = unpack(buffer);
    return heap_bytes() - before;
  };
  state.counters["memory_ratio"] = memory_of(large) / memory_of(small);
  compare(
      state, "time_ratio", [&] { (void)unpack(small); }, [&] { (void)unpack(large); });
}

void in_repetitions(benchmark::internal::Benchmark* run) {
  run->UseManualTime()->Iterations(20)->Repetitions(9)->DisplayAggregatesOnly()->Unit(
      benchmark::kMicrosecond);
}

BENCHMARK(codec_pack_array<std::int16_t>)->Apply(in_repetitions);
BENCHMARK(codec_pack_array<std::int32_t>)->Apply(in_repetitions);
BENCHMARK(codec_pack_array<std::int64_t>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_array_in_place<std::int16_t>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_array_in_place<std::int32_t>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_array_in_place<std::int64_t>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_array_to_vector<std::int16_t>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_array_to_vector<std::int32_t>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_array_to_vector<std::int64_t>)->Apply(in_repetitions);
BENCHMARK(codec_pack_records<AppContexts>)->Apply(in_repetitions);
BENCHMARK(codec_pack_records<Notifications>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_records<AppContexts>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_records<Notifications>)->Apply(in_repetitions);
BENCHMARK(codec_unpack_ten_times)->Arg(100)->Arg(1000)->Apply(in_repetitions);

}  // namespace
