// The C++ library keeps unset bytes in many of its objects. With an argument, the program then uses some.
#include <algorithm>
#include <cassert>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <variant>
#include <vector>

namespace {

struct Job {
  explicit Job(int number) : id(number) {}
  int id;
  bool done;
};

[[gnu::noinline]] std::optional<int> find(int key) { return key > 1 ? std::optional(key) : std::nullopt; }

[[gnu::noinline]] void run(const Job& job) {
  if (job.done) std::this_thread::yield();
}

void use_library(int one) {
  std::vector<std::optional<int>> found;
  for (int key = 0; key < 4; ++key) found.push_back(find(key * one));
  std::sort(found.begin(), found.end(), std::greater());
  assert(found[0] == 3 && !found[3] && find(one).value_or(7) == 7 && !(find(one) > 0));

  std::vector<bool> bits;
  for (int index = 0; index < 70; ++index) bits.push_back(index % 3 == 0);
  assert(std::count(bits.begin(), bits.end(), true) == 24);

  std::map<std::string, std::variant<char, double, std::string>> values{{"a", 'a'}, {"b", 2.5}};
  auto copy = values;
  std::ostringstream text;
  text << std::get<double>(copy["b"]) << ' ' << one;
  const std::function<bool()> is_right = [&] { return text.str() == "2.5 1" && copy == values; };

  std::vector<Job> jobs(3, Job(one));
  jobs.push_back(jobs[0]);
  const auto shared = std::make_shared<Job>(jobs.back());
  std::thread([&, shared] {
    try {
      throw std::runtime_error(std::to_string(shared->id));
    } catch (const std::exception& error) {
      assert(is_right() && error.what() == std::string("1"));
    }
  }).join();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) use_library(argc);
  const std::string mistake = argc > 1 ? argv[1] : "";
  if (mistake == "new") run(*std::make_unique<Job>(1));
  if (mistake == "local") {
    Job job(1);
    run(job);
  }
  if (mistake == "vector") run(std::vector<Job>(2, *std::make_unique<Job>(1))[1]);
  if (mistake == "stream") std::ostringstream() << *std::unique_ptr<long>(new long);
}
