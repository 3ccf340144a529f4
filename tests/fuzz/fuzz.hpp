// What every fuzz target shares. `./dev fuzz` builds each *_fuzzer.cpp with libFuzzer, ASan and UBSan.
#pragma once

#undef NDEBUG
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// Each target defines it, and asserts what must hold for any input.
void try_input(std::string_view input);
