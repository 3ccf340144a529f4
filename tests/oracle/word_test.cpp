// Holds the simulator against the oracle on accesses of different sizes, suppressed races and the x86 model.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "shmcheck/model/records/spelling.hpp"
#include "shmcheck/tests/oracle/draw.hpp"
#include "shmcheck/tests/oracle/property.hpp"
#include "shmcheck/tests/oracle/simulation.hpp"
#include "shmcheck/tests/oracle/word_reference.hpp"
#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::oracle {
namespace {

using enum Operation;

constexpr std::size_t most_word_graphs = 3000;

class WordBuilder {
 public:
  Program build() {
    Program program;
    program.threads.resize(one_of({2, 2, 2, 3}));
    for (Code& code : program.threads) {
      for (int count = program.threads.size() == 2 ? one_of({2, 2, 3, 3, 4}) : one_of({1, 2, 2, 3});
           count > 0; --count)
        code.push_back(draw());
    }
    if (!has_racing_ && one_in(3)) {
      program.threads.front().insert(program.threads.front().begin(),
                                     {.operation = PlainWrite, .operand = 1});
      program.threads.back().push_back({.operation = If, .operand = 1, .expected = 1});
      program.threads.back().push_back({.operation = PlainRead});
    }
    return program;
  }

 private:
  Mode mode(std::initializer_list<Mode> weaker) const {
    return below(8) < seq_cst_eighths_ ? Mode::SeqCst : one_of(weaker);
  }

  Instruction draw() {
    Instruction made{one_of({Load, Load, Load, Load, Store, Store, Store, Store, Exchange, CompareExchange,
                             Fence, Fence, AwaitOther}),
                     has_many_sizes_
                         ? one_of({FirstByte, SecondByte, LowHalf, HighHalf, WholeWord, WholeWord, OtherWord})
                         : one_of({LowHalf, HighHalf, WholeWord, OtherWord})};
    made.operand = 1 + writes_++ % 9;
    const bool is_plain = has_racing_ && one_in(2);
    switch (made.operation) {
      case Store: made.mode = is_plain ? Mode::Plain : mode({Mode::Relaxed, Mode::Release}); break;
      case Fence: made.mode = one_of({Mode::SeqCst, Mode::SeqCst, Mode::Acquire, Mode::Release}); break;
      case Exchange:
      case CompareExchange:
        made.mode = mode({Mode::Relaxed, Mode::Acquire, Mode::Release, Mode::AcquireRelease});
        made.failure_mode = made.mode == Mode::SeqCst ? made.mode : one_of({Mode::Relaxed, Mode::Acquire});
        break;
      default:
        made.mode = is_plain && (made.operation == Load || has_plain_wait_)
                        ? Mode::Plain
                        : mode({Mode::Relaxed, Mode::Acquire});
    }
    return made;
  }

  bool has_racing_ = one_in(3);
  /// Slow, until the race is known.
  bool has_plain_wait_ = one_in(20);
  bool has_many_sizes_ = one_in(3);
  int seq_cst_eighths_ = one_of({0, 0, 2, 5, 8});
  int writes_ = 0;
};

bool has_racing_access(const Program& program) {
  return std::ranges::any_of(program.threads, [](const Code& code) {
    return std::ranges::count(code, Mode::Plain, &Instruction::mode) != 0;
  });
}

void demand_only(const Runs& runs, const Outcomes& allowed) {
  for (const Bug& bug : runs.bugs) {
    const model::BugKind kind = bug.finding.kind;
    if (!(kind == model::BugKind::Hang && allowed.has_hang) &&
        !(kind == model::BugKind::DataRace && allowed.has_race))
      throw std::runtime_error("reports: " + bug.finding.message);
  }
  for (const std::string& ending : runs.endings) {
    if (!allowed.endings.contains(ending)) throw std::runtime_error("finds an impossible ending: " + ending);
  }
}

void demand_all(const Runs& runs, const Outcomes& required) {
  if (!runs.is_exact()) return;
  if (required.has_race) throw std::runtime_error("misses a race");
  if (required.has_hang && runs.bugs.empty()) throw std::runtime_error("misses a hang");
  for (const std::string& ending : required.endings) {
    if (!runs.endings.contains(ending)) throw std::runtime_error("misses an ending: " + ending);
  }
}

class WordOracle : public testing::Test {
 protected:
  Runs compare(const Program& program, model::MemoryModel memory_model, const Outcomes& required,
               const Outcomes& allowed, std::uint32_t seed) {
    model::Job job{.commands = {{path, program.arguments()}}, .memory_model = memory_model, .seed = seed};
    if (has_racing_access(program) && memory_model != model::MemoryModel::X86)
      job.suppressions = {{model::BugKind::DataRace, model::MatchBy::File, "*"}};
    const Simulation simulation(job, interpreter);
    try {
      Runs runs = simulation.search(model::none, 100 * most_word_graphs);
      demand_only(runs, allowed);
      demand_all(runs, required);
      if (!runs.bugs.empty()) simulation.replay(runs.bugs.front());
      if (seed % 4 == 0) demand_only(simulation.sample(model::Search::Random, 8), allowed);
      return runs;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("under " + model::spelling(memory_model) + ", the simulator " + error.what());
    }
  }

  /// Returns the search under RC11.
  Runs compare(const Program& program, const WordReference& reference, std::uint32_t seed) {
    const auto under = [&](Model model, model::MemoryModel memory_model) {
      return compare(program, memory_model, reference.required[model], reference.allowed[model], seed);
    };
    under(Sc, model::MemoryModel::Sc);
    under(Tso,
          has_racing_access(program) && seed % 3 != 0 ? model::MemoryModel::X86 : model::MemoryModel::Tso);
    return under(Rc11, model::MemoryModel::Rc11);
  }

  tests::TempFolder folder;
  std::string path = tests::build_for_simulator("oracle/word_interpreter.c", folder, {"-O0"});
  sim::Programs interpreter = sim::read_programs({.commands = {{path}}});
};

TEST_F(WordOracle, BothGiveTheKnownResults) {
  struct Known {
    const char* name;
    const char* program;
    const char* ending;
    /// Whether ARMv8, x86 and sequential consistency have that ending.
    std::array<bool, all_models.size()> is_possible;
  };
  for (const Known& known : std::initializer_list<Known>{
           {"a whole load is not torn", "threads w40010 r40000", "0 1110 m1110 ", {false, false, false}},
           {"loads of halves pass each other",
            "threads w40010 r20000r30000",
            "0 1110 m1110 ",
            {true, false, false}},
           {"unless the first acquires",
            "threads w40010 r22000r30000",
            "0 1110 m1110 ",
            {false, false, false}},
           {"SB on halves",
            "threads w23010r32000 w33020r22000r40000",
            "00 100112 m1120 ",
            {true, true, false}},
           {"a whole load takes a half from the store buffer",
            "threads w20010r40000 w30020r40000",
            "0110 1002 m1120 ",
            {true, true, false}},
           {"but not after a fence",
            "threads w20010f05000r40000 w30020f05000r40000",
            "0110 1002 m1120 ",
            {false, false, false}},
           {"SB on racing words", "threads w46010r56000 w56020r46000", "00 1000 m1112 ", {true, true, false}},
       }) {
    SCOPED_TRACE(known.name);
    const Program program = parse(known.program);
    const WordReference reference = word_reference(program, most_word_graphs).value();
    for (const Model model : all_models)
      EXPECT_EQ(reference.required[model].endings.contains(known.ending), known.is_possible[model])
          << model_names[model];
    EXPECT_EQ(compare(program, reference, 1).endings.contains(known.ending), known.is_possible[Rc11]);
  }
}

// Each needs a rule that a few hundred generated programs may not reach.
TEST_F(WordOracle, AgreesWithTheSimulatorOnRareShapes) {
  for (const char* line : {
           // A load takes a half from the store buffer, and passes an update of that half.
           "threads x40010 x20030w26040r40050",
           // Or passes a load that took that half too.
           "threads x00010 r00020w46030r00040 w16050r10060r20070",
           // So does a compare-exchange that fails.
           "threads x40010 x20030w26040c40050",
           // Bytes that the thread's own store left alone come from memory.
           "threads w00010r30020r05030r10040 r05050w45060",
           // A sampled compare-exchange of a part reads no stale value on which it succeeds.
           "threads x25510r55020r55030w45040 f25050c35560",
           // A store overtakes a load of the other half.
           "threads r40010 r25030w20040 r26050w36060",
       }) {
    const Program program = parse(line);
    EXPECT_NO_THROW(compare(program, word_reference(program, most_word_graphs).value(), 0)) << line;
  }
}

TEST_F(WordOracle, NoticesEachKindOfDisagreement) {
  const Program program = parse("threads w40010 r20000");
  const Outcomes right = word_reference(program, most_word_graphs).value().allowed[Sc];
  const auto compare_with = [&](const Outcomes& required, const Outcomes& allowed) {
    compare(program, model::MemoryModel::Sc, required, allowed, 0);
  };
  EXPECT_NO_THROW(compare_with(right, right));
  EXPECT_THROW(compare_with({}, {}), std::runtime_error);
  EXPECT_THROW(compare_with({.endings = {"another"}}, right), std::runtime_error);
  EXPECT_THROW(compare_with({.has_hang = true}, right), std::runtime_error);
  EXPECT_THROW(compare_with({.has_race = true}, right), std::runtime_error);
}

TEST_F(WordOracle, AgreesWithTheSimulatorOnGeneratedPrograms) {
  check_generated(program_count(600), [&] {
    const Program program = *rc::gen::exec([] { return WordBuilder().build(); }).as("program");
    const std::uint32_t seed = draw_seed();
    const std::optional<WordReference> reference = word_reference(program, most_word_graphs);
    if (!reference) return States{{too_large, true}};
    const Runs runs = compare(program, *reference, seed);
    const auto& required = reference->required;
    return States{{"refined sites", runs.is_refined},
                  {"a proof under rc11 with refined sites", runs.is_refined && runs.is_exact()},
                  {"a cut under rc11", !runs.cuts.reasons().empty()},
                  {"suppressed races", runs.is_refined && has_racing_access(program)},
                  {"a race", required[Rc11].has_race},
                  {"a hang", required[Rc11].has_hang},
                  {"rc11 allows more than tso", required[Rc11].endings != required[Tso].endings},
                  {"tso allows more than sc", required[Tso].endings != required[Sc].endings}};
  });
}

}  // namespace
}  // namespace shmcheck::oracle
