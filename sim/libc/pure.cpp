// Functions that keep no state, so that the host's own can serve: mathematics, character classes, jumps.
#include <arpa/inet.h>
#include <strings.h>
#include <sys/sysmacros.h>

#include <cctype>
#include <cfenv>
#include <cinttypes>
#include <cmath>
#include <csetjmp>
#include <cstdlib>
#include <cwchar>
#include <cwctype>

#include "shmcheck/sim/libc/parts.hpp"
#include "shmcheck/sim/memory/access.hpp"

namespace shmcheck::sim::libc {
namespace {

template <class Real>
using Unary = Real(Real);
template <class Real>
using Binary = Real(Real, Real);
template <class Real>
using Ternary = Real(Real, Real, Real);
template <class Real>
using Scaling = Real(Real, int);
template <class Real>
using ToInt = int(Real);
template <class Real>
using ToLong = long(Real);
template <class Real>
using ToLongLong = long long(Real);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define HOST(name) imports.host(#name, ::name)
#define HOST_REAL(Shape, name)                      \
  imports.host<Shape<double>>(#name, ::name);       \
  imports.host<Shape<float>>(#name "f", ::name##f); \
  imports.host<Shape<long double>>(#name "l", ::name##l)
// NOLINTEND(bugprone-macro-parentheses)

void add_mathematics(Imports& imports) {
  imports.host<int(int)>("abs", ::abs);
  imports.host<div_t(int, int)>("div", ::div);
}

/// The host never leaves the C locale, and neither can the program.
void add_character_classes(Imports& imports) {
  imports.host("__iswctype_l", ::iswctype_l);
  imports.host("__towlower_l", ::towlower_l);
  imports.host("__towupper_l", ::towupper_l);
}

/// They must run on the program's stack, as host functions do.
void add_jumps(Imports& imports) {
  // `_setjmp` leaves the host's signal mask alone, whichever form the program called.
  for (const char* name : {"setjmp", "_setjmp", "__sigsetjmp"}) imports.host(name, ::_setjmp);
  for (const char* name : {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"})
    imports.host(name, ::_longjmp);
}

#undef HOST
#undef HOST_REAL

template <class Real>
Real split_exponent(Real value, int* exponent) {
  check_write(exponent, sizeof *exponent, "frexp");
  return std::frexp(value, exponent);
}

template <class Real>
Real split_fraction(Real value, Real* whole) {
  check_write(whole, sizeof *whole, "modf");
  return std::modf(value, whole);
}

template <class Real>
void sine_and_cosine(Real angle, Real* sine, Real* cosine) {
  write_object(sine, std::sin(angle), "sincos");
  write_object(cosine, std::cos(angle), "sincos");
}

}  // namespace

void add_pure_imports(Imports& imports) {
  add_mathematics(imports);
  add_character_classes(imports);
  add_jumps(imports);
  imports.host("__errno_location", ::__errno_location);
  imports.model("frexp", split_exponent<double>);
  imports.model("frexpf", split_exponent<float>);
  imports.model("frexpl", split_exponent<long double>);
  imports.model("modf", split_fraction<double>);
  imports.model("modff", split_fraction<float>);
  imports.model("modfl", split_fraction<long double>);
  imports.model("sincos", sine_and_cosine<double>);
  imports.model("sincosf", sine_and_cosine<float>);
  imports.model("nan", [](const char* tag) { return std::nan(read_string(tag, "nan").data()); });
  imports.model("nanf", [](const char* tag) { return std::nanf(read_string(tag, "nanf").data()); });
}

}  // namespace shmcheck::sim::libc
