// Puts one thread's code together, with labels for the targets of its jumps.
#pragma once

#include <cstdint>
#include <vector>

#include "shmcheck/tests/oracle/loop_program.hpp"

namespace shmcheck::oracle::loops {

enum class Label : std::uint8_t { Fail };

class Assembler {
 public:
  Label label() {
    places_.push_back(0);
    return static_cast<Label>(places_.size() - 1);
  }
  Label here() { return bind(label()); }
  Label bind(Label label) {
    places_[static_cast<std::size_t>(label)] = static_cast<unsigned char>(code_.size());
    return label;
  }

  Assembler& add(const Instruction& instruction) {
    code_.push_back(instruction);
    return *this;
  }

  /// Makes the latest instruction jump.
  void go_if(Test test, int compared, Label target) {
    code_.back().test = test;
    code_.back().compared = static_cast<unsigned char>(compared);
    code_.back().target = static_cast<unsigned char>(target);
  }
  void go(Label target) { add({Jump, Nowhere}).go_if(Always, 0, target); }

  Code code() const {
    Code linked = code_;
    for (Instruction& each : linked) {
      if (each.test != Never) each.target = places_[each.target];
    }
    return linked;
  }

 private:
  Code code_;
  /// By label.
  std::vector<unsigned char> places_{FailTarget};
};

}  // namespace shmcheck::oracle::loops
