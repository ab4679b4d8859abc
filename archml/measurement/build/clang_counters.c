// Writes the counters of a program that clang has instrumented, when it exits.
// The layout comes from clang's own header, so it is that of the release that compiles this file.

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <profile/InstrProfData.inc>

typedef void* IntPtrT;

enum {
#define VALUE_PROF_KIND(name, value, description) name = value,
#include <profile/InstrProfData.inc>
};

typedef struct {
#define INSTR_PROF_DATA(type, llvm_type, name, value) type name;
#include <profile/InstrProfData.inc>
} Function;

typedef struct {
#define INSTR_PROF_RAW_HEADER(type, name, value) type name;
#include <profile/InstrProfData.inc>
} Header;

// Weak, since a build may link a program that has no instrumented file.
#pragma weak __start___llvm_prf_data
#pragma weak __stop___llvm_prf_data
#pragma weak __start___llvm_prf_cnts
#pragma weak __stop___llvm_prf_cnts
#pragma weak __start___llvm_prf_names
#pragma weak __stop___llvm_prf_names
#pragma weak __llvm_profile_raw_version
#pragma weak __llvm_profile_filename
extern const Function __start___llvm_prf_data[], __stop___llvm_prf_data[];
extern const uint64_t __start___llvm_prf_cnts[], __stop___llvm_prf_cnts[];
extern const char __start___llvm_prf_names[], __stop___llvm_prf_names[];
extern const uint64_t __llvm_profile_raw_version;
extern const char __llvm_profile_filename[];

// Several runs add up, since a file may hold one profile after another.
static FILE* OpenProfile(void) {
  char path[4096];
  int folder = (int)(strrchr(__llvm_profile_filename, '/') - __llvm_profile_filename);
  snprintf(path, sizeof path, "%.*s", folder, __llvm_profile_filename);
  mkdir(path, 0777);
  snprintf(path, sizeof path, "%.*s/default.profraw", folder, __llvm_profile_filename);
  return fopen(path, "ab");
}

__attribute__((destructor)) static void WriteProfile(void) {
  const Function* functions = __start___llvm_prf_data;
  const uint64_t* counters = __start___llvm_prf_cnts;
  const char* names = __start___llvm_prf_names;
  FILE* file = functions ? OpenProfile() : NULL;
  if (!file) return;
  size_t function_count = __stop___llvm_prf_data - functions;
  size_t counter_count = __stop___llvm_prf_cnts - counters;
  Header header = {
    .Magic = INSTR_PROF_RAW_MAGIC_64,
    .Version = __llvm_profile_raw_version,
#if INSTR_PROF_RAW_VERSION < 9
    .DataSize = function_count,
    .CountersSize = counter_count,
#else
    .NumData = function_count,
    .NumCounters = counter_count,
#endif
    .NamesSize = __stop___llvm_prf_names - names,
    .CountersDelta = (uintptr_t)counters - (uintptr_t)functions,
    .NamesDelta = (uintptr_t)names,
    .ValueKindLast = IPVK_Last,
  };
  const uint64_t padding = 0;
  fwrite(&header, sizeof header, 1, file);
  fwrite(functions, sizeof *functions, function_count, file);
  fwrite(counters, sizeof *counters, counter_count, file);
  fwrite(names, 1, header.NamesSize, file);
  fwrite(&padding, 1, -header.NamesSize % sizeof padding, file);
  fclose(file);
}
