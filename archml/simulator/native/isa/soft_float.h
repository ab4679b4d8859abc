// IEEE 754 arithmetic in integers, for every rounding mode, with RISC-V's choices: a NaN result is
// canonical, and tininess is detected after rounding. T is float or double.
//
// Each operation finds its exact result as an integer times a power of two, where the integer's
// lowest bit may stand for a discarded remainder, and rounds that once.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace archml {

enum Rounding : unsigned { kNearestEven, kTowardZero, kDown, kUp, kNearestAway, kDynamic = 7 };
enum FloatFlag { kInexact = 1, kUnderflow = 2, kOverflow = 4, kDivideByZero = 8, kInvalid = 16 };
enum IntegerFormat { kInt32, kUint32, kInt64, kUint64 };

template <class T>
struct Format {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  static constexpr int kPrecision = std::numeric_limits<T>::digits;
  static constexpr int kLowestExponent = std::numeric_limits<T>::min_exponent - kPrecision;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  static constexpr Bits kSmallestNormal = Bits{1} << (kPrecision - 1);
  static constexpr Bits kInfinity = kSign - kSmallestNormal;
  static constexpr Bits kQuietNan = kInfinity | kSmallestNormal >> 1;

  static Bits Of(T value) { return std::bit_cast<Bits>(value); }
  static T From(Bits bits) { return std::bit_cast<T>(bits); }
  static Bits Magnitude(T value) { return Of(value) & ~kSign; }
  static bool IsNegative(T value) { return Of(value) & kSign; }
  static bool IsInfinite(T value) { return Magnitude(value) == kInfinity; }
  static bool IsNan(T value) { return Magnitude(value) > kInfinity; }
  static bool IsSignaling(T value) { return IsNan(value) && Magnitude(value) < kQuietNan; }
  static T Signed(bool negative, Bits magnitude) {
    return From(magnitude | (negative ? kSign : 0));
  }
};

namespace soft {

template <class T>
T MultiplyAdd(T a, T b, T c, unsigned rounding, unsigned& flags);
template <class T>
T Multiply(T a, T b, unsigned rounding, unsigned& flags);
template <class T>
T Divide(T a, T b, unsigned rounding, unsigned& flags);
template <class T>
T SquareRoot(T a, unsigned rounding, unsigned& flags);
template <class T, class Source>
T Convert(Source a, unsigned rounding, unsigned& flags);
template <class T>
T FromInteger(bool negative, uint64_t magnitude, unsigned rounding, unsigned& flags);
// Out of range saturates. A 32-bit result is sign-extended, even if unsigned.
template <class T>
uint64_t ToInteger(T a, int format, unsigned rounding, unsigned& flags);

}  // namespace soft
}  // namespace archml
