/* Radix-2 fast Fourier transforms of random signals.
 * Check: Parseval's identity holds, and the inverse transform restores the signal. */
#include <math.h>

#include "harness.h"

enum { POINTS = 1 << 14 };

typedef struct {
  double re, im;
} Complex;

static Complex times(Complex a, Complex b) {
  return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static void reverse_bits(Complex* x) {
  for (uint32_t i = 1, reversed = 0; i < POINTS; i++) {
    uint32_t bit = POINTS / 2;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed |= bit;
    if (i < reversed) {
      Complex kept = x[i];
      x[i] = x[reversed];
      x[reversed] = kept;
    }
  }
}

static void transform(Complex* x, const Complex* roots) {
  reverse_bits(x);
  for (uint32_t half = 1, stride = POINTS / 2; half < POINTS; half *= 2, stride /= 2)
    for (Complex* group = x; group < x + POINTS; group += 2 * half)
      for (uint32_t k = 0; k < half; k++) {
        Complex even = group[k], odd = times(group[k + half], roots[k * stride]);
        group[k] = (Complex){even.re + odd.re, even.im + odd.im};
        group[k + half] = (Complex){even.re - odd.re, even.im - odd.im};
      }
}

/* The inverse is the transform between two conjugations, divided by the length. */
static void conjugate(Complex* x, double scale) {
  for (uint32_t i = 0; i < POINTS; i++) x[i] = (Complex){x[i].re * scale, -x[i].im * scale};
}

static double energy(const Complex* x, uint32_t count) {
  double sum = 0;
  for (uint32_t i = 0; i < count; i++) sum += x[i].re * x[i].re + x[i].im * x[i].im;
  return sum;
}

int main(int argc, char** argv) {
  static Complex roots[POINTS / 2], signal[POINTS], x[POINTS];
  uint32_t signals = read_size(argc, argv);
  double low_band = 0, angle = -2 * acos(-1) / POINTS;
  for (int k = 0; k < POINTS / 2; k++) roots[k] = (Complex){cos(k * angle), sin(k * angle)};
  for (uint32_t done = 0; done < signals; done++) {
    for (int i = 0; i < POINTS; i++) x[i] = signal[i] = (Complex){random_unit() - 0.5, 0};
    transform(x, roots);
    require(fabs(energy(x, POINTS) / energy(signal, POINTS) - POINTS) < 1e-6,
            "energy is conserved");
    low_band += energy(x, 16) / POINTS;
    conjugate(x, 1);
    transform(x, roots);
    conjugate(x, 1.0 / POINTS);
    for (int i = 0; i < POINTS; i++)
      require(fabs(x[i].re - signal[i].re) + fabs(x[i].im) < 1e-9, "the signal returns");
  }
  printf("fft %.4f\n", low_band / signals);
  return 0;
}
