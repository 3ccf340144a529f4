// The HTML page, driven by keyboard in headless Chromium.
#include <gtest/gtest.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "shmcheck/tests/cli/expectations.hpp"

namespace shmcheck::tests {
namespace {

/// Presses each of `keys`, and leaves in the page, in place of all else, what was on it before and after
/// each.
constexpr const char* driver = R"js(
  const look = () => Object.fromEntries([
    ...['title', 'facts', 'threads', 'output', 'order'].map((id) => [id, document.getElementById(id).innerText]),
    ['line', document.querySelector('#source .current')?.innerText ?? ''],
    ['box', document.querySelector('#picture .current')?.id ?? ''],
    ['rows', String(document.querySelectorAll('tbody tr').length)],
    ['markup', String(document.querySelectorAll('img, b').length)]]);
  const views = [look()];
  for (const key of keys) {
    document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
    views.push(look());
  }
  const result = Object.assign(document.createElement('xmp'), {textContent: JSON.stringify(views)});
  document.documentElement.replaceChildren(result);
)js";

using View = std::map<std::string, std::string>;

std::vector<View> views_of(const std::string& scenario, const std::string& keys,
                           const std::string& rules = "") {
  const TempFolder folder;
  // A relative name, and a page made elsewhere: the source must be found all the same.
  folder.write("findings.c", read_file(program_source("ci/findings.c")));
  EXPECT_EQ(run_shmcheck({"cc", "findings.c", "-o", "program"}, {folder.path()}).exit_code, 0);
  run_shmcheck({"check", "--no-picture", "--trace", "trace", "--suppressions", folder.write("rules", rules),
                "program", scenario},
               {folder.path()});
  EXPECT_EQ(run_shmcheck({"render", folder / "trace", "-o", folder / "page.html"}, {"/"}).exit_code, 0);
  folder.write("page.html",
               read_file(folder / "page.html") + "<script>const keys = " + keys + ";" + driver + "</script>");

  std::vector<std::string> browser{"chromium-headless-shell",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--user-data-dir=" + folder / "profile",
                                   "--dump-dom",
                                   "file://" + folder / "page.html"};
  if (geteuid() == 0) browser.emplace_back("--no-sandbox");
  const Outcome shown = run(browser);
  const std::size_t begin = shown.out.find("<xmp>");
  if (begin == std::string::npos) throw std::runtime_error("the page did not run: " + shown.err);
  return nlohmann::json::parse(shown.out.substr(begin + 5, shown.out.rfind("</xmp>") - begin - 5));
}

TEST(Viewer, OpensALongTraceFoldedAroundTheBugAndStepsByKeyboard) {
  const auto views =
      views_of("long-race", "['ArrowUp', 'w', 'Backspace', 'b', 'Home', 'ArrowDown', 'u', 'End']");
  ASSERT_EQ(views.size(), 9);
  EXPECT_TRUE(contains(views[0].at("title"), "Step 1000"));
  EXPECT_LT(std::stoi(views[0].at("rows")), 20);
  EXPECT_TRUE(contains(views[0].at("order"), "folded steps"));
  EXPECT_TRUE(contains(views[0].at("line"), "assert(s->payload == 7);"));
  EXPECT_TRUE(contains(views[0].at("facts"), "rank 0 child 1: write s->payload = 7"));
  EXPECT_TRUE(contains(views[1].at("title"), "acquire load s->ready = 1"));
  EXPECT_TRUE(contains(views[2].at("line"), "atomic_store_explicit(&s->ready, 1"));
  EXPECT_TRUE(contains(views[2].at("box"), "step-"));
  EXPECT_NE(views[2].at("box"), views[1].at("box"));
  EXPECT_EQ(views[3].at("title"), views[1].at("title"));
  EXPECT_TRUE(contains(views[4].at("title"), "write s->payload"));
  EXPECT_TRUE(contains(views[6].at("title"), "Step 1 "));
  EXPECT_GT(std::stoi(views[7].at("rows")), 100);
  EXPECT_EQ(views[8].at("title"), views[0].at("title"));
}

TEST(Viewer, SaysWhoWaitsForWhom) {
  const auto views = views_of("lost-turn", "['End', 'Home']");
  EXPECT_TRUE(contains(views.at(2).at("threads"), "only after rank 0's step 1: fork"));
  EXPECT_TRUE(contains(views.at(1).at("threads"), "waits for ever in seq_cst load s->ready"));
  EXPECT_TRUE(contains(views.at(1).at("threads"), "rank 0 child 1: seq_cst store s->ready = 2"));
}

TEST(Viewer, KeepsTheProgramsTextAsText) {
  const View view = views_of("two-races", "[]", "data-race function count_visit").at(0);
  EXPECT_TRUE(contains(view.at("order"), "publish <b>&\""));
  EXPECT_TRUE(contains(view.at("output"), "</script><img src=x"));
  EXPECT_EQ(view.at("markup"), "0");
}

}  // namespace
}  // namespace shmcheck::tests
