// The calls of shmcheck.h that specify objects and mark operations. Threads share this state, but only the
// judge reads it, so the order in which they are run does not matter.
#include "shmcheck/sim/models/annotations/objects.hpp"

#include <fmt/format.h>

#include "shmcheck/model/linearizability/built_in.hpp"
#include "shmcheck/sim/api/history.hpp"
#include "shmcheck/sim/api/judging.hpp"
#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/monitor.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/models/annotations/shmcheck.h"

namespace shmcheck::sim {
namespace {

using model::linear::Number;

static_assert(SHMCHECK_ANY == model::linear::any_result && SHMCHECK_NONE == model::linear::no_value &&
              SHMCHECK_BLOCKS == model::linear::would_block);

struct Caller {
  Cell progress;
  std::uint32_t calls = 0;
  /// For each open operation, innermost last, the list that ends with it; null if it began in a dry run.
  std::pmr::vector<std::pmr::vector<MarkedOperation>*> open{arena()};
};

struct Marked {
  SpecifiedObjects objects{arena()};
  std::pmr::map<ThreadId, Caller> callers{arena()};
};

ExecutionLocal<Marked> marked;

[[noreturn]] void end_with_wrong_mark(std::string_view message) {
  end_with_finding(model::BugKind::BadUsage, message);
}

SpecifiedObject& object_named(std::string_view name) {
  SpecifiedObjects& objects = marked.get().objects;
  const auto found = objects.find(name);
  return found != objects.end() ? found->second : objects[keep_text(name)];
}

void specify(const char* name, const SpecifiedObject& wanted, std::string_view call) {
  SpecifiedObject& object = object_named(read_string(name, call));
  if (!object.is_specified()) {
    std::tie(object.kind, object.parameter, object.apply, object.process, object.initial) =
        std::tie(wanted.kind, wanted.parameter, wanted.apply, wanted.process, wanted.initial);
  } else if (object.kind != wanted.kind || object.parameter != wanted.parameter ||
             object.initial.size() != wanted.initial.size()) {
    end_with_wrong_mark(text("{} gives \"{}\" a second specification", call, name));
  }
}

void specify_built_in(const char* name, const char* kind, Number parameter) {
  const std::string_view wanted = read_string(kind, "shmcheck_specify");
  if (model::linear::operations_of(wanted).empty())
    end_with_wrong_mark(
        text("shmcheck_specify knows queue, stack, set, map, register and lock, but no \"{}\"", wanted));
  if (parameter < 0 && wanted != "register") end_with_wrong_mark("shmcheck_specify has a negative capacity");
  specify(name, {.kind = keep_text(wanted), .parameter = parameter}, "shmcheck_specify");
}

void specify_by_function(const char* name, const void* apply, const char* initial, std::size_t size) {
  constexpr std::size_t most_bytes = 4096;
  if (apply == nullptr) end_with_wrong_mark("shmcheck_specify_by has no function");
  if (size > most_bytes) unsupported(text("a specification whose state has more than {} bytes", most_bytes));
  check_read(initial, size, "shmcheck_specify_by");
  specify(name, {.apply = apply, .process = this_process(), .initial = keep_text({initial, size})},
          "shmcheck_specify_by");
}

void mark_call(const char* object_name, const char* name, MarkedOperation operation) {
  begin_call("shmcheck_call", Visibility::Observes);
  keep_all_orders();
  const std::string_view object = keep_text(read_string(object_name, "shmcheck_call"));
  operation.name = keep_text(read_string(name, "shmcheck_call"));
  if (operation.name.size() >= sizeof shmcheck_operation::name)
    end_with_wrong_mark(
        text("the name of an operation has more than {} bytes", sizeof shmcheck_operation::name - 1));
  if (recording()) describe("{}.{}", object, call_text(operation));
  operation.step = current_step();

  // Otherwise a loop that polls would be a wait, and the operations of its failed turns would go unjudged.
  Caller& caller = marked.get().callers[this_thread()];
  require_whole_graph("an operation that is marked for linearizability");
  const std::uint32_t events = this_moment().events;
  mark_progress(caller.progress, ++caller.calls);
  operation.begin = this_moment().events;
  if (operation.begin == events) return caller.open.push_back(nullptr);

  std::pmr::vector<MarkedOperation>& own = object_named(object).operations[this_thread()];
  if (!own.empty() && !own.back().result)
    end_with_wrong_mark(
        text("shmcheck_call on \"{}\" comes before the shmcheck_return of {}", object, own.back().name));
  own.push_back(operation);
  caller.open.push_back(&own);
}

std::pmr::vector<MarkedOperation>* close_operation(std::string_view call) {
  finish_pending_access();
  auto& open = marked.get().callers[this_thread()].open;
  if (open.empty()) end_with_wrong_mark(text("{} has no shmcheck_call before it", call));
  std::pmr::vector<MarkedOperation>* const own = open.back();
  open.pop_back();
  return own;
}

// Both act before they open their call, in which the process can be killed: the operation is over by then.
void mark_return(Number result) {
  if (result == model::linear::would_block)
    end_with_wrong_mark("SHMCHECK_BLOCKS is no result for shmcheck_return");
  if (std::pmr::vector<MarkedOperation>* own = close_operation("shmcheck_return")) {
    own->back().result = result;
    own->back().end = this_moment().events;
  }
  begin_call("shmcheck_return", Visibility::Observes);
  if (recording()) describe("({})", result_text(result));
}

void cancel_operation() {
  if (std::pmr::vector<MarkedOperation>* own = close_operation("shmcheck_cancel")) own->pop_back();
  begin_call("shmcheck_cancel", Visibility::Observes);
}

}  // namespace

const SpecifiedObjects* specified_objects() { return marked.is_made() ? &marked.get().objects : nullptr; }

std::string result_text(Number result) {
  return result == model::linear::no_value     ? "none"
         : result == model::linear::any_result ? "any"
                                               : std::to_string(result);
}

std::string call_text(const MarkedOperation& operation) {
  constexpr std::array without_argument{"pop", "peek", "size", "read", "lock", "try_lock", "unlock"};
  if (operation.arity == 2)
    return fmt::format("{}({}, {})", operation.name, operation.first, operation.second);
  const bool has_argument = operation.first != 0 || std::ranges::count(without_argument, operation.name) == 0;
  return fmt::format("{}({})", operation.name, has_argument ? std::to_string(operation.first) : "");
}

std::string operation_text(const MarkedOperation& operation) {
  const Number result = operation.result.value_or(model::linear::any_result);
  return call_text(operation) + (result == model::linear::any_result ? "" : " = " + result_text(result));
}

void add_operation_imports(Imports& imports) {
  imports.model("shmcheck_specify", specify_built_in);
  imports.model("shmcheck_specify_by", specify_by_function);
  imports.model("shmcheck_call", [](const char* object, const char* name, Number first) {
    mark_call(object, name, {{.first = first}, 1});
  });
  imports.model("shmcheck_call2", [](const char* object, const char* name, Number first, Number second) {
    mark_call(object, name, {{.first = first, .second = second}, 2});
  });
  imports.model("shmcheck_return", mark_return);
  imports.model("shmcheck_cancel", cancel_operation);
}

}  // namespace shmcheck::sim
