#include "shmcheck/sim/arch/liveness.hpp"

#include <cstring>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "shmcheck/sim/arch/call_context.hpp"
#include "shmcheck/sim/arch/program_code.hpp"
#include "shmcheck/sim/arch/taint_walk.hpp"
#include "shmcheck/sim/base/hash.hpp"

namespace shmcheck::sim {
namespace {

using namespace arch;

/// How many levels of calls are looked into, to see what they do with pointers and whether they return.
constexpr int callee_depth = 3;
constexpr std::size_t max_remembered_stops = 1 << 14;

using Answer = Liveness::Answer;

struct Frame {
  const FunctionFlow* flow = nullptr;
  /// The address in the file of the call that is under way.
  std::uint64_t call = 0;
  /// The run-time address of `Place` 0, just above the frame's return address.
  std::uint64_t top = 0;
};

struct Stop {
  /// Innermost first, as far as they can be followed.
  std::vector<Frame> frames;
  /// The outermost frame returns to the engine, not into a function that cannot be analysed.
  bool is_complete = false;
  /// The innermost frame has yet to make its call.
  bool is_before_call = false;
  std::string_view callee;
  std::array<Answer, gpr_count> registers{};
  /// The cached answer for each stack byte, from rsp up.
  std::vector<Answer> bytes;
};

std::optional<Gpr> gpr_of(std::uint64_t model::Registers::*member) {
  using model::Registers;
  constexpr std::array members{&Registers::rbx, &Registers::rbp, &Registers::r12,
                               &Registers::r13, &Registers::r14, &Registers::r15};
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (members[index] == member) return callee_saved_registers[index];
  }
  return std::nullopt;
}

}  // namespace

/// The state that does not depend on the load address.
struct Liveness::Shared {
  Shared(AddressRange code_in_file, std::vector<AddressRange> functions, ImportAt import_at,
         const std::string& path)
      : code(code_in_file), program(path, std::move(functions), std::move(import_at)) {}

  AddressRange code;
  ProgramCode program;
  TaintWalks walks;
};

class Liveness::Analysis {
 public:
  Analysis(Shared& shared, std::uint64_t load_bias)
      : code_{shared.code.begin + load_bias, shared.code.end + load_bias},
        load_bias_(load_bias),
        program_(shared.program),
        walks_(shared.walks) {}

  Stop& stop(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context) {
    if (last_stop_ != nullptr && context == last_context_) return *last_stop_;
    if (stops_.size() == max_remembered_stops) stops_.clear();
    const auto [known, is_new] = stops_.try_emplace(context);
    if (is_new) {
      Stop& made = known->second = unwind(at, stack_top);
      if (!made.frames.empty()) made.callee = callee_name(made.frames.front().call + load_bias_);
    }
    last_context_ = context;
    last_stop_ = &known->second;
    return *last_stop_;
  }

  /// It has no context, so the frames are told by their chain of return addresses.
  Stop& stop_before_call(const model::Registers& at, std::uint64_t stack_top) {
    Stop& found = stop(at, stack_top, ~place_of_call(at, stack_top, code_).context);
    found.is_before_call = true;
    return found;
  }

  bool register_matters(Stop& stop, Gpr reg) {
    Answer& answer = stop.registers[reg];
    if (answer == Answer::Unknown) {
      std::set<Place> places;
      for (Place place = places_of(reg).begin; place < places_of(reg).end; ++place) places.insert(place);
      answer = matters_from(stop, 0, std::move(places)) ? Answer::Matters : Answer::Dead;
    }
    return answer == Answer::Matters;
  }

  bool stack_byte_matters(Stop& stop, std::uint64_t rsp, std::uint64_t address) {
    const std::uint64_t depth = address - rsp;
    if (depth >= stop.bytes.size()) stop.bytes.resize(depth + 1);
    Answer& answer = stop.bytes[depth];
    if (answer == Answer::Unknown) answer = byte_matters(stop, address) ? Answer::Matters : Answer::Dead;
    return answer == Answer::Matters;
  }

  std::string_view callee_name(std::uint64_t address) const {
    const auto instruction = program_.instruction_at(address - load_bias_);
    return instruction ? program_.callee_name(*instruction) : "";
  }

  /// Whether any of `places` matters, in frame `first` once its call has ended.
  bool matters_from(const Stop& stop, std::size_t first, std::set<Place> places) {
    for (const Frame& frame : std::span(stop.frames).subspan(first)) {
      std::set<Place> exits;
      const bool is_before = stop.is_before_call && &frame == stop.frames.data();
      for (const Place place : places) {
        const Fate& fate = is_before ? walks_.before(*frame.flow, frame.call, place)
                                     : walks_.after_call(*frame.flow, frame.call, place);
        if (fate.matters) return true;
        exits.insert(fate.exits.begin(), fate.exits.end());
      }
      places = std::move(exits);
    }
    // Once the thread's outermost function has returned, only rax, its result, is live.
    return std::ranges::any_of(
        places, [&stop](Place place) { return !stop.is_complete || register_at(place) == Rax; });
  }

  bool byte_matters(const Stop& stop, std::uint64_t address) {
    for (std::size_t index = 0; index < stop.frames.size(); ++index) {
      const auto& [flow, call, top] = stop.frames[index];
      if (address >= top) continue;
      const auto place = static_cast<Place>(address - top);
      if (place >= return_address_place) return true;
      if (!may_be_initialised(*flow, call, place)) return false;
      if (index > 0 && any_contains(flow->steps.at(call).uses, place)) return true;
      return matters_from(stop, index, {place});
    }
    return true;
  }

  bool may_be_pointed_to(const model::Registers& at, std::uint64_t stack_top, std::uint64_t address) {
    bool may_be_argument = false;
    for (const auto& [flow, call, top] : unwind(at, stack_top, address).frames) {
      if (address < top)
        return may_be_argument || any_contains(flow->escaped, static_cast<Place>(address - top));
      may_be_argument = flow->uses_stack_arguments;
    }
    return true;
  }

  std::unordered_set<std::uint64_t> pointed_to;

 private:
  /// Null in a `.cold` part, which is analysed only as part of the function that it was split from.
  const FunctionFlow* flow_around(std::uint64_t address) {
    const AddressRange function = program_.function_around(address);
    if (!function.contains(address) || is_cold_part(program_.name_at(function.begin))) return nullptr;
    return program_.flow(function, callee_depth);
  }

  /// As far as the frame that holds `last`.
  Stop unwind(const model::Registers& at, std::uint64_t stack_top, std::uint64_t last = UINT64_MAX) {
    Stop stop;
    std::uint64_t rip = at.rip;
    for (std::uint64_t rsp = at.rsp; code_.contains(rip - 1) && rsp <= last;) {
      const FunctionFlow* flow = flow_around(rip - 1 - load_bias_);
      if (flow == nullptr) return stop;
      const auto found = flow->calls.find(rip - load_bias_);
      if (found == flow->calls.end()) return stop;
      const std::optional<Call>& call = flow->steps.at(found->second).call;
      if (!call || call->stack_pointer >= 0 || rsp - call->stack_pointer > stack_top) return stop;
      rsp -= call->stack_pointer;
      stop.frames.push_back({flow, found->second, rsp});
      std::memcpy(&rip, reinterpret_cast<const void*>(rsp + return_address_place), sizeof rip);
    }
    stop.is_complete = !stop.frames.empty();
    return stop;
  }

  AddressRange code_;
  std::uint64_t load_bias_;
  ProgramCode& program_;
  TaintWalks& walks_;
  std::unordered_map<std::uint64_t, Stop> stops_;
  std::uint64_t last_context_ = 0;
  Stop* last_stop_ = nullptr;
};

Liveness::Liveness(AddressRange code, std::vector<AddressRange> functions, ImportAt import_at,
                   const std::string& program_path)
    : Liveness(std::make_shared<Shared>(code, std::move(functions), std::move(import_at), program_path), 0) {}

Liveness::Liveness(std::shared_ptr<Shared> shared, std::uint64_t load_bias)
    : shared_(std::move(shared)), analysis_(std::make_unique<Analysis>(*shared_, load_bias)) {}

Liveness Liveness::loaded_at(std::uint64_t load_bias) const { return {shared_, load_bias}; }

Liveness::Liveness(Liveness&&) noexcept = default;
Liveness& Liveness::operator=(Liveness&&) noexcept = default;
Liveness::~Liveness() = default;

bool Liveness::register_matters(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context,
                                std::uint64_t model::Registers::*reg) {
  const auto gpr = gpr_of(reg);
  return !gpr || analysis_->register_matters(analysis_->stop(at, stack_top, context), *gpr);
}

bool Liveness::stack_byte_matters(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context,
                                  std::uint64_t address) {
  return !AddressRange{at.rsp, stack_top}.contains(address) ||
         analysis_->stack_byte_matters(analysis_->stop(at, stack_top, context), at.rsp, address);
}

bool Liveness::result_matters(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context) {
  return analysis_->register_matters(analysis_->stop(at, stack_top, context), Rax);
}

bool Liveness::matters_before_call(const model::Registers& at, std::uint64_t stack_top, Gpr reg) {
  return analysis_->register_matters(analysis_->stop_before_call(at, stack_top), reg);
}

bool Liveness::matters_before_call(const model::Registers& at, std::uint64_t stack_top,
                                   std::uint64_t address) {
  return analysis_->stack_byte_matters(analysis_->stop_before_call(at, stack_top), at.rsp, address);
}

std::string_view Liveness::callee_name(std::uint64_t address) const {
  return analysis_->callee_name(address);
}

std::string_view Liveness::stopped_callee(const model::Registers& at, std::uint64_t stack_top,
                                          std::uint64_t context) {
  return analysis_->stop(at, stack_top, context).callee;
}

std::span<const Answer> Liveness::known_stack_bytes(const model::Registers& at, std::uint64_t stack_top,
                                                    std::uint64_t context) {
  return analysis_->stop(at, stack_top, context).bytes;
}

bool Liveness::may_be_pointed_to(const model::Registers& at, std::uint64_t stack_top, std::uint64_t context,
                                 std::uint64_t address) {
  const std::uint64_t key = combine(context, address);
  if (analysis_->pointed_to.contains(key)) return true;
  if (!analysis_->may_be_pointed_to(at, stack_top, address)) return false;
  if (analysis_->pointed_to.size() < max_remembered_stops) analysis_->pointed_to.insert(key);
  return true;
}

}  // namespace shmcheck::sim
