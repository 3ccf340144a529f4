// Functions that keep no state, so that the host's own can serve: mathematics, character classes, jumps.
#include <arpa/inet.h>
#include <strings.h>
#include <sys/sysmacros.h>

#include <cctype>
#include <cfenv>
#include <cinttypes>
#include <cmath>
#include <cstdlib>
#include <cwchar>
#include <cwctype>

#include "shmcheck/sim/api/memory.hpp"
#include "shmcheck/sim/api/reductions.hpp"
#include "shmcheck/sim/models/libc/parts.hpp"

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
  // clang-format off
  HOST_REAL(Unary, sin); HOST_REAL(Unary, cos); HOST_REAL(Unary, tan);
  HOST_REAL(Unary, asin); HOST_REAL(Unary, acos); HOST_REAL(Unary, atan);
  HOST_REAL(Unary, sinh); HOST_REAL(Unary, cosh); HOST_REAL(Unary, tanh);
  HOST_REAL(Unary, asinh); HOST_REAL(Unary, acosh); HOST_REAL(Unary, atanh);
  HOST_REAL(Unary, exp); HOST_REAL(Unary, exp2); HOST_REAL(Unary, exp10); HOST_REAL(Unary, expm1);
  HOST_REAL(Unary, log); HOST_REAL(Unary, log2); HOST_REAL(Unary, log10); HOST_REAL(Unary, log1p);
  HOST_REAL(Unary, logb); HOST_REAL(Unary, sqrt); HOST_REAL(Unary, cbrt); HOST_REAL(Unary, fabs);
  HOST_REAL(Unary, erf); HOST_REAL(Unary, erfc); HOST_REAL(Unary, tgamma); HOST_REAL(Unary, lgamma);
  HOST_REAL(Unary, ceil); HOST_REAL(Unary, floor); HOST_REAL(Unary, trunc); HOST_REAL(Unary, round);
  HOST_REAL(Unary, rint); HOST_REAL(Unary, nearbyint);
  HOST_REAL(Binary, pow); HOST_REAL(Binary, atan2); HOST_REAL(Binary, hypot); HOST_REAL(Binary, fmod);
  HOST_REAL(Binary, remainder); HOST_REAL(Binary, fmin); HOST_REAL(Binary, fmax); HOST_REAL(Binary, fdim);
  HOST_REAL(Binary, copysign); HOST_REAL(Binary, nextafter); HOST_REAL(Ternary, fma);
  HOST_REAL(Scaling, ldexp); HOST_REAL(Scaling, scalbn); HOST_REAL(ToInt, ilogb);
  HOST_REAL(ToInt, __fpclassify); HOST_REAL(ToInt, __isnan); HOST_REAL(ToInt, __isinf);
  HOST_REAL(ToInt, __finite); HOST_REAL(ToInt, __signbit);
  HOST_REAL(ToLong, lround); HOST_REAL(ToLong, lrint);
  HOST_REAL(ToLongLong, llround); HOST_REAL(ToLongLong, llrint);
  HOST(labs); HOST(llabs); HOST(imaxabs);
  HOST(ffs); HOST(htonl); HOST(htons); HOST(ntohl); HOST(ntohs);
  HOST(fegetround); HOST(gnu_dev_major); HOST(gnu_dev_minor); HOST(gnu_dev_makedev);
  // clang-format on
  imports.host<int(int)>("abs", ::abs);
  imports.host<div_t(int, int)>("div", ::div);
}

/// The host never leaves the C locale, and neither can the program.
void add_character_classes(Imports& imports) {
  // clang-format off
  HOST(__ctype_b_loc); HOST(__ctype_tolower_loc); HOST(__ctype_toupper_loc); HOST(__ctype_get_mb_cur_max);
  HOST(isalnum); HOST(isalpha); HOST(isascii); HOST(isblank); HOST(iscntrl); HOST(isdigit); HOST(isgraph);
  HOST(islower); HOST(isprint); HOST(ispunct); HOST(isspace); HOST(isupper); HOST(isxdigit);
  HOST(tolower); HOST(toupper); HOST(toascii);
  HOST(iswalnum); HOST(iswalpha); HOST(iswblank); HOST(iswcntrl); HOST(iswdigit); HOST(iswgraph);
  HOST(iswlower); HOST(iswprint); HOST(iswpunct); HOST(iswspace); HOST(iswupper); HOST(iswxdigit);
  HOST(iswctype); HOST(towlower); HOST(towupper); HOST(btowc); HOST(wctob);
  // clang-format on
  imports.host("__iswctype_l", ::iswctype_l);
  imports.host("__towlower_l", ::towlower_l);
  imports.host("__towupper_l", ::towupper_l);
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

// These take numbers that are wide enough for an address.

std::ldiv_t divide(long dividend, long divisor) {
  note_computed_from(dividend, divisor);
  return std::ldiv(dividend, divisor);
}

int lowest_set_bit(long value) {
  note_computed_from(value);
  return ffsl(value);
}

}  // namespace

void add_pure_imports(Imports& imports) {
  add_mathematics(imports);
  add_character_classes(imports);
  imports.host("__errno_location", ::__errno_location);
  imports.model({"ldiv", "lldiv", "imaxdiv"}, divide);
  imports.model({"ffsl", "ffsll"}, lowest_set_bit);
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
