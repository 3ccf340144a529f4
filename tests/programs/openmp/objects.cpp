// Tasks and regions copy and destroy C++ objects. With an argument, the tasks share one instead.
#include <omp.h>

#include <cassert>
#include <memory>
#include <vector>

int main(int argc, char** /*argv*/) {
  const auto token = std::make_shared<int>();
  std::vector<int> own{1};
  std::vector<int>* const shared = argc > 1 ? &own : nullptr;
#pragma omp parallel num_threads(2)
#pragma omp master
  for (int task = 0; task < 2; ++task) {
#pragma omp task firstprivate(own, token)
    {
      (shared != nullptr ? *shared : own).front() += *token + 1;
      assert(shared != nullptr || own.front() == 2);
    }
  }
  assert(token.use_count() == 1);
}
