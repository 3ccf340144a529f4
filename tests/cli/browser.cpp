#include "shmcheck/tests/cli/browser.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <map>

#include "shmcheck/traces/host/subprocess.hpp"

namespace shmcheck::tests {
namespace {

using nlohmann::json;

std::string element_of(const std::string& selector) {
  return "document.querySelector(" + json(selector).dump() + ")";
}

/// The browser reads descriptor 3 and writes 4.
[[noreturn]] void become_browser(int requests, int answers, const std::string& profile) {
  std::vector<std::string> command{"chromium-headless-shell",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--disable-component-update",
                                   "--disable-background-networking",
                                   "--disable-sync",
                                   "--disable-smooth-scrolling",
                                   "--remote-debugging-pipe",
                                   "--user-data-dir=" + profile};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  requests = fcntl(requests, F_DUPFD_CLOEXEC, 5);
  answers = fcntl(answers, F_DUPFD_CLOEXEC, 5);
  dup2(open((profile + "/log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
  dup2(requests, 3);
  dup2(answers, 4);
  execvp(command[0].c_str(), host::argument_vector(command).data());
  _exit(127);
}

}  // namespace

Browser::Browser() {
  std::array<int, 2> requests{};
  std::array<int, 2> answers{};
  if (pipe2(requests.data(), O_CLOEXEC) != 0 || pipe2(answers.data(), O_CLOEXEC) != 0)
    throw std::runtime_error("cannot make a pipe");
  process_ = fork();
  if (process_ == 0) become_browser(requests[0], answers[1], profile_.path());
  close(requests[0]);
  close(answers[1]);
  requests_ = fdopen(requests[1], "w");
  answers_ = fdopen(answers[0], "r");
  const json target = ask("Target.createTarget", {{"url", "about:blank"}, {"width", 1280}, {"height", 800}});
  session_ = ask("Target.attachToTarget", {{"targetId", target["targetId"]}, {"flatten", true}})["sessionId"];
}

// The browser ends when its input does.
Browser::~Browser() {
  std::fclose(requests_);
  waitpid(process_, nullptr, 0);
  std::fclose(answers_);
}

json Browser::ask(const std::string& method, const json& parameters) {
  json request{{"id", ++last_request_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) request["sessionId"] = session_;
  const std::string sent = request.dump();
  std::fwrite(sent.c_str(), 1, sent.size() + 1, requests_);
  std::fflush(requests_);
  for (;;) {
    std::string message;
    for (int byte = 0; (byte = std::fgetc(answers_)) > 0;) message += static_cast<char>(byte);
    if (message.empty()) throw std::runtime_error("the browser has ended: " + read_file(profile_ / "log"));
    const json answer = json::parse(message);
    if (answer.value("id", 0) != last_request_) continue;
    if (answer.contains("error") || answer["result"].contains("exceptionDetails"))
      throw std::runtime_error(sent + " failed: " + message);
    return answer["result"];
  }
}

void Browser::open(const std::string& address) {
  ask("Page.navigate", {{"url", "file://" + address}});
  await("document.readyState === 'complete' && location.protocol === 'file:'");
}

json Browser::evaluate(const std::string& expression) {
  const json answer =
      ask("Runtime.evaluate", {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  return answer["result"].value("value", json());
}

void Browser::await(const std::string& condition) {
  constexpr int most_looks = 2000;
  for (int look = 0; evaluate(condition) != true; ++look) {
    if (look == most_looks) throw std::runtime_error("the page never came to " + condition);
    usleep(10'000);
  }
}

std::string Browser::text(const std::string& selector) {
  return evaluate(element_of(selector) + ".innerText");
}

void Browser::press(const std::string& key) {
  // The browser's own scrolling goes by these codes.
  static const std::map<std::string, int> codes{{"ArrowUp", 38}, {"ArrowRight", 39}, {"ArrowDown", 40}};
  for (const char* type : {"rawKeyDown", "keyUp"}) {
    ask("Input.dispatchKeyEvent",
        {{"type", type}, {"key", key}, {"windowsVirtualKeyCode", codes.contains(key) ? codes.at(key) : 0}});
  }
}

void Browser::click(const std::string& selector, int times) {
  evaluate(element_of(selector) + ".scrollIntoView({block: 'center', inline: 'center'})");
  const json box = evaluate(element_of(selector) + ".getBoundingClientRect().toJSON()");
  const double x = box["x"].get<double>() + box["width"].get<double>() / 2;
  const double y = box["y"].get<double>() + box["height"].get<double>() / 2;
  for (int count = 1; count <= times; ++count) {
    for (const char* type : {"mousePressed", "mouseReleased"})
      ask("Input.dispatchMouseEvent",
          {{"type", type}, {"x", x}, {"y", y}, {"button", "left"}, {"clickCount", count}});
  }
}

}  // namespace shmcheck::tests
