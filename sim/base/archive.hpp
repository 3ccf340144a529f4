// Turns values into bytes and back, for another process of the same executable.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

namespace shmcheck::sim {

/// Takes plain data, the standard containers, optionals, and any type that has a function
/// `transfer(Archive&, T&)`, which lists its members once for both directions.
class Archive {
 public:
  template <class... Items>
  static std::vector<std::byte> write(Items... items) {
    Archive archive;
    archive(items...);
    return std::move(archive.written_);
  }

  template <class... Items>
  static void read(std::span<const std::byte> bytes, Items&... items) {
    Archive archive;
    archive.unread_ = bytes;
    archive(items...);
  }

  template <class... Items>
  void operator()(Items&... items) {
    (pass(items), ...);
  }

 private:
  template <class T>
  void pass(T& item) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      const auto bytes = std::as_writable_bytes(std::span(&item, 1));
      if (!unread_) return void(written_.insert(written_.end(), bytes.begin(), bytes.end()));
      std::memcpy(bytes.data(), unread_->data(), sizeof item);
      unread_ = unread_->subspan(sizeof item);
    } else if constexpr (requires { typename T::mapped_type; }) {
      pass_list<std::pair<typename T::key_type, typename T::mapped_type>>(item);
    } else if constexpr (requires { item.begin(); }) {
      pass_list<typename T::value_type>(item);
    } else if constexpr (requires { item.first, item.second; }) {
      (*this)(item.first, item.second);
    } else if constexpr (requires { item.has_value(); }) {
      bool has_value = item.has_value();
      pass(has_value);
      if (has_value) pass(item ? *item : item.emplace());
    } else {
      transfer(*this, item);
    }
  }

  /// Goes through a copy, since the keys of a set or map cannot be filled in place.
  template <class Item, class List>
  void pass_list(List& list) {
    std::vector<Item> items(list.begin(), list.end());
    std::size_t size = items.size();
    pass(size);
    items.resize(size);
    for (Item& item : items) pass(item);
    if (unread_) list = List(items.begin(), items.end());
  }

  std::vector<std::byte> written_;
  std::optional<std::span<const std::byte>> unread_;
};

}  // namespace shmcheck::sim
