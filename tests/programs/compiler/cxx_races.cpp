// The ways in which C++ touches memory beyond C's, each against an access by the other rank.
// See scenarios.h.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cassert>
#include <new>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

#define OPAQUE __attribute__((noinline))

// Not static, so that the compiler knows neither their values nor that nobody reads them.
long sink;
int one = 1;

using Words = std::array<long, 5>;
using Either = std::variant<long, Words>;

/// Trivially copyable, but it can tell whether it was built in place.
struct Anchored {
  const Anchored* self = this;
  long words[4] = {one};
};

struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  long word = one;
};

struct Empty {};
struct Base {
  Base() {}
  long word = one;
  char letter = 0;
};
/// `tail` lies in the padding of `Base`.
struct Derived : Base {
  char tail;
};

struct Shape {
  virtual long sides() const { return 0; }
};

struct Halves {
  int low, high;
};

struct Cleanup {
  ~Cleanup() { ++sink; }
};

struct shared {
  Words words, other;
  std::pair<long, long> pair;
  std::optional<Words> optional;
  Either either;
  Anchored anchored;
  Pinned pinned;
  Derived derived;
  Shape shape;
  [[no_unique_address]] Empty empty;
  char text[16];
  std::atomic<float> real;
  std::atomic<Halves> halves;
  std::atomic<std::array<long, 2>> double_word;
};

OPAQUE Words make_words() {
  if (one == 0) throw 0;
  return {1, 2, 3, 4, one};
}
OPAQUE Words make_named() {
  Words named{};
  named[4] = one;
  return named;
}
OPAQUE Words pass_on() { return make_words(); }
OPAQUE std::pair<long, long> make_pair() { return {1, one}; }
OPAQUE Halves make_halves() { return {1, one}; }
OPAQUE Anchored make_anchored() { return {}; }
OPAQUE Pinned make_pinned() { return {}; }
OPAQUE Base make_base() { return {}; }
OPAQUE Empty make_empty() { return sink = 1, Empty(); }
OPAQUE void take(Words words) { sink = words[4]; }
OPAQUE void take(std::optional<Words> words) { sink = words.has_value(); }
OPAQUE void take(Empty) { sink = 1; }

#define LAST s->words[4]
#define BYTE_OF(member) *reinterpret_cast<char*>(&s->member)

// clang-format off
#define SCENARIOS(X) \
  X(assigned_result, RACY, s->words = make_words(), sink = LAST) \
  X(throwing_result, RACY, Cleanup cleanup; s->words = make_words(), sink = LAST) \
  X(placed_result, RACY, new (&s->words) Words(make_words()), sink = LAST) \
  X(placed_named_result, RACY, new (&s->words) Words(make_named()), sink = LAST) \
  X(placed_passed_result, RACY, new (&s->words) Words(pass_on()), sink = LAST) \
  X(placed_small_result, RACY, new (&s->words[4]) Halves(make_halves()), sink = BYTE_OF(words[4])) \
  X(placed_pair, RACY, new (&s->pair) auto(make_pair()), sink = s->pair.second) \
  X(placed_pinned, RACY, new (&s->pinned) Pinned(make_pinned()), sink = s->pinned.word) \
  X(placed_anchored, RACY, new (&s->anchored) Anchored(make_anchored()), sink = s->anchored.words[3]) \
  X(placed_zeros, RACY, new (&s->words) Words(), sink = LAST) \
  X(placed_array, RACY, new (s->text) char[16](), sink = s->text[15]) \
  X(placed_string, RACY, new (s->text) char[16]{"hello"}, sink = s->text[1]) \
  X(placed_virtual, RACY, BYTE_OF(shape) = 0; new (&s->shape) Shape, sink = BYTE_OF(shape)) \
  X(argument, RACY, LAST = 1, take(s->words)) \
  X(capture, RACY, LAST = 1, [copy = s->words] { take(copy); }()) \
  X(binding, RACY, s->pair.second = 1, auto copy = s->pair; sink = copy.second) \
  X(base_copy, RACY, static_cast<Base&>(s->derived) = make_base(), sink = s->derived.letter) \
  X(array_fill, RACY, s->words.fill(0), sink = LAST) \
  X(array_swap, RACY, s->words.swap(s->other), sink = LAST) \
  X(array_compare, RACY, LAST = 1, sink = s->words == s->other) \
  X(optional_set, RACY, s->optional = make_words(), sink = s->optional.has_value()) \
  X(optional_argument, RACY, s->optional.emplace(), take(s->optional)) \
  X(variant_set, RACY, s->either = make_words(), sink = s->either.index()) \
  X(span_copy, RACY, std::ranges::copy(std::span(s->other), s->words.begin()), sink = LAST) \
  X(range_fill, RACY, std::ranges::fill(s->text, 'a'), sink = s->text[15]) \
  X(string_view, RACY, s->text[0] = 'a', sink = std::string_view(s->text, 2) == "ab") \
  X(bit_cast, RACY, LAST = 1, take(std::bit_cast<Words>(s->words))) \
  X(atomic_ref, RACY, std::atomic_ref(LAST).store(1), sink = LAST) \
  X(atomic_float, RACY, s->real.fetch_add(1), sink = BYTE_OF(real)) \
  X(atomic_struct, RACY, s->halves = make_halves(), sink = BYTE_OF(halves)) \
  X(atomic_double_word, RACY, s->double_word.store({}), sink = BYTE_OF(double_word)) \
  X(in_place, APART, new (&s->anchored) Anchored(make_anchored()); assert(s->anchored.self == &s->anchored), (void)s) \
  X(tail_padding, APART, static_cast<Base&>(s->derived) = make_base(), s->derived.tail = 1) \
  X(empty_member, APART, s->empty = make_empty(); take(s->empty), s->words[0] = 1) \
  X(atomic_refs, APART, std::atomic_ref(LAST).store(1), sink = std::atomic_ref(LAST).load()) \
  X(atomic_swaps, APART, Halves seen{}; s->halves.compare_exchange_strong(seen, {1, 1}), s->halves.exchange({2, 2})) \
  X(atomic_structs, APART, s->halves = make_halves(), sink = s->halves.load().high)
// clang-format on

#include "scenarios.h"
