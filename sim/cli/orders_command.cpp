// `shmcheck orders`: checks one build under many memory orders, and says which it needs and why.
#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "shmcheck/model/records/coverage.hpp"
#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/model/records/verdict.hpp"
#include "shmcheck/sim/check/order_search.hpp"
#include "shmcheck/sim/cli/check_setup.hpp"
#include "shmcheck/sim/cli/commands.hpp"
#include "shmcheck/sim/cli/files.hpp"
#include "shmcheck/sim/cli/programs.hpp"
#include "shmcheck/sim/cli/results.hpp"
#include "shmcheck/traces/coverage_file.hpp"
#include "shmcheck/traces/files.hpp"
#include "shmcheck/traces/order_patch.hpp"
#include "shmcheck/traces/picture.hpp"
#include "shmcheck/traces/summary_text.hpp"
#include "shmcheck/traces/text.hpp"
#include "shmcheck/traces/trace_file.hpp"
#include "shmcheck/traces/wording.hpp"

namespace shmcheck::cli {
namespace {

using model::OrderChanges;
using model::OrderSite;
using model::Verdict;

/// Checks the job under changed orders, once for each set of changes.
class OrderTrials {
 public:
  explicit OrderTrials(const OrdersRequest& request) : job_(prepare_job(request)), options_(request.options) {
    options_.needs_proof = request.required == Verdict::Verified;
    sim::set_worker_limits(limits_of(request));
  }

  /// Only the failure as written is worth shrinking at once, since it is always shown.
  const model::Report& outcome_of(const OrderChanges& changes) {
    const auto known = reports_.find(changes);
    return known != reports_.end() ? known->second
                                   : reports_.emplace(changes, check(changes, changes.empty())).first->second;
  }

  /// With the trace of its failure, if it has one.
  model::Report explained(const OrderChanges& changes) {
    return changes.empty() || outcome_of(changes).findings.empty() ? outcome_of(changes)
                                                                   : check(changes, true);
  }

  const model::Job& job() const { return job_; }
  /// Those that any trial has reached.
  const sim::OrderSites& sites() const { return sites_; }

 private:
  model::Report check(const OrderChanges& changes, bool explains) {
    job_.changed_orders = changes;
    options_.explains = explains;
    model::Report report = sim::check(job_, options_, symbols_);
    sites_.insert(report.order_sites.begin(), report.order_sites.end());
    if (report.coverage) add_coverage(*report.coverage, lines_);
    return report;
  }

  model::Job job_;
  sim::CheckOptions options_;
  traces::DwarfSymbols symbols_;
  model::Coverage lines_ = lines_to_cover(job_, symbols_);
  std::map<OrderChanges, model::Report> reports_;
  sim::OrderSites sites_;
};

std::string trace_of_trial(const OrdersRequest& request, std::size_t number) {
  const std::string suffix = fmt::format(".order-{}", number);
  const std::string& chosen = request.results.trace;
  if (chosen.empty()) return default_path(request.programs.front(), suffix + ".json");
  return is_device(chosen) ? chosen : with_suffix(chosen, suffix);
}

std::string site_text(const OrderSite& site) {
  return fmt::format("{}: {}", traces::printable(traces::location_of(site.line)), site.operation);
}

class OrderAdvice {
 public:
  explicit OrderAdvice(const OrdersRequest& request) : request_(request), trials_(request) {}

  int give() {
    const model::Report& written = trials_.outcome_of({});
    if (written.verdict == Verdict::Bug) return repair();
    if (written.verdict == Verdict::Unsupported || !written.unfinished.empty()) return conclude({}, {});
    return weaken();
  }

 private:
  int repair() {
    fmt::print("as written: {}\n", traces::finding_line(trials_.outcome_of({}).findings.at(0)));
    std::fflush(stdout);
    const auto changes = sim::strengthen(trials_.sites(), [&](const OrderChanges& tried) {
      return trials_.outcome_of(tried).findings.empty();
    });
    if (!changes) {
      const OrderChanges strongest = sim::strongest_orders(trials_.sites());
      const bool is_bug = trials_.outcome_of(strongest).verdict == Verdict::Bug;
      fmt::print("{}\n\n", is_bug
                               ? "no memory order repairs it: not even seq_cst on every atomic operation does"
                               : "with seq_cst on every atomic operation, the check cannot go on");
      return conclude(strongest, {});
    }
    fmt::print("to repair it, change {}:\n", traces::counted(changes->size(), "order"));
    for (const auto& [site, orders] : *changes) show_site(site, *changes, site.written);
    return conclude(*changes, *changes);
  }

  int weaken() {
    const model::Report& written = trials_.outcome_of({});
    const bool is_portable = trials_.job().memory_model == model::MemoryModel::Rc11;
    const std::string doubt =
        is_portable ? doubt_about(written) : "only rc11 shows what an order is needed for";
    if (!doubt.empty()) {
      fmt::print("the check passes, but no weakening is advised: {}\n", doubt);
      return conclude({}, {});
    }
    sim::OrderSites open;
    std::string kept;
    for (const OrderSite& site : written.order_sites) {
      if (site.written == model::Orders()) continue;
      const char* reason = why_fixed(site, written);
      if (reason == nullptr) open.insert(site);
      if (reason != nullptr)
        kept += fmt::format("  {} stays {}\n    {}\n", site_text(site),
                            traces::orders_text(site, site.written), reason);
    }
    const OrderChanges changes = sim::weaken(
        open, [&](const OrderChanges& tried) { return doubt_about(trials_.outcome_of(tried)).empty(); });
    fmt::print("the check passes, and {} can be weakened{}\n", traces::counted(changes.size(), "order"),
               changes.size() > 1 ? " together" : "");
    for (const OrderSite& site : open) show_site(site, changes, {});
    fmt::print("{}", kept);
    if (!changes.empty())
      fmt::print("this holds for this test alone: more threads or other calls may need more\n");
    return conclude(changes, changes);
  }

  /// Null if the test can show what the site needs.
  static const char* why_fixed(const OrderSite& site, const model::Report& written) {
    const model::Coverage& coverage = written.coverage.value();
    const auto line = coverage.find(site.line);
    if (line == coverage.end() || !line->second.met)
      return "the line never met another thread, so this test cannot tell";
    return traces::is_part_of_full_barrier(site, written.order_sites) ? "it is part of a full barrier"
                                                                      : nullptr;
  }

  /// Why a check is no ground for a weakening; empty if it is.
  std::string doubt_about(const model::Report& report) const {
    if (!report.findings.empty()) return traces::finding_line(report.findings.front());
    if (report.verdict == Verdict::NoBugFound) return "the search did not end, so it is only a sample";
    if (report.verdict == Verdict::Bounded && request_.required != Verdict::Bounded)
      return "the verdict is only bounded, which `--require bounded` would accept";
    return report.has_load_buffering_race
               ? "there is a load-buffering race, which ARM and POWER could exploit"
               : "";
  }

  /// Shows the site's orders under `changes`, and what goes wrong with each that is just weaker, down to
  /// `least`.
  void show_site(const OrderSite& site, const OrderChanges& changes, model::Orders least) {
    const auto change = changes.find(site);
    const model::Orders orders = change == changes.end() ? site.written : change->second;
    const std::string from =
        orders == site.written ? "stays" : traces::orders_text(site, site.written) + " ->";
    fmt::print("  {} {} {}\n", site_text(site), from, traces::orders_text(site, orders));
    for (const model::Orders weaker : sim::next_weaker(site, orders)) {
      if (!sim::is_at_most(least, weaker)) continue;
      model::Report report = trials_.explained(sim::with_change(changes, site, weaker));
      const std::string doubt = doubt_about(report);
      // A budget of time can end one check and not the next.
      fmt::print("    with {}: {}\n", traces::orders_text(site, weaker),
                 doubt.empty() ? "the check passes only at times" : doubt);
      if (save_trace(report)) fmt::print("      {}\n", traces::replay_command(report.findings.front().trace));
    }
    std::fflush(stdout);
  }

  /// False if there is none, or it cannot be written, which must not cost the user the advice.
  bool save_trace(model::Report& report) {
    if (!report.trace) return false;
    try {
      if (request_.results.trace.empty()) output_folder("");
      const std::string path = trace_of_trial(request_, ++traces_);
      traces::write_trace(*report.trace, path);
      report.findings.front().trace = path;
      if (!request_.draws || is_device(path)) return true;
      traces::render(*report.trace, picture_path(path));
      report.findings.front().picture = picture_path(path);
    } catch (const std::runtime_error& error) {
      complain(error.what());
    }
    return !report.findings.front().trace.empty();
  }

  void give_patch(const OrderChanges& changes) const {
    const traces::OrderPatch patch = traces::patch_for(changes, trials_.sites());
    if (!request_.patch_path.empty()) traces::write_file(request_.patch_path, patch.diff);
    if (!patch.diff.empty()) fmt::print("\n{}", patch.diff);
    for (const OrderSite& site : patch.left_out)
      fmt::print("not in the patch, as its order is not written at the call: {}\n", site_text(site));
    if (!changes.empty()) fmt::print("\n");
  }

  /// Ends with the verdict under `checked`.
  int conclude(const OrderChanges& checked, const OrderChanges& advised) {
    give_patch(advised);
    model::Report report = trials_.explained(checked);
    save_trace(report);
    if (request_.required) require_verdict(report, *request_.required);
    const std::string text = traces::report_text(report);
    fmt::print("{}{}", text, traces::coverage_line(report.coverage.value()));
    ResultPaths paths = request_.results;
    if (!paths.report.empty()) traces::write_report(report, std::exchange(paths.report, ""), advised);
    traces::Explanations explanations;
    if (report.trace) explanations[traces::finding_line(report.findings.front())] = text;
    return deliver(report, name_of(trials_.job()), explanations, paths);
  }

  const OrdersRequest& request_;
  OrderTrials trials_;
  std::size_t traces_ = 0;
};

/// No earlier result may pass for this command's, however this one ends.
void discard_earlier_advice(const OrdersRequest& request) {
  std::vector<std::string> in_use = request.suppression_paths;
  for (const Program& program : request.programs) in_use.push_back(program.command.program);
  prepare_outputs(request.results, in_use);
  for (std::size_t number = 1; std::filesystem::is_regular_file(trace_of_trial(request, number)); ++number) {
    const std::string trace = trace_of_trial(request, number);
    for (const std::string& path : in_use) require_distinct(trace, path);
    discard_content(trace);
    discard_content(picture_path(trace));
    if (std::filesystem::exists(trace)) break;
  }
  if (request.patch_path.empty()) return;
  require_writable(request.patch_path);
  in_use.insert(in_use.end(), {request.results.report, request.results.junit, request.results.coverage});
  for (const std::string& path : in_use) {
    if (!path.empty()) require_distinct(request.patch_path, path);
  }
  discard_content(request.patch_path);
}

}  // namespace

int execute(const OrdersRequest& request) {
  discard_earlier_advice(request);
  return OrderAdvice(request).give();
}

}  // namespace shmcheck::cli
