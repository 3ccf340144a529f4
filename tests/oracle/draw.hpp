// Random draws inside `rc::gen::exec`. Each shrinks towards 0, false or the first option.
#pragma once

#include <rapidcheck.h>

#include <initializer_list>

namespace shmcheck::oracle {

inline int below(int bound) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, bound)); }
inline bool one_in(int count) { return below(count) == count - 1; }

template <class T>
T one_of(std::initializer_list<T> options) {
  return options.begin()[below(static_cast<int>(options.size()))];
}

}  // namespace shmcheck::oracle
