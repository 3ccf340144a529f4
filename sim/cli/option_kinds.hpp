// The kinds of option that the command has, on top of CLI11: text, numbers, names and switches.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <functional>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>

#include "shmcheck/model/records/spelling.hpp"

namespace shmcheck::cli {

using Words = std::span<const std::string>;

/// Ends the parsing when the user asks for help.
struct HelpWanted : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void parse(CLI::App& app, Words words) {
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    throw HelpWanted(app.help());
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(fmt::format("{} (see `{} --help`)", error.what(), app.get_name()));
  }
}

/// CLI11's own conversion would take -1 as the largest number, and 010 as 8.
template <class Number>
Number to_number(const std::string& option, const std::string& text, Number least, Number most) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc{} && stop == end && number >= least && number <= most) return number;
  throw std::runtime_error(
      fmt::format("{} must be a number from {} to {}, not '{}'", option, least, most, text));
}

/// Adds an option whose value goes to `take`, each time that it is given.
inline CLI::Option* add(CLI::App& app, const std::string& names, const std::string& value_name,
                        const std::string& help, const std::function<void(const std::string&)>& take) {
  return app.add_option(names, help)->type_name(value_name)->take_all()->each(take);
}

template <class Number, class Target>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, const std::string& help,
                        Number least, Number most = std::numeric_limits<Number>::max()) {
  return add(app, name, "N", help,
             [=, &target](const std::string& text) { target = to_number(name, text, least, most); });
}

template <class Enum>
Enum to_enum(const std::string& option, const std::string& text) {
  if (const auto value = model::from_spelling<Enum>(text)) return *value;
  throw std::runtime_error(
      fmt::format("{} must be one of {}, not '{}'", option, model::all_spellings<Enum>("|"), text));
}

template <class Enum>
void add_enum(CLI::App& app, const std::string& name, Enum& target, const std::string& help) {
  add(app, name, model::all_spellings<Enum>("|"), help,
      [=, &target](const std::string& text) { target = to_enum<Enum>(name, text); });
}

/// Unlike a CLI11 flag, a switch keeps the value set in an earlier part of `A : B`.
inline void add_switch(CLI::App& app, const std::string& name, bool& target, bool value,
                       const std::string& help) {
  app.add_flag_callback(
      name, [&target, value] { target = value; }, help);
}

}  // namespace shmcheck::cli
