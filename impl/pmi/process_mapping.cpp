// Finds a rank's host in a process mapping.
#include "shmcheck/impl/pmi/process_mapping.hpp"

#include "shmcheck/impl/base/parse.hpp"

namespace shmcheck::pmi {
namespace {

struct Block {
  long first_host = 0;
  long ranks_per_host = 0;
  long ranks = 0;
};

/// Removes one `,(a,b,c)` from the front of `text`.
std::optional<Block> take_block(std::string_view& text) {
  if (!text.starts_with(",(") || text.find(')') == std::string_view::npos) return std::nullopt;
  text.remove_prefix(2);
  const long first_host = parse_number<int>(take_field(text, ',')).value_or(-1);
  const long hosts = parse_number<int>(take_field(text, ',')).value_or(0);
  const long ranks_per_host = parse_number<int>(take_field(text, ')')).value_or(0);
  if (first_host < 0 || hosts < 1 || ranks_per_host < 1) return std::nullopt;
  return Block{.first_host = first_host, .ranks_per_host = ranks_per_host, .ranks = hosts * ranks_per_host};
}

}  // namespace

std::optional<long> host_of_rank(std::string_view mapping, int rank) {
  constexpr std::string_view opening = "(vector";
  if (!mapping.starts_with(opening) || !mapping.ends_with(')')) return std::nullopt;
  mapping.remove_prefix(opening.size());
  mapping.remove_suffix(1);

  long position = rank;
  for (std::string_view rest = mapping;;) {
    const std::optional<Block> block = take_block(rest);
    if (!block) return std::nullopt;
    if (position < block->ranks) return block->first_host + position / block->ranks_per_host;
    position -= block->ranks;
    if (rest.empty()) {
      const long ranks_per_cycle = rank - position;
      position %= ranks_per_cycle;
      rest = mapping;
    }
  }
}

}  // namespace shmcheck::pmi
