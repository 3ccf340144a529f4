// Writes and reads the text form of a segment descriptor.
#include "shmcheck/impl/segment/descriptor.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include "shmcheck/impl/base/parse.hpp"

namespace shmcheck {
namespace {

constexpr std::string_view format_tag = "seg1";
/// Indexed by `SegmentKind`.
constexpr std::array<std::string_view, 3> kind_names = {"posix", "file", "windows"};

void append_escaped(SegmentDescriptor::Text& text, std::string_view name) {
  constexpr std::string_view hex_digits = "0123456789ABCDEF";
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte > ' ' && byte <= '~' && letter != '%') {
      text.append(letter);
    } else {
      text.append(FixedString<3>::of('%', hex_digits[byte / 16], hex_digits[byte % 16]));
    }
  }
}

std::optional<SegmentName> unescape(std::string_view text) {
  SegmentName name;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char letter = text[at];
    if (letter == '%') {
      if (text.size() - at < 3) return std::nullopt;
      letter = static_cast<char>(parse_number<std::uint8_t>({&text[at + 1], 2}, 16).value_or(0));
      at += 2;
    }
    if (letter == '\0') return std::nullopt;
    name.append(letter);
  }
  if (text.empty() || name.truncated()) return std::nullopt;
  return name;
}

}  // namespace

SegmentDescriptor::Text SegmentDescriptor::to_text() const {
  Text text = Text::of(format_tag, ':', kind_names[static_cast<std::size_t>(kind)], ':', size, ':',
                       creator_pid, valid ? ":1:" : ":0:");
  append_escaped(text, name.view());
  return text;
}

Result<SegmentDescriptor> SegmentDescriptor::from_text(std::string_view text) {
  const auto malformed = [text](std::string_view why) {
    return make_error("read descriptor", text, EINVAL, why);
  };
  std::string_view rest = text;
  if (take_field(rest, ':') != format_tag) return malformed("not of format seg1");
  const auto* const known_kind = std::ranges::find(kind_names, take_field(rest, ':'));
  if (known_kind == kind_names.end()) return malformed("unknown kind of segment");
  const auto bytes = parse_number<std::uint64_t>(take_field(rest, ':'));
  if (!bytes) return malformed("bad size");
  const auto pid = parse_number<std::int32_t>(take_field(rest, ':'));
  if (!pid || *pid < 0) return malformed("bad pid");
  const std::string_view flag = take_field(rest, ':');
  if (flag != "0" && flag != "1") return malformed("bad valid flag");
  const std::optional<SegmentName> unescaped = unescape(rest);
  if (!unescaped) return malformed("bad name");
  return SegmentDescriptor{.kind = static_cast<SegmentKind>(known_kind - kind_names.begin()),
                           .name = *unescaped,
                           .size = *bytes,
                           .creator_pid = *pid,
                           .valid = flag == "1"};
}

}  // namespace shmcheck
