// A library for plugin_host.cpp. Each build has its own NUMBER, and all have the same names.
#include <cstdio>

#ifndef NUMBER
#define NUMBER 0
#endif

extern "C" {
int host_factor();
int calls;
int plugin_call() { return ++calls, NUMBER * host_factor(); }
[[gnu::visibility("hidden")]] int plugin_secret;
}

namespace {

const struct Announcer {
  Announcer() { std::printf("+%d ", NUMBER); }
  ~Announcer() { std::printf("-%d ", NUMBER); }
} announcer;

}  // namespace
