// qsort and bsearch, which call the program's own comparison.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "shmcheck/sim/api/program.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/scratch.hpp"

namespace shmcheck::sim::libc {
namespace {

using std::size_t;

int compare(const void* function, const void* left, const void* right, const void* context = nullptr) {
  const auto word = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  return static_cast<int>(call_program(function, word(left), word(right), word(context)));
}

/// A merge sort, and so stable, as glibc's is. `std::stable_sort` would own a buffer across the calls.
void sort(char* base, size_t count, size_t size, const void* comparison, const void* context) {
  if (count < 2) return;
  check_read(base, count * size, "qsort");
  Scratch pointers;
  const char** order = pointers.reserve<const char*>(2 * count);
  const char** merged = order + count;
  for (size_t index = 0; index < count; ++index) order[index] = base + index * size;
  const auto before = [&](const char* later, const char* earlier) {
    return compare(comparison, earlier, later, context) > 0;
  };
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t start = 0; start < count; start += 2 * run) {
      const char** middle = order + std::min(start + run, count);
      std::merge(order + start, middle, middle, order + std::min(start + 2 * run, count), merged + start,
                 before);
    }
    std::swap(order, merged);
  }

  Scratch elements;
  char* sorted = elements.reserve(count * size);
  for (size_t index = 0; index < count; ++index) std::memcpy(sorted + index * size, order[index], size);
  put_bytes(base, sorted, count * size, "qsort");
}

const void* search(const void* key, const char* base, size_t count, size_t size, const void* comparison) {
  size_t low = 0;
  size_t high = count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    const int side = compare(comparison, key, base + middle * size);
    if (side == 0) return base + middle * size;
    if (side < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return nullptr;
}

}  // namespace

void add_sorting_imports(Imports& imports) {
  imports.model("qsort", [](char* base, size_t count, size_t size, const void* comparison) {
    sort(base, count, size, comparison, nullptr);
  });
  imports.model("qsort_r", sort);
  imports.model("bsearch", search);
}

}  // namespace shmcheck::sim::libc
