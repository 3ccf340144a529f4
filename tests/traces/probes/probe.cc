// A line that ends in `//= NAME` must make an access of that name.
#include <array>
#include <atomic>
#include <memory>
#include <ostream>
#include <span>
#include <vector>

extern "C" void touch(const void* address, std::size_t size);

namespace library {

struct Base {
  int inherited = 0;
};

struct Queue : Base {
  [[gnu::noinline]] void push(int index) {
    head.store(1, std::memory_order_release);  //= this->head
    inherited = index;                         //= this->inherited
    cells[index] = 1;                          //= this->cells[2]
    grown[index] = 1;                          //= this->grown[2]
    owned->inherited = 1;                      //= this->owned->inherited
    touch(this, 1);
  }

  std::atomic<int> head;
  std::array<int, 4> cells{};
  std::vector<int> grown = std::vector<int>(4);
  std::unique_ptr<Base> owned = std::make_unique<Base>();
};

std::atomic<int> in_namespace;

}  // namespace library

[[gnu::noinline]] void by_reference(library::Queue& queue, const std::span<long>& view) {
  queue.head.fetch_add(1);  //= queue.head
  view[1] = 1;              //= view[1]
  touch(&queue, 1);
  touch(&view, 1);
}

// Reached through libstdc++, which has no frame pointers; only a frame beyond it has a typed pointer.
struct Sink : std::streambuf {
  int overflow(int character) override {
    *static_cast<int*>(target) = character;  //= far->inherited
    return character;
  }

  void* target = nullptr;
};

extern "C" void probe(int zero) {
  (new library::Queue)->push(zero + 2);
  by_reference(*new library::Queue, {new long[2], 2});
  library::in_namespace.store(1);  //= in_namespace

  auto* far = new library::Base;
  const auto in_lambda = [](library::Base * base) __attribute__((noinline)) {
    touch(&base->inherited, sizeof(int));  //= base->inherited
    touch(base, 1);
  };
  in_lambda(far);
  Sink sink;
  sink.target = &far->inherited;
  std::ostream(&sink).put('x');
  touch(far, 1);
}
