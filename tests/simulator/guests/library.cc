// Leans on libstdc++ and libm: exceptions, streams, containers, once-only calls, rounding modes.
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <map>
#include <mutex>
#include <stdexcept>

thread_local int depth = 0;

struct Unwound {
  ~Unwound() { ++depth; }
};

void Descend(int levels) {
  Unwound unwound;
  if (levels == 0) throw std::range_error("the bottom");
  Descend(levels - 1);
}

int main() {
  static std::once_flag once;
  for (int i = 0; i < 2; ++i) std::call_once(once, [] { std::cout << "once\n"; });
  try {
    Descend(20);
  } catch (const std::exception& error) {
    std::cout << error.what() << ' ' << depth << '\n';
  }
  std::map<std::string, int> counts;
  for (std::string word; std::cin >> word;) ++counts[word];
  for (const auto& [word, count] : counts) std::cout << word << ' ' << count << '\n';
  for (const int mode : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    for (volatile double x = 1e-310; x < 1e300; x = x * 3.7e21) {
      std::feclearexcept(FE_ALL_EXCEPT);
      std::printf("%a %a %a %a %a %La", std::sin(x), std::exp(-x), std::pow(x, 1.3), std::rint(x),
                  std::log(float(x)), std::sqrt(x / 3.0L));
      std::printf(" %d\n", std::fetestexcept(FE_ALL_EXCEPT));
    }
  }
  return depth;
}
