// The HTML page, as a reader uses it in a browser.
#include <gtest/gtest.h>

#include "shmcheck/tests/cli/browser.hpp"
#include "shmcheck/tests/cli/expectations.hpp"

namespace shmcheck::tests {
namespace {

class Viewer : public testing::Test {
 protected:
  void build(const std::string& source) {
    // A relative name, and a page made elsewhere: the source must be found all the same.
    folder.write("program.c", read_file(program_source(source)));
    ASSERT_EQ(run_shmcheck({"cc", "program.c", "-o", "program"}, {folder.path()}).exit_code, 0);
  }

  /// Returns the text of the check.
  std::string open(const std::string& scenario, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"check", "--no-picture", "--jobs", "1", "--trace", "trace"});
    options.insert(options.end(), {"program", scenario});
    const Outcome checked = run_shmcheck(options, {folder.path()});
    page = folder / (scenario + ".html");
    EXPECT_EQ(run_shmcheck({"render", folder / "trace", "-o", page}, {"/"}).exit_code, 0) << checked;
    browser.open(page);
    browser.await("location.pathname.endsWith('/" + scenario + ".html') && location.hash !== ''");
    return checked.out;
  }

  /// The step that the panel shows, which the table and the address must show too.
  int step() {
    const int shown = std::stoi(browser.text("#title").substr(sizeof "Step"));
    EXPECT_EQ(browser.text("tr.current td"), std::to_string(shown));
    EXPECT_EQ(browser.evaluate("location.hash"), "#" + std::to_string(shown));
    return shown;
  }

  int rows() { return browser.evaluate("document.querySelectorAll('tbody tr').length"); }

  TempFolder folder;
  Browser browser;
  std::string page;
};

TEST_F(Viewer, StepsThroughALongTraceByKeysClicksAndAddresses) {
  build("ci/findings.c");
  open("long-race");
  const int bug = step();
  EXPECT_GT(bug, 10'000);
  EXPECT_LT(rows(), 20);
  EXPECT_TRUE(contains(browser.text("#source .current"), "assert(s->payload == 7);"));
  EXPECT_TRUE(contains(browser.text("#facts"), "rank 0 child 1: write s->payload = 7"));
  EXPECT_TRUE(contains(browser.text("#order"), "relaxed store s->ready = 1\nTOO WEAK: does not release"));

  browser.press("ArrowUp");
  const int load = step();
  EXPECT_TRUE(contains(browser.text("#title"), "acquire load s->ready = 1"));
  browser.press("w");
  const int store = step();
  EXPECT_TRUE(contains(browser.text("#source .current"), "atomic_store_explicit(&s->ready, 1"));
  EXPECT_EQ(browser.evaluate("document.querySelector('#picture .current').id"),
            "step-" + std::to_string(store));
  browser.press("Backspace");
  browser.await("current !== " + std::to_string(store));
  EXPECT_EQ(step(), load);
  browser.evaluate("history.forward()");
  browser.await("current !== " + std::to_string(load));
  EXPECT_EQ(step(), store);

  browser.evaluate("location.hash = '#20'");
  browser.await("current === 20");
  EXPECT_EQ(step(), 20);
  for (const std::string bad : {"#99999", "#x"}) {
    browser.evaluate("location.hash = '" + bad + "'");
    browser.await("document.getElementById('notice').innerText.startsWith('" + bad + " names no step')");
    EXPECT_EQ(step(), 20);
  }

  // The first click unfolds the rows around its step, which moves them all.
  browser.click("tr[data-step='18']", 2);
  EXPECT_EQ(step(), 18);
  EXPECT_EQ(browser.text("#notice"), "");
  int before = rows();
  browser.click("tr.fold");
  EXPECT_GT(rows(), before + 10);
  before = rows();
  browser.click("#fold-0");
  EXPECT_EQ(step(), 0);
  EXPECT_GT(rows(), before + 10);
  browser.press("b");
  EXPECT_TRUE(contains(browser.text("#title"), "write s->payload"));
}

constexpr const char* smallest_text_in_picture = R"js(
  Math.min(...[...document.querySelectorAll('#picture text')].map(
      (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)))js";

/// As WCAG 2 defines it, over all text of the table.
constexpr const char* least_contrast_in_table = R"js({
  const parts = (colour) => colour.match(/[\d.]+/g).map(Number);
  const linear = (part) => (part /= 255) <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const ground = (node) => {
    const colour = parts(getComputedStyle(node).backgroundColor);
    return colour[3] === 0 ? ground(node.parentElement) : colour;
  };
  Math.min(...[...document.querySelectorAll('#order td, #order td div')].map((node) => {
    const {color, opacity} = getComputedStyle(node);
    const ink = parts(color).map((part, index) => part * opacity + ground(node)[index] * (1 - opacity));
    return light(ground(node)) / light(ink);
  }));
})js";

TEST_F(Viewer, IsLegibleAndScrolls) {
  build("traces/waits.c");
  open("many-waiters");
  const double size = browser.evaluate(smallest_text_in_picture);
  EXPECT_GE(size, 11);
  browser.press("+");
  EXPECT_GT(browser.evaluate(smallest_text_in_picture), 1.2 * size);

  const int opening = step();
  browser.click("#step-" + std::to_string(opening));
  browser.evaluate("document.getElementById('picture').scrollTo(0, 0)");
  browser.press("ArrowDown");
  browser.await("document.getElementById('picture').scrollTop > 0");
  browser.press("ArrowRight");
  browser.await("document.getElementById('picture').scrollLeft > 0");
  EXPECT_EQ(step(), opening);

  browser.evaluate("document.getElementById('picture').scrollTo(0, 300)");
  EXPECT_EQ(browser.evaluate(R"js({
    const pane = document.getElementById('picture').getBoundingClientRect();
    document.elementFromPoint(pane.left + 100, pane.top + 8).textContent;
  })js"),
            "rank 0");
  browser.press("f");
  EXPECT_EQ(browser.evaluate("picture.scrollWidth - picture.clientWidth"), 0);

  browser.click("tr[data-step='3']");
  EXPECT_GE(browser.evaluate(least_contrast_in_table), 4.5);
}

TEST_F(Viewer, SaysWhoWaitsForWhomAndOnlyWhileItDoes) {
  build("traces/waits.c");
  EXPECT_FALSE(contains(open("many-waiters"), "more wait"));
  EXPECT_EQ(browser.evaluate("document.querySelectorAll('#threads .hangs').length"), 5);
  EXPECT_TRUE(contains(browser.text("#threads"), "held since step"));
  browser.press("Home");
  EXPECT_FALSE(contains(browser.text("#threads"), "waits"));
  EXPECT_TRUE(contains(browser.text("#threads"), "starts only after rank 0's step"));

  open("killed-holder", {"--faults", "crash"});
  browser.press("End");
  EXPECT_TRUE(contains(browser.text("#threads"), "was killed in step"));
  browser.press("Home");
  EXPECT_FALSE(contains(browser.text("#threads"), "killed"));
}

TEST_F(Viewer, KeepsTheProgramsTextAsText) {
  build("ci/findings.c");
  open("two-races", {"--suppressions", folder.write("rules", "data-race function count_visit")});
  EXPECT_TRUE(contains(browser.text("#order"), "publish <b>&\""));
  EXPECT_TRUE(contains(browser.text("#output"), "</script><img src=x"));
  EXPECT_EQ(browser.evaluate("document.querySelectorAll('img, b').length"), 0);
}

}  // namespace
}  // namespace shmcheck::tests
