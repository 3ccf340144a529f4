#include "shmcheck/traces/source/atomic_calls.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <optional>
#include <sstream>

#include "shmcheck/model/records/coverage.hpp"

namespace shmcheck::traces::source {
namespace {

using Form = AtomicCall::Form;

struct Token {
  std::string_view text;
  std::uint32_t line;
  /// An index into the lexer's `groups`.
  std::uint32_t group;
};

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Cuts source into words, literals, `->`, `::` and single signs.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) {
    while (!rest_.empty()) {
      const std::uint32_t first_line = line_;
      const std::string_view piece = take(length_of_piece());
      if (piece.front() == '\n') is_in_directive_ = false;
      if (is_blank(piece)) continue;
      if (piece == "#" && !is_in_directive_) {
        begin_directive();
      } else if (!is_in_directive_) {
        tokens.push_back({piece, first_line, open_groups_.back()});
      }
    }
  }

  std::vector<Token> tokens;
  std::vector<Lines> groups{Lines()};

 private:
  static bool is_blank(std::string_view piece) {
    return std::isspace(static_cast<unsigned char>(piece.front())) != 0 || piece.front() == '\\' ||
           piece.starts_with("//") || piece.starts_with("/*");
  }

  [[nodiscard]] std::size_t length_through(std::string_view end, std::size_t from) const {
    return std::min(rest_.find(end, from), rest_.size()) + end.size();
  }

  /// An apostrophe in a skipped group or an `#error` need have no partner, so a literal ends with its line.
  [[nodiscard]] std::size_t length_of_literal() const {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0] && rest_[end] != '\n')
      end += rest_[end] == '\\' ? 2 : 1;
    return end < rest_.size() && rest_[end] == '\n' ? end : end + 1;
  }

  [[nodiscard]] std::size_t length_of_word() const {
    const bool is_number = std::isdigit(static_cast<unsigned char>(rest_[0])) != 0;
    std::size_t end = 1;
    while (end < rest_.size() && (is_in_word(rest_[end]) || (is_number && rest_[end] == '\''))) ++end;
    if (rest_[end - 1] != 'R' || end > 3 || !rest_.substr(end).starts_with('"')) return end;
    const std::string_view delimiter = rest_.substr(end + 1, rest_.find('(', end) - end - 1);
    return length_through(")" + std::string(delimiter) + '"', end);
  }

  [[nodiscard]] std::size_t length_of_piece() const {
    if (is_in_word(rest_[0])) return length_of_word();
    switch (rest_[0]) {
      case ' ': return rest_.find_first_not_of(' ');
      case '"':
      case '\'': return length_of_literal();
      case '\\': return length_through("\n", 1);
      case '/':
        return rest_.starts_with("/*")   ? length_through("*/", 2)
               : rest_.starts_with("//") ? rest_.find('\n')
                                         : 1;
      default: return rest_.starts_with("->") || rest_.starts_with("::") ? 2 : 1;
    }
  }

  std::string_view take(std::size_t length) {
    const std::string_view piece = rest_.substr(0, length);
    rest_.remove_prefix(piece.size());
    line_ += static_cast<std::uint32_t>(std::ranges::count(piece, '\n'));
    return piece;
  }

  void begin_directive() {
    is_in_directive_ = true;
    take(rest_.find_first_not_of(" \t"));
    const bool is_else = rest_.starts_with("el");
    if ((is_else || rest_.starts_with("endif")) && open_groups_.size() > 1) {
      groups[open_groups_.back()].last = line_;
      open_groups_.pop_back();
    }
    if (!is_else && !rest_.starts_with("if")) return;
    open_groups_.push_back(static_cast<std::uint32_t>(groups.size()));
    groups.push_back({line_});
  }

  std::string_view rest_;
  std::uint32_t line_ = 1;
  bool is_in_directive_ = false;
  std::vector<std::uint32_t> open_groups_{0};
};

struct Spelling {
  std::string_view name;
  std::string_view operation;
  /// How many arguments the member function has before its orders.
  std::size_t values;
};

/// Without the prefix of a family, and without `_explicit` or `_n`.
constexpr std::array<Spelling, 23> spellings{{{"load", "load", 0},
                                              {"test", "load", 0},
                                              {"store", "store", 1},
                                              {"clear", "store", 0},
                                              {"exchange", "exchange", 1},
                                              {"test_and_set", "exchange", 0},
                                              {"compare_exchange", "compare_exchange", 2},
                                              {"compare_exchange_weak", "compare_exchange", 2},
                                              {"compare_exchange_strong", "compare_exchange", 2},
                                              {"fetch_add", "fetch_add", 1},
                                              {"fetch_sub", "fetch_sub", 1},
                                              {"fetch_and", "fetch_and", 1},
                                              {"fetch_or", "fetch_or", 1},
                                              {"fetch_xor", "fetch_xor", 1},
                                              {"fetch_nand", "fetch_nand", 1},
                                              {"add_fetch", "fetch_add", 1},
                                              {"sub_fetch", "fetch_sub", 1},
                                              {"and_fetch", "fetch_and", 1},
                                              {"or_fetch", "fetch_or", 1},
                                              {"xor_fetch", "fetch_xor", 1},
                                              {"nand_fetch", "fetch_nand", 1},
                                              {"wait", "load", 1},
                                              {"thread_fence", "fence", 0}}};

struct Callee {
  Form form;
  Spelling spelling;
};

std::optional<Callee> callee_of(std::string_view name, bool is_member) {
  const auto drop_prefix = [&](std::string_view prefix) {
    const bool has_it = name.starts_with(prefix);
    if (has_it) name.remove_prefix(prefix.size());
    return has_it;
  };
  const auto drop_suffix = [&](std::string_view suffix) {
    const bool has_it = name.ends_with(suffix);
    if (has_it) name.remove_suffix(suffix.size());
    return has_it;
  };
  Form form = Form::Member;
  if (!is_member) {
    if (name.starts_with("__sync_") || model::is_synchronising_call(name)) return Callee{Form::Fixed};
    if (drop_prefix("__atomic_") || drop_prefix("__c11_atomic_")) {
      drop_suffix("_n");
      form = Form::BuiltIn;
    } else if (drop_prefix("atomic_flag_") || drop_prefix("atomic_")) {
      form = drop_suffix("_explicit") || name == "thread_fence" ? Form::Explicit : Form::Implicit;
    } else {
      return std::nullopt;
    }
  }
  const auto* spelling = std::ranges::find(spellings, name, &Spelling::name);
  return spelling == spellings.end() ? std::nullopt : std::optional(Callee{form, *spelling});
}

class CallFinder {
 public:
  explicit CallFinder(std::string_view text) : text_(text), lexer_(text), tokens_(lexer_.tokens) {}

  [[nodiscard]] std::vector<AtomicCall> all() const {
    std::vector<AtomicCall> calls;
    std::uint32_t statement = 1;
    for (std::size_t index = 1; index + 1 < tokens_.size(); ++index) {
      const std::string_view before = tokens_[index - 1].text;
      if (before == ";" || before == "{" || before == "}") statement = tokens_[index].line;
      if (tokens_[index + 1].text != "(") continue;
      const bool is_declared =
          is_in_word(before.front()) && before != "return" && before != "else" && before != "do";
      const auto callee = callee_of(tokens_[index].text, before == "." || before == "->");
      if (callee && !is_declared) calls.push_back(call_at(index, *callee, statement));
    }
    return calls;
  }

 private:
  [[nodiscard]] Extent extent_of(std::size_t first, std::size_t last) const {
    const auto offset = [&](std::size_t token) {
      return static_cast<std::size_t>(tokens_[token].text.data() - text_.data());
    };
    return {offset(first), offset(last) + tokens_[last].text.size()};
  }

  /// Moves `index` from the opening parenthesis to the closing one.
  std::vector<Extent> read_arguments(std::size_t& index) const {
    std::vector<Extent> arguments;
    std::size_t first = index + 1;
    for (int depth = 1; depth > 0 && index + 1 < tokens_.size();) {
      const char sign = tokens_[++index].text.front();
      depth += sign == '(' || sign == '[' || sign == '{'   ? 1
               : sign == ')' || sign == ']' || sign == '}' ? -1
                                                           : 0;
      if (depth != 0 && (depth != 1 || sign != ',')) continue;
      if (first < index) arguments.push_back(extent_of(first, index - 1));
      first = index + 1;
    }
    return arguments;
  }

  [[nodiscard]] AtomicCall call_at(std::size_t name, const Callee& callee, std::uint32_t statement) const {
    std::size_t close = name + 1;
    const std::vector<Extent> arguments = read_arguments(close);
    AtomicCall call{.form = callee.form,
                    .operation = std::string(callee.spelling.operation),
                    .name = extent_of(name, name),
                    .end_of_arguments = extent_of(close - 1, close - 1).end,
                    .lines = {tokens_[name].line, tokens_[close].line},
                    .statement = {statement, tokens_[close].line},
                    .conditional = lexer_.groups[tokens_[name].group]};
    std::size_t orders = call.operation == "compare_exchange" ? 2 : 1;
    if (callee.form == Form::Implicit || callee.form == Form::Fixed) orders = 0;
    if (callee.form == Form::Member)
      orders = std::min(orders, arguments.size() - std::min(arguments.size(), callee.spelling.values));
    call.orders.assign(arguments.end() - static_cast<std::ptrdiff_t>(std::min(orders, arguments.size())),
                       arguments.end());
    call.is_surely_atomic =
        callee.form != Form::Member || call.operation.starts_with("fetch_") ||
        call.operation == "compare_exchange" ||
        (!call.orders.empty() && call.orders[0].in(text_).find("order") != std::string_view::npos);
    return call;
  }

  std::string_view text_;
  Lexer lexer_;
  const std::vector<Token>& tokens_;
};

}  // namespace

std::string text_or_nothing(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<AtomicCall> find_atomic_calls(std::string_view text) { return CallFinder(text).all(); }

}  // namespace shmcheck::traces::source
