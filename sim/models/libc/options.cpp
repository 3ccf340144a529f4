// getopt and getopt_long, with their state in each process.
#include <getopt.h>

#include <algorithm>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/stream.hpp"

namespace shmcheck::sim::libc {
namespace {

constexpr std::string_view getopt_name = "getopt";

ProcessLocal<const char*> option_argument;
ProcessLocal<int> next_index;
ProcessLocal<int> prints_errors;
ProcessLocal<int> bad_option;

struct Progress {
  /// What is left of a word such as `-abc`.
  const char* cluster;
  /// The range of non-option words skipped so far. The next call moves them behind the options.
  int first_operand;
  int end_of_operands;
};

ProcessLocal<Progress> progress;

/// One call of `getopt` or `getopt_long`.
class OptionParser {
 public:
  OptionParser(int count, char** words, const char* letters, const option* long_options, bool in_order)
      : count_(count),
        words_(words),
        letters_(read_string(letters, getopt_name)),
        long_options_(long_options) {
    returns_operands_ = letters_.starts_with('-');
    in_order_ =
        in_order || letters_.starts_with('+') || find_variable("POSIXLY_CORRECT", getopt_name) != nullptr;
    if (returns_operands_ || letters_.starts_with('+')) letters_.remove_prefix(1);
    if (letters_.find("W;") != std::string_view::npos) unsupported("getopt with \"W;\"");
  }

  int next(int* long_index) {
    check_read(words_, count_ * sizeof(char*), getopt_name);
    check_write(&index_, sizeof index_, getopt_name);
    write_object<const char*>(&option_argument.get(), nullptr, getopt_name);
    note_private_change();
    if (index_ == 0) {
      index_ = 1;
      state_ = {};
    }
    if (state_.cluster != nullptr) return take_letter();

    gather_operands();
    if (!in_order_ && !returns_operands_) {
      while (index_ < count_ && !is_option(word())) ++index_;
      state_.end_of_operands = index_;
    }
    if (index_ < count_ && word() == "--") {
      ++index_;
      gather_operands();
      return finish();
    }
    if (index_ >= count_) return finish();
    if (!is_option(word())) {
      if (!returns_operands_) return -1;
      option_argument.get() = words_[index_++];
      return 1;
    }
    if (long_options_ != nullptr && word().starts_with("--")) return take_long_option(long_index);
    state_.cluster = words_[index_] + 1;
    return take_letter();
  }

 private:
  static bool is_option(std::string_view word) { return word.size() > 1 && word.front() == '-'; }

  std::string_view word() const { return read_string(words_[index_], getopt_name); }

  /// Moves the operands passed over so that they end at `index_`.
  void gather_operands() {
    const int operands = state_.end_of_operands <= index_ ? state_.end_of_operands - state_.first_operand : 0;
    if (operands > 0) {
      char** first = words_ + state_.first_operand;
      check_write(first, (index_ - state_.first_operand) * sizeof(char*), getopt_name);
      std::rotate(first, first + operands, words_ + index_);
    }
    state_.first_operand = index_ - operands;
    state_.end_of_operands = index_;
  }

  int finish() {
    index_ = state_.first_operand;
    state_ = {};
    return -1;
  }

  int reject(int option, std::string_view complaint, bool lacks_argument = false) {
    const bool quiet = letters_.starts_with(':');
    bad_option.get() = option;
    if (!quiet && prints_errors.get() != 0) {
      Stream::standard_error(getopt_name)
          .write(text("{}: {}\n", read_string(words_[0], getopt_name), complaint));
    }
    return quiet && lacks_argument ? ':' : '?';
  }

  int take_letter() {
    const char letter = *state_.cluster;
    const char* rest = state_.cluster[1] != '\0' ? state_.cluster + 1 : nullptr;
    const std::size_t place = letter == ':' ? std::string_view::npos : letters_.find(letter);
    const std::string_view suffix = place != std::string_view::npos ? letters_.substr(place + 1) : "";
    state_.cluster = suffix.starts_with(':') ? nullptr : rest;
    if (state_.cluster == nullptr) ++index_;
    if (place == std::string_view::npos) return reject(letter, text("invalid option -- '{}'", letter));
    if (!suffix.starts_with(':')) return letter;
    if (rest == nullptr && !suffix.starts_with("::")) {
      if (index_ >= count_) return reject(letter, text("option requires an argument -- '{}'", letter), true);
      rest = words_[index_++];
    }
    option_argument.get() = rest;
    return letter;
  }

  /// The option of this name, or else the one that it abbreviates.
  const option* find_long_option(std::string_view name, bool& ambiguous) const {
    const option* found = nullptr;
    for (const option* entry = long_options_; read_object(entry, getopt_name).name != nullptr; ++entry) {
      const std::string_view candidate = read_string(entry->name, getopt_name);
      if (candidate == name) {
        ambiguous = false;
        return entry;
      }
      if (!candidate.starts_with(name)) continue;
      if (found == nullptr) found = entry;
      ambiguous |= found->has_arg != entry->has_arg || found->flag != entry->flag || found->val != entry->val;
    }
    return found;
  }

  int take_long_option(int* long_index) {
    const std::string_view given = word().substr(2);
    ++index_;
    const std::string_view name = given.substr(0, given.find('='));
    bool ambiguous = false;
    const option* found = find_long_option(name, ambiguous);
    if (found == nullptr) return reject(0, text("unrecognized option '--{}'", given));
    if (ambiguous) return reject(0, text("option '--{}' is ambiguous", given));
    if (name.size() < given.size()) {
      if (found->has_arg == no_argument)
        return reject(found->val, text("option '--{}' doesn't allow an argument", found->name));
      option_argument.get() = given.data() + name.size() + 1;
    } else if (found->has_arg == required_argument) {
      if (index_ >= count_)
        return reject(found->val, text("option '--{}' requires an argument", found->name), true);
      option_argument.get() = words_[index_++];
    }
    if (long_index != nullptr) write_object(long_index, static_cast<int>(found - long_options_), getopt_name);
    if (found->flag == nullptr) return found->val;
    write_object(found->flag, found->val, getopt_name);
    return 0;
  }

  int count_;
  char** words_;
  std::string_view letters_;
  const option* long_options_;
  bool in_order_;
  bool returns_operands_;
  int& index_ = next_index.get();
  Progress& state_ = progress.get();
};

}  // namespace

void start_options() {
  next_index.get() = 1;
  prints_errors.get() = 1;
  bad_option.get() = '?';
}

void add_option_imports(Imports& imports) {
  imports.datum("optarg", option_argument);
  imports.datum("optind", next_index);
  imports.datum("opterr", prints_errors);
  imports.datum("optopt", bad_option);
  imports.model("getopt", [](int count, char** words, const char* letters) {
    return OptionParser(count, words, letters, nullptr, false).next(nullptr);
  });
  imports.model("__posix_getopt", [](int count, char** words, const char* letters) {
    return OptionParser(count, words, letters, nullptr, true).next(nullptr);
  });
  imports.model("getopt_long",
                [](int count, char** words, const char* letters, const option* options, int* index) {
                  return OptionParser(count, words, letters, options, false).next(index);
                });
}

}  // namespace shmcheck::sim::libc
