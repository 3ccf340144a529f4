// What the cells of a window hold after each epoch, and what its operations fetch. The model takes only
// operations that leave one possible outcome for the cells, in whatever order the ranks make them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace shmcheck::model {

class WindowModel {
 public:
  enum class Effect : std::uint8_t {
    Get,
    Put,
    /// An atomic read.
    Fetch,
    Add,
    Maximum,
    Replace,
    /// Replaces the value if it is `expected`.
    Swap,
    /// A get and a put of the sum, both under an exclusive lock. Gets of that cell hold a lock too.
    LockedAdd,
  };

  struct Access {
    Effect effect = Effect::Get;
    std::uint32_t origin = 0;
    /// Among the cells of all ranks.
    std::size_t cell = 0;
    std::int64_t value = 0;
    std::int64_t expected = 0;
  };

  explicit WindowModel(std::size_t cells) : cells_(cells) {}

  /// As of the last epoch's end. Only between epochs may it be written.
  std::int64_t& operator[](std::size_t cell) { return cells_[cell]; }

  /// Whether it can join the epoch with no race and no doubt about the outcome.
  [[nodiscard]] bool admits(const Access& access) const {
    return std::ranges::all_of(
        epoch_, [&](const Access& other) { return other.cell != access.cell || go_together(other, access); });
  }

  /// Returns its number in the epoch.
  std::size_t add(const Access& access) {
    epoch_.push_back(access);
    return epoch_.size() - 1;
  }

  /// Ends the epoch. Gives what each access found in its cell, unless another origin may have come first.
  std::vector<std::optional<std::int64_t>> complete() {
    std::vector<std::optional<std::int64_t>> found;
    for (const Access& access : epoch_) {
      const bool has_rival = std::ranges::any_of(epoch_, [&](const Access& other) {
        return other.cell == access.cell && other.origin != access.origin && writes(other.effect);
      });
      std::int64_t& cell = cells_[access.cell];
      found.push_back(has_rival ? std::nullopt : std::optional(cell));
      cell = after(access, cell);
    }
    epoch_.clear();
    return found;
  }

 private:
  static bool writes(Effect effect) { return effect != Effect::Get && effect != Effect::Fetch; }
  static bool is_atomic(Effect effect) { return effect >= Effect::Fetch && effect <= Effect::Swap; }

  static bool go_together(const Access& first, const Access& second) {
    if (!writes(first.effect) && !writes(second.effect)) return true;
    const auto is_locked = [](Effect effect) { return effect == Effect::Get || effect == Effect::LockedAdd; };
    if (is_locked(first.effect) && is_locked(second.effect)) return true;
    if (first.effect == Effect::Fetch || second.effect == Effect::Fetch)
      return is_atomic(first.effect) && is_atomic(second.effect);
    if (first.effect != second.effect || first.effect == Effect::Put) return false;
    // One origin's accumulates keep their order; those of several must commute.
    return first.origin == second.origin || (first.effect != Effect::Replace && first.effect != Effect::Swap);
  }

  static std::int64_t after(const Access& access, std::int64_t before) {
    switch (access.effect) {
      case Effect::Put:
      case Effect::Replace: return access.value;
      case Effect::Add:
      case Effect::LockedAdd: return before + access.value;
      case Effect::Maximum: return std::max(before, access.value);
      case Effect::Swap: return before == access.expected ? access.value : before;
      case Effect::Get:
      case Effect::Fetch: break;
    }
    return before;
  }

  std::vector<std::int64_t> cells_;
  std::vector<Access> epoch_;
};

}  // namespace shmcheck::model
