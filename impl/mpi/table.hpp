// From handles to objects.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "shmcheck/impl/mpi/call.hpp"

namespace shmcheck::mpi {

/// The objects of one kind, by handle. It is never destroyed, so `MPI_Finalize` may come from a destructor.
/// Handles are used again, so a loop that makes and frees an object changes nothing.
template <class T>
class Table {
 public:
  /// The first `predefined` handles are only given out by `put`.
  constexpr Table(int kind, int predefined, int error_class, const char* complaint)
      : first_(kind << index_bits),
        predefined_(predefined),
        error_class_(error_class),
        complaint_(complaint) {}

  [[nodiscard]] bool is_predefined(int handle) const {
    return handle >= first_ && handle < first_ + predefined_;
  }

  [[nodiscard]] T* find(int handle) const {
    const std::size_t index = index_of(handle);
    return storage_ != nullptr && index < storage_->objects.size() ? storage_->objects[index].get() : nullptr;
  }

  T& operator[](int handle) const {
    T* object = find(handle);
    require(object != nullptr, error_class_, complaint_);
    return *object;
  }

  T& put(int handle, T object) {
    return *(storage().objects[index_of(handle)] = std::make_unique<T>(std::move(object)));
  }

  int add(T object) {
    Storage& all = storage();
    if (all.unused.empty()) {
      require(all.objects.size() < 1U << index_bits, MPI_ERR_NO_MEM,
              "there are too many objects of one kind");
      all.objects.emplace_back();
      // So that `remove` cannot fail.
      all.unused.reserve(all.objects.capacity());
      all.unused.push_back(first_ + static_cast<int>(all.objects.size()) - 1);
    }
    const int handle = all.unused.back();
    put(handle, std::move(object));
    all.unused.pop_back();
    return handle;
  }

  /// Also makes the handle null.
  void remove(int& handle) {
    require(!is_predefined(handle), error_class_, "a predefined object cannot be freed");
    require(find(handle) != nullptr, error_class_, complaint_);
    storage_->objects[index_of(handle)].reset();
    storage_->unused.push_back(std::exchange(handle, 0));
  }

 private:
  static constexpr int index_bits = 24;

  struct Storage {
    std::vector<std::unique_ptr<T>> objects;
    std::vector<int> unused;
  };

  [[nodiscard]] std::size_t index_of(int handle) const {
    return static_cast<unsigned>(handle) - static_cast<unsigned>(first_);
  }
  Storage& storage() {
    if (storage_ == nullptr) storage_ = new Storage{std::vector<std::unique_ptr<T>>(predefined_), {}};
    return *storage_;
  }

  int first_;
  int predefined_;
  int error_class_;
  const char* complaint_;
  Storage* storage_ = nullptr;
};

}  // namespace shmcheck::mpi
