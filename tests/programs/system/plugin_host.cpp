// Opens builds of plugin.cpp, and is linked with a third.
#include <dlfcn.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "../choose.h"

extern "C" int host_factor() { return 10; }
extern "C" int plugin_call();

namespace {

int call_in(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
  assert(dlsym(library, "plugin_secret") == nullptr && dlerror() != nullptr && dlerror() == nullptr);
  return reinterpret_cast<int (*)()>(dlsym(library, "plugin_call"))();
}

void in_order() {
  std::printf("main ");
  assert(dlopen("./absent.so", RTLD_NOW) == nullptr && dlerror() != nullptr);
  assert(call_in("./first.so") == 10 && call_in("./second.so") == 20 && call_in("././first.so") == 10);
  assert(plugin_call() == 30 && call_in("./liblinked.so") == 30);
  assert(*static_cast<int*>(dlsym(dlopen("./liblinked.so", RTLD_NOW), "calls")) == 2);
  std::printf("end ");
}

void from_two_threads() {
  const std::jthread other(call_in, "./first.so");
  call_in("./first.so");
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO_OF(in_order);
  SCENARIO_OF(from_two_threads);
  std::abort();
}
