// Forked workers and their messages. A program that corrupts the simulator kills only its worker.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace shmcheck::sim {

struct Message {
  enum class Kind : std::uint8_t { Work, Idle, Result, Error };

  Kind kind;
  std::vector<std::byte> bytes;
};

/// One end of a worker's connection.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  /// Does nothing if the other end is gone.
  void send(Message::Kind kind, std::span<const std::byte> bytes = {}) const;
  /// Blocks. Empty once the other end has closed or shut down the connection.
  std::optional<Message> receive() const;

  int socket() const { return socket_; }

 private:
  int socket_;
};

class Workers {
 public:
  Workers() = default;
  /// Kills the workers that are still running.
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  /// Workers are numbered from 0. An exception from `work` is sent as an `Error`.
  void start(const std::function<void(const Channel&)>& work);

  const Channel& channel(std::size_t worker) const { return workers_[worker].channel; }
  /// Makes the worker's `receive` return nothing.
  void dismiss(std::size_t worker) const;

  struct Handlers {
    std::function<void(std::size_t worker, Message)> on_message;
    /// `failure` is empty if the worker exited normally.
    std::function<void(std::size_t worker, const std::string& failure)> on_end;
  };

  /// Waits at most `timeout_ms` for messages and ended workers, and passes them to `handlers`.
  void poll(int timeout_ms, const Handlers& handlers);

 private:
  struct Worker {
    /// 0 once the worker has been reaped.
    pid_t pid;
    Channel channel;
  };

  static std::string reap(Worker& worker);

  std::vector<Worker> workers_;
};

}  // namespace shmcheck::sim
