// The arithmetic of accumulates and reductions.
#include "shmcheck/impl/window/elements.hpp"

#include <concepts>
#include <cstring>

namespace shmcheck {
namespace {

template <class Real>
struct Complex {
  Real real;
  Real imaginary;
};

template <class Value>
struct [[gnu::packed]] Located {
  Value value;
  int location;
};

/// Calls `visitor` with a value of the element's type.
auto with_type(Element element, auto visitor) {
  switch (element) {
    case Element::Int8: return visitor(std::int8_t{});
    case Element::Int16: return visitor(std::int16_t{});
    case Element::Int32: return visitor(std::int32_t{});
    case Element::Int64: return visitor(std::int64_t{});
    case Element::Uint16: return visitor(std::uint16_t{});
    case Element::Uint32: return visitor(std::uint32_t{});
    case Element::Uint64: return visitor(std::uint64_t{});
    case Element::Float: return visitor(float{});
    case Element::Double: return visitor(double{});
    case Element::LongDouble: return visitor(0.0L);
    case Element::FloatComplex: return visitor(Complex<float>{});
    case Element::DoubleComplex: return visitor(Complex<double>{});
    case Element::LongDoubleComplex: return visitor(Complex<long double>{});
    case Element::FloatLocated: return visitor(Located<float>{});
    case Element::DoubleLocated: return visitor(Located<double>{});
    case Element::LongLocated: return visitor(Located<long>{});
    case Element::IntLocated: return visitor(Located<int>{});
    case Element::ShortLocated: return visitor(Located<short>{});
    case Element::LongDoubleLocated: return visitor(Located<long double>{});
    case Element::Uint8:
    case Element::Bool:
    case Element::Byte: break;
  }
  return visitor(std::uint8_t{});
}

template <std::integral Integer>
Integer combined(Operator op, Integer left, Integer right) {
  // Sums and products wrap round, also those of signed integers.
  const auto wide = static_cast<std::uint64_t>(left);  // NOLINT(bugprone-signed-char-misuse)
  switch (op) {
    case Operator::Max: return left > right ? left : right;
    case Operator::Min: return left < right ? left : right;
    case Operator::Sum: return static_cast<Integer>(wide + right);
    case Operator::Product: return static_cast<Integer>(wide * right);
    case Operator::LogicalAnd: return left != 0 && right != 0;
    case Operator::LogicalOr: return left != 0 || right != 0;
    case Operator::LogicalXor: return (left != 0) != (right != 0);
    case Operator::BitAnd: return left & right;
    case Operator::BitOr: return left | right;
    default: return left ^ right;
  }
}

template <std::floating_point Real>
Real combined(Operator op, Real left, Real right) {
  switch (op) {
    case Operator::Max: return left > right ? left : right;
    case Operator::Min: return left < right ? left : right;
    case Operator::Sum: return left + right;
    default: return left * right;
  }
}

template <class Real>
Complex<Real> combined(Operator op, const Complex<Real>& left, const Complex<Real>& right) {
  if (op == Operator::Sum) return {left.real + right.real, left.imaginary + right.imaginary};
  return {left.real * right.real - left.imaginary * right.imaginary,
          left.real * right.imaginary + left.imaginary * right.real};
}

template <class Value>
Located<Value> combined(Operator op, const Located<Value>& left, const Located<Value>& right) {
  if (left.value == right.value) return left.location < right.location ? left : right;
  return (left.value < right.value) == (op == Operator::MinLocation) ? left : right;
}

template <class T>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  T value;
};

/// With a constant operator and this count, the compiler uses vector instructions.
constexpr std::size_t run_length = 16;

template <class T>
[[gnu::always_inline]] inline void combine_each(Operator op, const Unaligned<T>* __restrict left,
                                                Unaligned<T>* __restrict right, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index)
    right[index].value = combined(op, T(left[index].value), T(right[index].value));
}

}  // namespace

std::size_t bytes_of(Element element) {
  return with_type(element, [](const auto& value) { return sizeof value; });
}

bool applies(Operator op, Element element) {
  const auto is_among = [element](Element first, Element last) {
    return element >= first && element <= last;
  };
  switch (op) {
    case Operator::Max:
    case Operator::Min: return is_integer(element) || is_among(Element::Float, Element::LongDouble);
    case Operator::Sum:
    case Operator::Product:
      return is_integer(element) || is_among(Element::Float, Element::LongDoubleComplex);
    case Operator::LogicalAnd:
    case Operator::LogicalOr:
    case Operator::LogicalXor: return is_integer(element) || element == Element::Bool;
    case Operator::BitAnd:
    case Operator::BitOr:
    case Operator::BitXor: return is_integer(element) || element == Element::Byte;
    case Operator::MinLocation:
    case Operator::MaxLocation: return element >= Element::FloatLocated;
    case Operator::Replace:
    case Operator::None: break;
  }
  return true;
}

void combine(Operator op, Element element, const std::byte* operands, std::span<std::byte> values) {
  if (op == Operator::None || values.empty()) return;
  if (op == Operator::Replace) {
    std::memcpy(values.data(), operands, values.size());
    return;
  }
  with_type(element, [&]<class T>(const T&) {
    const auto* left = reinterpret_cast<const Unaligned<T>*>(operands);
    auto* right = reinterpret_cast<Unaligned<T>*>(values.data());
    const std::size_t count = values.size() / sizeof(T);
    std::size_t done = 0;
    if constexpr (std::is_arithmetic_v<T>) {
      for (; op == Operator::Sum && count - done >= run_length; done += run_length)
        combine_each(Operator::Sum, left + done, right + done, run_length);
    }
    combine_each(op, left + done, right + done, count - done);
  });
}

}  // namespace shmcheck
