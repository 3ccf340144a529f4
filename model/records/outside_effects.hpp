// What one execution would have done outside the simulator.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shmcheck::model {

struct OutputPiece {
  int descriptor;
  std::string text;
};

struct FileChange {
  std::string path;
  /// As `st_mode`; 0 if the file has been removed.
  std::uint32_t mode = 0;
  std::string bytes;
};

struct OutsideEffects {
  std::vector<OutputPiece> output;
  /// A directory comes before what is in it.
  std::vector<FileChange> files;
  /// It had one thread, and shared no file's memory.
  bool is_sequential = true;
};

// Assumptions of a verdict, by which a caller can tell what the program does.
inline constexpr std::string_view empty_input_sentence = "Standard input is empty.";
inline constexpr std::string_view always_ended_sentence = "Every execution ended at a finding.";

/// The message of a hang that may be only a stress test's long computation.
inline constexpr std::string_view long_silence_message =
    "a thread keeps running without doing anything that others can see, past the limit of silence";

}  // namespace shmcheck::model
