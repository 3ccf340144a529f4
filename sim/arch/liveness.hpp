// Tells which registers and stack bytes of a stopped thread can still influence what it does.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmcheck/model/records/symbols.hpp"
#include "shmcheck/sim/arch/places.hpp"
#include "shmcheck/traces/host/address_range.hpp"

namespace shmcheck::sim {

/// Names the imported function whose address the loader put in a GOT slot; empty for other addresses.
using ImportAt = std::function<std::string_view(std::uint64_t slot_address)>;

class Liveness {
 public:
  /// `code` is the executable range of the file at `program_path`; `functions` its functions' ranges, sorted.
  /// Instructions, variables' extents and landing pads are read from that file, so traps in the loaded
  /// code do no harm.
  Liveness(AddressRange code, std::vector<AddressRange> functions, ImportAt import_at,
           const std::string& program_path);
  Liveness(Liveness&&) noexcept;
  Liveness& operator=(Liveness&&) noexcept;
  ~Liveness();

  /// For a copy of the program loaded at `load_bias`. All copies share their cached results.
  Liveness loaded_at(std::uint64_t load_bias) const;

  /// The thread is stopped in a call, with its stack readable in [at.rsp, stack_top).
  /// `context` identifies rip, rsp and the chain of return addresses, for caching.
  /// False only if no path from here can let the value influence anything. What the stopped call itself
  /// reads through its arguments does not count.
  bool register_matters(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context,
                        std::uint64_t model::Registers::*reg);
  bool stack_byte_matters(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context,
                          std::uint64_t address);

  /// The same for the result of the stopped call, in rax.
  bool result_matters(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context);

  /// For a thread that is about to make the call which returns to `at.rip`. What that call reads counts.
  bool matters_before_call(const model::Registers& at, std::uint64_t stack_top, arch::Gpr reg);
  bool matters_before_call(const model::Registers& at, std::uint64_t stack_top, std::uint64_t address);

  /// The function that the instruction at `address` calls; empty if it is not known.
  std::string_view callee_name(std::uint64_t address) const;
  /// The same for the call in which the thread is stopped.
  std::string_view stopped_callee(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context);

  enum class Answer : std::uint8_t { Unknown, Dead, Matters };
  /// What `stack_byte_matters` has said at this stop, from rsp up. Valid until the next question.
  std::span<const Answer> known_stack_bytes(const model::Registers& at, std::uint64_t stack_top,
                                            std::uint64_t context);

  /// False only if no pointer that the byte's function has given away can lead to it.
  bool may_be_pointed_to(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context,
                         std::uint64_t address);

 private:
  struct Shared;
  class Analysis;

  Liveness(std::shared_ptr<Shared> shared, std::uint64_t load_bias);

  std::shared_ptr<Shared> shared_;
  std::unique_ptr<Analysis> analysis_;
};

}  // namespace shmcheck::sim
