// The parts of the C++ library that lean on the C library. It passes on real processes too.
#include <unistd.h>

#include <cassert>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <sstream>
#include <system_error>
#include <thread>
#include <unordered_map>

static void text() {
  std::ostringstream out;
  const std::time_t day = 86'400;
  out << std::setw(4) << 7 << ' ' << std::fixed << std::setprecision(2) << 2.5 << ' ' << std::boolalpha
      << true << ' ' << std::put_time(std::gmtime(&day), "%F");
  assert(out.str() == "   7 2.50 true 1970-01-02");
  std::istringstream in(out.str());
  int whole = 0;
  double real = 0;
  std::string word;
  in >> whole >> real >> word;
  assert(whole == 7 && real == 2.5 && word == "true");
  assert(std::to_string(0.5) == "0.500000" && std::stod("1e2") == 100 && std::isalpha('a', std::locale()));
  assert(std::cout << out.str() << std::endl && std::cerr << 1.5L << '\n');
}

static void exceptions() {
  std::unordered_map<std::string, std::string> messages;
  try {
    messages["number"] = std::to_string(std::stoi("x"));
  } catch (const std::invalid_argument& error) {
    messages["number"] = error.what();
  }
  try {
    std::rethrow_exception(
        std::make_exception_ptr(std::system_error(EEXIST, std::generic_category(), "open")));
  } catch (const std::exception& error) {
    messages["system"] = error.what();
  }
  assert(messages.at("number") == "stoi" && messages.at("system") == "open: File exists");
}

static void files() {
  const std::string path = "/dev/shm/libc-standard-" + std::to_string(getpid());
  std::ofstream(path) << "answer " << 42 << '\n';
  std::ifstream in(path);
  unlink(path.c_str());
  std::string line;
  assert(std::getline(in, line) && line == "answer 42" && !std::getline(in, line));
}

static void time_and_chance() {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(1ms);
  assert(std::chrono::steady_clock::now() - start >= 1ms);
  std::random_device device;
  const auto first = device();
  assert(device() != first || device() != first);
}

int main() {
  text();
  exceptions();
  files();
  time_and_chance();
}
