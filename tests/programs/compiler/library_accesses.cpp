// Accesses that the C++ library makes for the program. Tests read the calls that each function makes.
#include <algorithm>
#include <string>
#include <string_view>

// Built-ins still work in constant expressions, and outside functions.
static_assert(std::string_view("abc").find('b') == 1 && __builtin_strlen("ab") == 2);
int counter = 0;
int first = ::__sync_fetch_and_add(&counter, 1);

extern "C" {
void copy_range(int* to, const int* from) { std::copy(from, from + 2, to); }
void fill_range(char* to) { std::fill(to, to + 64, 1); }
int sync_add(int* word) { return __sync_fetch_and_add(word, 1); }
}

int main(int, char** arguments) {
  return static_cast<int>(std::string(arguments[0]).append("suffix").size());
}
