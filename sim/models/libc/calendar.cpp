// Dates. Local time is UTC, whatever the host's zone.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "shmcheck/sim/api/calls.hpp"
#include "shmcheck/sim/models/libc/bytes.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"
#include "shmcheck/sim/models/libc/scratch.hpp"

namespace shmcheck::sim::libc {
namespace {

/// The size of buffer that `asctime_r` requires.
using DateText = std::array<char, 26>;

ProcessLocal<tm> shared_date;
ProcessLocal<DateText> shared_text;

void assume_utc() { assume("Local time is UTC, whatever TZ says."); }

tm* to_date(const time_t* time, tm* result, const char* zone, std::string_view operation) {
  const time_t seconds = read_object(time, operation);
  tm date{};
  if (gmtime_r(&seconds, &date) == nullptr) return nullptr;
  if (std::string_view(zone) == "UTC") assume_utc();
  date.tm_zone = zone;
  write_object(result, date, operation);
  return result;
}

time_t to_seconds(tm* date) {
  check_write(date, sizeof *date, "mktime");
  return timegm(date);
}

char* spell(const tm& date, char* buffer, std::string_view operation) {
  DateText spelled{};
  if (asctime_r(&date, spelled.data()) == nullptr) return nullptr;
  put_string(buffer, spelled.data(), operation);
  return buffer;
}

char* spell_seconds(const time_t* time, char* buffer) {
  assume_utc();
  const time_t seconds = read_object(time, "ctime");
  tm date{};
  return gmtime_r(&seconds, &date) == nullptr ? nullptr : spell(date, buffer, "ctime");
}

std::size_t format_date(char* buffer, std::size_t room, const char* format, const tm* given) {
  tm date = read_object(given, "strftime");
  const std::string_view pattern = read_string(format, "strftime");
  // A date that the program made itself may have no zone, and the host would put in its own.
  date.tm_zone = date.tm_zone != nullptr && pattern.find("%Z") != std::string_view::npos
                     ? read_string(date.tm_zone, "strftime").data()
                     : "UTC";

  // The host would compute `%s` in its own zone too.
  fmt::basic_memory_buffer<char, Scratch::small_bytes, std::pmr::polymorphic_allocator<char>> fixed(arena());
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    if (pattern.substr(index, 2) == "%s") {
      tm copy = date;
      fixed.append(fmt::format_int(timegm(&copy)).str());
      ++index;
      continue;
    }
    fixed.push_back(pattern[index]);
    if (pattern.substr(index, 2) == "%%") fixed.push_back(pattern[++index]);
  }
  fixed.push_back('\0');

  // Programs pass a huge size to mean that there is room enough.
  room = std::min<std::size_t>(room, 1 << 20);
  Scratch scratch;
  char* formatted = scratch.reserve(room);
  const std::size_t length = std::strftime(formatted, room, fixed.data(), &date);
  if (room != 0) put_string(buffer, {formatted, length}, "strftime");
  return length;
}

}  // namespace

void add_calendar_imports(Imports& imports) {
  imports.model("gmtime_r",
                [](const time_t* time, tm* date) { return to_date(time, date, "GMT", "gmtime_r"); });
  imports.model("localtime_r",
                [](const time_t* time, tm* date) { return to_date(time, date, "UTC", "localtime_r"); });
  imports.model("gmtime",
                [](const time_t* time) { return to_date(time, &shared_date.get(), "GMT", "gmtime"); });
  imports.model("localtime",
                [](const time_t* time) { return to_date(time, &shared_date.get(), "UTC", "localtime"); });
  imports.model("timegm", to_seconds);
  imports.model({"mktime", "timelocal"}, [](tm* date) {
    assume_utc();
    return to_seconds(date);
  });
  imports.model("asctime_r", [](const tm* date, char* buffer) {
    return spell(read_object(date, "asctime"), buffer, "asctime");
  });
  imports.model("asctime", [](const tm* date) {
    return spell(read_object(date, "asctime"), shared_text.get().data(), "asctime");
  });
  imports.model("ctime_r", spell_seconds);
  imports.model("ctime", [](const time_t* time) { return spell_seconds(time, shared_text.get().data()); });
  imports.model({"strftime", "strftime_l", "__strftime_l"}, format_date);
  imports.model("tzset", [] {});
  imports.host("difftime", ::difftime);
}

}  // namespace shmcheck::sim::libc
