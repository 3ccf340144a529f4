// Views are places in histories, so they move whenever a history gains or loses a write.
#include "shmcheck/tests/oracle/loop_memory.hpp"

#include <algorithm>

namespace shmcheck::oracle::loops {
namespace {

template <class Action>
void for_each_view(State& state, Action action) {
  for (ThreadState& thread : state.threads) action(thread.view);
  for (LockState& lock : state.locks) action(lock.released);
  for (History& history : state.words) {
    for (int position = 0; position < history.size; ++position) action(history.writes[position].released);
  }
}

void drop_oldest(State& state, int word) {
  History& history = state.words[word];
  std::shift_left(history.writes.begin(), history.writes.end(), 1);
  history.writes[--history.size] = {};
  history.writes[0].is_update = false;
  for_each_view(state, [&](View& view) {
    if (view[word] > 0) --view[word];
  });
}

}  // namespace

void join(View& view, const View& other) {
  for (int word = 0; word < atomic_words; ++word) view[word] = std::max(view[word], other[word]);
}

Memory::Memory(const Program& program, int depth) : depth_(depth) {
  for (std::size_t thread = 0; thread < program.threads.size(); ++thread) {
    for (const Instruction& instruction : program.threads[thread]) {
      if (instruction.place <= Z && instruction.operation != Tally) users_[instruction.place] |= 1U << thread;
    }
  }
}

void Memory::read(State& state, int thread, const Instruction& access, int position) {
  View& view = state.threads[thread].view;
  view[access.place] = static_cast<std::uint8_t>(position);
  if (access.strength != Relaxed) join(view, state.words[access.place].writes[position].released);
}

bool Memory::has_room_after(const History& history, int position) {
  return position + 1 == history.size || !history.writes[position + 1].is_update;
}

void Memory::write_after(State& state, int thread, const Instruction& access, int position, int value) const {
  const int word = access.place;
  History& history = state.words[word];
  if (depth_ == 1) {
    history.writes[0].value = static_cast<std::uint8_t>(value);
    return;
  }
  for_each_view(state, [&](View& view) {
    if (view[word] > position) ++view[word];
  });
  View& view = state.threads[thread].view;
  view[word] = static_cast<std::uint8_t>(position + 1);

  Write write{static_cast<std::uint8_t>(value), access.operation != Store};
  // An update continues the release sequence of the write that it reads.
  if (write.is_update) write.released = history.writes[position].released;
  if (access.strength != Relaxed) join(write.released, view);
  write.released[word] = view[word];

  std::shift_right(history.writes.begin() + position + 1, history.writes.end(), 1);
  history.writes[position + 1] = write;
  if (++history.size > depth_) drop_oldest(state, word);
}

void Memory::forget_unreadable(State& state) const {
  if (depth_ == 1) return;
  for (int word = 0; word < atomic_words; ++word) {
    int oldest = state.words[word].size - 1;
    for (int id = 0; id < MaxThreads; ++id) {
      const ThreadState& thread = state.threads[id];
      if (thread.is_live() && (users_[word] >> id & 1) != 0)
        oldest = std::min<int>(oldest, thread.view[word]);
    }
    for (; oldest > 0; --oldest) drop_oldest(state, word);
  }
}

}  // namespace shmcheck::oracle::loops
