// What every MPI function is made of. Within this folder a failure is an exception; none leaves it.
#pragma once

#include <mpi.h>

#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "shmcheck/impl/base/callback.hpp"
#include "shmcheck/impl/base/result.hpp"

/// Goes before the definition of `PMPI_name`, and makes `MPI_name` its weak alias.
/// The quickest calls are also flattened, since most of their time would go to the layers around them.
#define SHMCHECK_MPI_CALL(name)                                                            \
  extern "C" decltype(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name))); \
  extern "C"

namespace shmcheck::mpi {

struct Failure {
  int error_class;
  FixedString<639> cause;
};

[[noreturn, gnu::noinline]] void fail(int error_class, std::string_view cause);
/// For a peer's death or a failed system call.
[[noreturn, gnu::noinline]] void fail(const Error& error);

inline void require(bool holds, int error_class, const char* cause) {
  if (!holds) fail(error_class, cause);
}

inline void check(const Result<void>& result) {
  if (!result) fail(result.error());
}

template <class T>
T checked(Result<T> result) {
  if (!result) fail(result.error());
  return std::move(*result);
}

/// What an argument points to. Calls take all of these before they change anything.
template <class T>
T& pointee(T* argument) {
  require(argument != nullptr, MPI_ERR_ARG, "an argument is a null pointer");
  return *argument;
}

template <class T>
std::span<T> array_of(T* items, int count) {
  require(count >= 0, MPI_ERR_COUNT, "a count is negative");
  require(items != nullptr || count == 0, MPI_ERR_ARG, "an array is a null pointer");
  return {items, static_cast<std::size_t>(count)};
}

/// Copies as much as fits in `room` with a final zero, and returns its length.
int copy_text(std::string_view text, char* into, std::size_t room);

/// Runs the body of the function `name`, which is its `__func__`. A failure goes to the error handler of
/// `owner`, a communicator or a window. The body may change `owner`.
int call_at_any_time(const char* name, const int& owner, Callback<void()> body);
/// The same, for a function that is only legal between `MPI_Init` and `MPI_Finalize`.
int call(const char* name, const int& owner, Callback<void()> body);
inline int call(const char* name, Callback<void()> body) { return call(name, MPI_COMM_NULL, body); }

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
