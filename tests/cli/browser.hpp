// Headless Chromium, driven through its DevTools protocol on a pair of pipes. Keys and clicks are real ones.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>

#include "shmcheck/tests/support/support.hpp"

namespace shmcheck::tests {

/// Its window is 1280 by 800 pixels. All functions throw if the browser or the page's script fails.
class Browser {
 public:
  Browser();
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  /// `address` is a file's path, and perhaps a fragment.
  void open(const std::string& address);
  /// Waits if the expression is a promise.
  nlohmann::json evaluate(const std::string& expression);
  /// Throws unless the expression becomes true within seconds.
  void await(const std::string& condition);
  /// The text of the first element that matches.
  std::string text(const std::string& selector);

  /// A character, or a name such as `ArrowDown`.
  void press(const std::string& key);
  /// Scrolls the element into view, and clicks that one point so many times.
  void click(const std::string& selector, int times = 1);

 private:
  nlohmann::json ask(const std::string& method, const nlohmann::json& parameters);

  TempFolder profile_;
  pid_t process_ = 0;
  std::FILE* requests_ = nullptr;
  std::FILE* answers_ = nullptr;
  std::string session_;
  int last_request_ = 0;
};

}  // namespace shmcheck::tests
