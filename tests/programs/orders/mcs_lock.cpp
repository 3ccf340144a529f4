// The queue lock of Mellor-Crummey and Scott, with every operation seq_cst.
#include <pthread.h>

#include <array>
#include <atomic>

namespace {

struct Node {
  std::atomic<Node*> next;
  std::atomic<bool> waits;
};

std::atomic<Node*> tail;
int guarded = 0;

void lock(Node* own) {
  own->next.store(nullptr);
  own->waits.store(true);
  Node* ahead = tail.exchange(own);
  if (ahead == nullptr) return;
  ahead->next.store(own);
  while (own->waits.load()) continue;
}

void unlock(Node* own) {
  Node* expected = own;
  if (tail.compare_exchange_strong(expected, nullptr)) return;
  Node* behind = nullptr;
  while ((behind = own->next.load()) == nullptr) continue;
  behind->waits.store(false);
}

void* work(void* node) {
  lock(static_cast<Node*>(node));
  ++guarded;
  unlock(static_cast<Node*>(node));
  return nullptr;
}

std::array<Node, 3> nodes;

}  // namespace

int main() {
  std::array<pthread_t, 3> threads{};
  for (std::size_t index = 0; index < threads.size(); ++index)
    pthread_create(&threads[index], nullptr, work, &nodes[index]);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  return guarded == 3 ? 0 : 1;
}
