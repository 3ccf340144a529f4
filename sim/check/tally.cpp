#include "shmcheck/sim/check/tally.hpp"

#include "shmcheck/model/records/coverage.hpp"
#include "shmcheck/model/records/verdict.hpp"
#include "shmcheck/sim/base/archive.hpp"

namespace shmcheck::sim {

static void transfer(Archive& archive, model::Interruptions& interruptions) {
  archive(interruptions.process_signals, interruptions.thread_signals, interruptions.pauses_threads,
          interruptions.cancels_threads, interruptions.words, interruptions.has_all_words);
}

static void transfer(Archive& archive, model::Refinements& refinements) {
  archive(refinements.word_sizes, refinements.reused, refinements.reuses_at_once,
          refinements.descriptor_numbers, refinements.interruptions, refinements.counts_edges,
          refinements.lists_directories, refinements.keeps_errno, refinements.choices);
}

void transfer(Archive& archive, ReductionLimits& limits) {
  archive(limits.refused, limits.refused_subjects, limits.marked_subjects);
}

static void transfer(Archive& archive, Witness& witness) {
  archive(witness.script, witness.refinements, witness.long_execution);
}

static void transfer(Archive& archive, model::OutputPiece& piece) { archive(piece.descriptor, piece.text); }

static void transfer(Archive& archive, model::FileChange& change) {
  archive(change.path, change.mode, change.bytes);
}

static void transfer(Archive& archive, model::OutsideEffects& effects) {
  archive(effects.output, effects.files, effects.is_sequential);
}

static void transfer(Archive& archive, Failure& failure) {
  archive(failure.execution, failure.finding.kind, failure.finding.message, static_cast<Witness&>(failure));
}

static void transfer(Archive& archive, model::FaultSite& site) {
  archive(site.fault, site.operation, site.site.file, site.site.function, site.site.line, site.reached,
          site.fired);
}

static void transfer(Archive& archive, model::SourceLine& line) { archive(line.path, line.number); }

static void transfer(Archive& archive, model::LineCoverage& line) {
  archive(line.function, line.reached, line.met);
}

static void transfer(Archive& archive, model::OrderSite& site) {
  archive(site.line, site.operation, site.written);
}

static void transfer(Archive& archive, Tally& tally) {
  Lessons& lessons = tally.lessons;
  archive(tally.complete, tally.suppressed, tally.spurious, tally.blocked, tally.too_long, tally.abandoned_at,
          tally.has_long_loop, tally.longest, tally.has_one_way, tally.effects, lessons.needs_long_runs,
          tally.failure, tally.load_buffering, tally.assumptions, tally.cuts.noted,
          tally.cuts.condition_waits, tally.cuts.longest_loop, lessons.endless_loops, lessons.shared_stacks,
          lessons.reusable_frees, lessons.noticed_frees, lessons.premises.contended_stack_words,
          lessons.premises.looks_fully_ahead, lessons.premises.mixes_sizes, lessons.premises.refinements,
          lessons.premises.reduction_limits, tally.lacks_premises, tally.reductions, tally.trusted_stacks,
          tally.fault_sites, tally.marks, tally.coverage, tally.order_sites, tally.race_rules,
          tally.ending_rules, tally.racing_words, tally.partition);
}

void Tally::add(const Tally& other) {
  complete += other.complete;
  suppressed += other.suppressed;
  spurious += other.spurious;
  blocked += other.blocked;
  too_long += other.too_long;
  has_long_loop |= other.has_long_loop;
  abandoned_at = std::max(abandoned_at, other.abandoned_at);
  longest = std::max(longest, other.longest);
  has_one_way |= other.has_one_way;
  if (!effects) effects = other.effects;
  lessons.needs_long_runs |= other.lessons.needs_long_runs;
  if (other.failure && (!failure || other.failure->execution < failure->execution)) failure = other.failure;
  if (!load_buffering) load_buffering = other.load_buffering;
  assumptions.insert(other.assumptions.begin(), other.assumptions.end());
  cuts.add(other.cuts);
  for (const auto& [loop, seen] : other.lessons.endless_loops) {
    if (seen.calls_followed > lessons.endless_loops[loop].calls_followed) lessons.endless_loops[loop] = seen;
  }
  lessons.reusable_frees.insert(other.lessons.reusable_frees.begin(), other.lessons.reusable_frees.end());
  lessons.noticed_frees.insert(other.lessons.noticed_frees.begin(), other.lessons.noticed_frees.end());
  lessons.premises.add(other.lessons.premises);
  lacks_premises |= other.lacks_premises;
  reductions.add(other.reductions);
  lessons.shared_stacks.insert(other.lessons.shared_stacks.begin(), other.lessons.shared_stacks.end());
  trusted_stacks.insert(other.trusted_stacks.begin(), other.trusted_stacks.end());
  add_fault_sites(fault_sites, other.fault_sites);
  marks.insert(other.marks.begin(), other.marks.end());
  add_coverage(coverage, other.coverage);
  order_sites.insert(other.order_sites.begin(), other.order_sites.end());
  race_rules.insert(other.race_rules.begin(), other.race_rules.end());
  ending_rules.insert(other.ending_rules.begin(), other.ending_rules.end());
  racing_words.insert(other.racing_words.begin(), other.racing_words.end());
  partition |= other.partition;
}

std::vector<std::byte> Tally::serialise() const { return Archive::write(*this); }

Tally Tally::deserialise(std::span<const std::byte> bytes) {
  Tally tally;
  Archive::read(bytes, tally);
  return tally;
}

}  // namespace shmcheck::sim
