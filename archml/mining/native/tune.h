#pragma once
#include <cstdlib>
#include <cstdint>
inline size_t knob(const char* n, size_t d) { const char* v = getenv(n); return v ? atol(v) : d; }
inline const size_t kLooseRowCost = knob("LC", 16), kMostRowsAtPivot = knob("MR", 32), kWidestFixedRun = knob("FAN", 4), kStepsPerNode = knob("SN", 30);
inline uint64_t stats[16];
