// Two threads use one object of the C++ library, whose compiled code makes at least one of the accesses.
// The program's argument names a scenario, or is:
//   ordered   every scenario in turn, its second half after its first has ended
//   allowed   every scenario that the standard allows, with nothing between the halves
#include <cassert>
#include <charconv>
#include <filesystem>
#include <future>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory_resource>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>

namespace {

struct Commas : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
};

struct Objects {
  std::map<int, int> map{{2, 2}, {4, 4}, {6, 6}};
  std::map<int, int>::iterator first = map.begin();
  std::list<int> list{1, 2, 3, 4, 5, 6, 7, 8, 9};
  std::unordered_map<int, int> hashed{{1, 1}};
  std::string text = "ab";
  std::wstring wide = L"ab";
  std::ostringstream out;
  std::istringstream in{std::string(40, 'x')};
  std::stringbuf buffer;
  std::filesystem::path path = "a/b";
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unsynchronized_pool_resource pool;
  std::pmr::synchronized_pool_resource safe_pool;
  std::runtime_error error{"why"};
  std::exception_ptr thrown = std::make_exception_ptr(error);
  std::exception_ptr also_thrown = thrown;
  std::locale locale{std::locale::classic(), new Commas};
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  char digits[32] = {};
};

template <class Value>
std::string formatted(Value value, const std::locale& locale = {}) {
  std::ostringstream stream;
  stream.imbue(locale);
  stream << std::setw(4) << value;
  return stream.str();
}

template <class Value>
Value parsed(const char* text, const std::locale& locale = {}) {
  std::istringstream stream(text);
  stream.imbue(locale);
  Value value{};
  stream >> value;
  return value;
}

// Whichever thread comes last frees the exception that the other has read.
void catch_and_drop(std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const std::runtime_error& error) {
    assert(error.what()[0] == 'w');
  }
}

void throw_through_library(const std::string& text) {
  try {
    parsed<int>("1");
    std::istringstream stream(text);
    stream.exceptions(std::ios::failbit);
    int number = 0;
    stream >> number;
    assert(false);
  } catch (const std::ios::failure&) {
  }
}

void write_number(std::ostream& stream) { stream << 1 << ' ' << 2.5 << "three" << std::endl; }

enum Rule { Forbidden, Allowed };

#define HALF(...) [](Objects& o) { (void)o, (void)(__VA_ARGS__); }
#define BOTH(...) HALF(__VA_ARGS__), HALF(__VA_ARGS__)

const struct Scenario {
  std::string_view name;
  Rule rule;
  void (*first)(Objects&);
  void (*second)(Objects&);
} scenarios[] = {
    {"map_step", Forbidden, HALF(o.map.erase(6)), HALF(++ ++o.first)},
    {"list_reverse", Forbidden, HALF(o.list.reverse()), HALF(assert(o.list.front() != 2))},
    {"hash_policy", Forbidden, HALF(o.hashed.rehash(1)), HALF(o.hashed.rehash(1))},
    {"string", Forbidden, HALF(o.text.append("cd")), HALF(assert(o.text.size() > 1))},
    {"wide_string", Forbidden, HALF(o.wide.push_back(L'c')), HALF(assert(o.wide.size() > 1))},
    {"output", Forbidden, HALF(o.out << 1), HALF(o.out << 2)},
    {"input", Forbidden, BOTH(o.in.get())},
    {"stream_state", Forbidden, HALF(o.out.clear()), HALF(assert(o.out.good()))},
    {"stream_buffer", Forbidden, HALF(std::ostream(&o.buffer) << 1), HALF(std::ostream(&o.buffer) << 2)},
    {"path", Forbidden, HALF(o.path.remove_filename()), HALF(o.path.has_filename())},
    {"arena", Forbidden, HALF(o.arena.allocate(8)), HALF(o.arena.allocate(8))},
    {"pool", Forbidden, BOTH(o.pool.deallocate(o.pool.allocate(8), 8))},
    {"locale", Forbidden, HALF(o.locale = std::locale::classic()), HALF(std::locale(o.locale))},
    {"to_chars", Forbidden, HALF(std::to_chars(o.digits, o.digits + 32, 1.0)),
     HALF(assert(o.digits[0] != 'x'))},

    {"const_map", Allowed, BOTH(assert(std::distance(o.map.begin(), o.map.end()) == 3))},
    {"map_value", Allowed, HALF(o.first->second = 7), HALF(std::next(o.first))},
    {"const_string", Allowed, BOTH(assert((o.text + "c").find('b') == 1))},
    {"const_path", Allowed, BOTH(assert((o.path / "c").parent_path() == o.path))},
    {"standard_streams", Allowed, BOTH(write_number(std::cout), write_number(std::cerr))},
    {"own_streams", Allowed, HALF(assert(formatted(1.5L) == " 1.5")),
     HALF(assert(parsed<double>("2.5") == 2.5))},
    {"own_locales", Allowed, BOTH(assert(formatted(1.5, {std::locale::classic(), new Commas}) == " 1,5"))},
    {"exceptions", Allowed, BOTH(throw_through_library(o.text))},
    {"random_device", Allowed, BOTH(std::random_device()())},
};

// These synchronise inside the library, and so have several executions each.
const Scenario synchronising[] = {
    {"safe_pool", Allowed, BOTH(o.safe_pool.deallocate(o.safe_pool.allocate(8), 8))},
    {"error_copies", Allowed, BOTH(assert(std::runtime_error(o.error).what()[0] == 'w'))},
    {"exception_ptr", Allowed, HALF(catch_and_drop(o.thrown)), HALF(catch_and_drop(o.also_thrown))},
    {"thread_exit", Allowed, HALF(o.promise.set_value_at_thread_exit(1)), HALF(assert(o.future.get() == 1))},
};

void run(const Scenario& scenario, bool is_ordered) {
  Objects objects;
  std::thread first(scenario.first, std::ref(objects));
  if (is_ordered) first.join();
  std::thread second(scenario.second, std::ref(objects));
  if (!is_ordered) first.join();
  second.join();
}

// The first use of a locale fills its caches, through a const reference.
void share_locale() {
  const std::locale locale(std::locale::classic(), new Commas);
  std::stringstream streams[2];
  for (std::stringstream& stream : streams) stream.imbue(locale);
  streams[1].str("2,5 7");
  std::thread writer([&] { streams[0] << 1.5; });
  double fraction = 0;
  int whole = 0;
  streams[1] >> fraction >> whole;
  writer.join();
  assert(streams[0].str() == "1,5" && fraction == 2.5 && whole == 7);
}

// The turns of this loop differ only by what the library writes, so they are no stutters.
Objects& advanced_while_waiting(void (*advance)(Objects&)) {
  static Objects objects;
  static std::atomic<bool> is_done;
  std::thread peer([] { is_done = true; });
  while (!is_done) advance(objects);
  peer.join();
  return objects;
}

}  // namespace

int main(int, char** arguments) {
  const std::string_view wanted = arguments[1];
  if (wanted == "shared_locale") {
    share_locale();
  } else if (wanted == "unsynchronised") {
    std::ios::sync_with_stdio(false);
    run({"", Forbidden, BOTH(std::cout << 1)}, false);
  } else if (wanted == "advancing_stream") {
    assert(advanced_while_waiting(HALF(o.in.ignore())).in.tellg() != 3);
  } else if (wanted == "advancing_list") {
    assert(advanced_while_waiting(HALF(o.list.splice(o.list.end(), o.list, o.list.begin()))).list.front() !=
           4);
  } else {
    int count = 0;
    for (const Scenario& each : scenarios) {
      if (wanted == "ordered" || wanted == each.name || (wanted == "allowed" && each.rule == Allowed))
        run(each, wanted == "ordered"), ++count;
    }
    for (const Scenario& each : synchronising) {
      if (wanted == each.name) run(each, false), ++count;
    }
    assert(count > 0);
  }
}
