// A call is edited only if what it says agrees with what the program did. An order that is a variable is left
// alone, since other callers may need another; one that is a macro is replaced at this call only.
#include "shmcheck/traces/order_patch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/host/subprocess.hpp"
#include "shmcheck/traces/source/atomic_calls.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::traces {
namespace {

using model::Order;
using source::AtomicCall;

/// By where each begins: its end, and what takes its place.
using Edits = std::map<std::size_t, std::pair<std::size_t, std::string>>;

std::string nearby_path(const std::string& path) {
  const std::filesystem::path relative =
      std::filesystem::path(path).lexically_proximate(std::filesystem::current_path());
  return *relative.begin() == ".." ? path : relative.string();
}

constexpr std::string_view built_in_prefix = "__ATOMIC_";

struct OrderLiteral {
  /// Such as `std::memory_order_`.
  std::string_view prefix;
  Order order;
};

std::optional<OrderLiteral> literal_in(std::string_view argument) {
  for (const std::string_view stem :
       {built_in_prefix, std::string_view("memory_order_"), std::string_view("memory_order::")}) {
    const std::size_t at = argument.find(stem);
    if (at == std::string_view::npos || (at != 0 && !argument.substr(0, at).ends_with("::"))) continue;
    const std::string name = boost::to_lower_copy(std::string(argument.substr(at + stem.size())));
    if (const auto order = model::from_spelling<Order>(name == "consume" ? "acquire" : name))
      return OrderLiteral{argument.substr(0, at + stem.size()), *order};
  }
  return std::nullopt;
}

bool is_macro(std::string_view argument) {
  return argument.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
}

/// What C++ gives a compare-exchange that names one order.
Order implied_on_failure(Order order) {
  return order == Order::AcquireRelease ? Order::Acquire : order == Order::Release ? Order::Relaxed : order;
}

class CallEditor {
 public:
  CallEditor(std::string_view text, const AtomicCall& call) : text_(text), call_(call) {}

  /// `is_only_site`: the line has no other site of this operation, that a macro could stand for.
  [[nodiscard]] bool says(model::Orders written, bool is_only_site) const {
    const auto is_given = [&](source::Extent argument, Order order) {
      const auto literal = literal_in(argument.in(text_));
      return literal ? literal->order == order : is_only_site && is_macro(argument.in(text_));
    };
    if (call_.orders.empty()) return written.order == Order::SeqCst;
    return is_given(call_.orders[0], written.order) &&
           (call_.orders.size() == 1 || is_given(call_.orders[1], written.on_failure));
  }

  void change(model::Orders from, model::Orders to, Edits& edits) const {
    std::vector<Order> wanted{to.order};
    const bool may_imply = call_.form == AtomicCall::Form::Member && call_.orders.size() < 2;
    if (call_.operation == "compare_exchange" &&
        (!may_imply || to.on_failure != implied_on_failure(to.order)))
      wanted.push_back(to.on_failure);
    std::string added;
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      if (index >= call_.orders.size()) {
        added +=
            (text_[call_.end_of_arguments - 1] == '(' && added.empty() ? "" : ", ") + spelt(wanted[index]);
      } else if (wanted[index] != (index == 0 ? from.order : from.on_failure)) {
        edits[call_.orders[index].begin] = {call_.orders[index].end, spelt(wanted[index])};
      }
    }
    if (!added.empty()) edits[call_.end_of_arguments] = {call_.end_of_arguments, added};
    if (call_.form == AtomicCall::Form::Implicit) edits[call_.name.end] = {call_.name.end, "_explicit"};
  }

 private:
  /// In the style of the call.
  [[nodiscard]] std::string spelt(Order order) const {
    const bool is_cxx =
        call_.form == AtomicCall::Form::Member || text_.substr(0, call_.name.begin).ends_with("::");
    std::string_view prefix = call_.form == AtomicCall::Form::BuiltIn ? built_in_prefix
                              : is_cxx                                ? "std::memory_order_"
                                                                      : "memory_order_";
    if (const auto literal = call_.orders.empty() ? std::nullopt : literal_in(call_.orders[0].in(text_)))
      prefix = literal->prefix;
    return std::string(prefix) +
           (prefix == built_in_prefix ? boost::to_upper_copy(spelling(order)) : spelling(order));
  }

  std::string_view text_;
  const AtomicCall& call_;
};

/// Compilers give a call of several lines the number of any of them.
std::vector<const AtomicCall*> calls_at(const std::vector<AtomicCall>& calls, std::uint32_t line,
                                        std::string_view operation) {
  std::vector<const AtomicCall*> starting;
  std::vector<const AtomicCall*> around;
  for (const AtomicCall& call : calls) {
    if (call.operation == operation && call.lines.first <= line && line <= call.lines.last)
      (call.lines.first == line ? starting : around).push_back(&call);
  }
  return starting.empty() && around.size() == 1 ? around : starting;
}

std::string diff_of(const std::string& path, std::string text, const Edits& edits) {
  for (auto edit = edits.rbegin(); edit != edits.rend(); ++edit)
    text.replace(edit->first, edit->second.first - edit->first, edit->second.second);
  const host::MemoryFile changed;
  const host::MemoryFile output;
  write_file(changed.path(), text);
  std::string name = nearby_path(path);
  if (!name.starts_with('/')) name.insert(0, "/");
  // Without a tab after it, `patch` ends a name at its first space.
  if (contains(name, " ")) name += '\t';
  if (host::run_subprocess({"diff", "-u", "--text", "--label", "a" + name, "--label", "b" + name, path, "-"},
                           {{changed, STDIN_FILENO}, {output, STDOUT_FILENO}}) > 1)
    throw std::runtime_error("`diff` cannot make a patch for " + path);
  return output.content();
}

}  // namespace

std::string location_of(const model::SourceLine& line) {
  return fmt::format("{}:{}", nearby_path(line.path), line.number);
}

std::string orders_text(const model::OrderSite& site, model::Orders orders) {
  return spelling(orders.order) +
         (site.operation == "compare_exchange" ? "/" + spelling(orders.on_failure) : "");
}

bool is_part_of_full_barrier(const model::OrderSite& site, const std::set<model::OrderSite>& sites) {
  const auto has_site = [&](bool is_fence) {
    return std::ranges::any_of(sites, [&](const model::OrderSite& other) {
      return other.line == site.line && (other.operation == "fence") == is_fence;
    });
  };
  return has_site(true) && has_site(false) &&
         calls_at(source::find_atomic_calls(source::text_or_nothing(site.line.path)), site.line.number,
                  "fence")
             .empty();
}

OrderPatch patch_for(const model::OrderChanges& changes, const std::set<model::OrderSite>& sites) {
  OrderPatch patch;
  for (auto change = changes.begin(); change != changes.end();) {
    const std::string& path = change->first.line.path;
    const std::string text = source::text_or_nothing(path);
    const std::vector<AtomicCall> calls = source::find_atomic_calls(text);
    Edits edits;
    for (; change != changes.end() && change->first.line.path == path; ++change) {
      const model::OrderSite& site = change->first;
      const bool is_only_site = std::ranges::none_of(sites, [&](const model::OrderSite& other) {
        return other != site && other.line == site.line && other.operation == site.operation;
      });
      bool is_edited = false;
      for (const AtomicCall* call : calls_at(calls, site.line.number, site.operation)) {
        const CallEditor editor(text, *call);
        if (!editor.says(site.written, is_only_site)) continue;
        editor.change(site.written, change->second, edits);
        is_edited = true;
      }
      if (!is_edited) patch.left_out.push_back(site);
    }
    if (!edits.empty()) patch.diff += diff_of(path, text, edits);
  }
  return patch;
}

}  // namespace shmcheck::traces
