// Locales. There is only the C locale, so one constant object serves every process.
#include <langinfo.h>

#include <clocale>
#include <cwctype>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

namespace shmcheck::sim::libc {
namespace {

/// Null while the thread uses the global locale.
ThreadLocal<locale_t> thread_locale;

locale_t c_locale() {
  static locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

void require_c_locale(std::string_view name, std::string_view operation) {
  // An empty name asks for the environment's choice.
  for (const std::string_view variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (!name.empty()) break;
    if (const char* value = find_variable(variable, operation)) name = read_string(value, operation);
  }
  if (!name.empty() && name != "C" && name != "POSIX") unsupported(text("the locale \"{}\"", name));
}

const char* set_locale(int /*category*/, const char* name) {
  if (name != nullptr) require_c_locale(read_string(name, "setlocale"), "setlocale");
  return "C";
}

locale_t new_locale(int /*categories*/, const char* name) {
  require_c_locale(read_string(name, "newlocale"), "newlocale");
  return c_locale();
}

locale_t use_locale(locale_t locale) {
  locale_t previous = thread_locale.get();
  if (locale != nullptr) thread_locale.get() = locale == LC_GLOBAL_LOCALE ? nullptr : locale;
  return previous != nullptr ? previous : LC_GLOBAL_LOCALE;
}

wctype_t character_class(const char* name) { return std::wctype(read_string(name, "wctype").data()); }

}  // namespace

void add_locale_imports(Imports& imports) {
  imports.model("setlocale", set_locale);
  imports.model({"newlocale", "__newlocale"}, new_locale);
  imports.model({"duplocale", "__duplocale"}, c_locale);
  imports.model({"freelocale", "__freelocale"}, [] {});
  imports.model({"uselocale", "__uselocale"}, use_locale);
  imports.model({"wctype", "wctype_l", "__wctype_l"}, character_class);
  for (const char* name : {"nl_langinfo", "nl_langinfo_l", "__nl_langinfo_l"})
    imports.host(name, ::nl_langinfo);
  imports.host("localeconv", ::localeconv);
  // The C locale translates nothing.
  imports.model("gettext", [](const char* message) { return message; });
  imports.model({"dgettext", "dcgettext"},
                [](const char* /*domain*/, const char* message) { return message; });
}

}  // namespace shmcheck::sim::libc
