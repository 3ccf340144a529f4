// A reference to something callable, for a parameter. Unlike `std::function` it allocates nothing.
#pragma once

namespace shmcheck {

template <class Signature>
class Callback;

template <class Returned, class... Parameters>
class Callback<Returned(Parameters...)> {
 public:
  template <class Callable>
  Callback(const Callable& callable)  // NOLINT(google-explicit-constructor)
      : callable_(&callable), call_([](const void* erased, Parameters... arguments) -> Returned {
          return (*static_cast<const Callable*>(erased))(arguments...);
        }) {}

  Returned operator()(Parameters... arguments) const { return call_(callable_, arguments...); }

 private:
  const void* callable_;
  Returned (*call_)(const void*, Parameters...);
};

}  // namespace shmcheck
