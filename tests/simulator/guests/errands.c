/* Does the one thing that its first argument names, most of them unwise. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define ERRAND(name) __attribute__((noipa)) int name(char* argument)

static volatile char* page(int protection) {
  return mmap(0, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

ERRAND(load) { return *(volatile char*)strtoul(argument, 0, 0); }
ERRAND(jump) { return ((int (*)(void))strtoul(argument, 0, 0))() + 1; }
ERRAND(write_code) { return *(volatile char*)write_code = 0; }
ERRAND(recurse) { return recurse(argument) + recurse(argument); }
ERRAND(give_up) { abort(); }
ERRAND(trap) { __builtin_trap(); }
ERRAND(spawn) { return fork(); }
ERRAND(dial) { return socket(AF_INET, SOCK_STREAM, 0) < 0 ? errno : 0; }

ERRAND(illegal) {
  __asm__ volatile(".word 0xffffffff");
  return 0;
}

ERRAND(bad_rounding) {
  __asm__ volatile("fsrmi 5; fadd.d ft0, ft0, ft0");
  return 0;
}

ERRAND(use_after_unmap) {
  volatile char* memory = page(PROT_READ | PROT_WRITE);
  memory[0] = 1;
  munmap((void*)memory, 4096);
  return memory[0];
}

ERRAND(straddle) {
  volatile char* memory = page(PROT_READ);
  long value = memory[4095];
  __asm__ volatile("ld %0, 0(%1)" : "=r"(value) : "r"(memory + 4092));
  return value;
}

ERRAND(spin) {
  for (;;) __asm__ volatile("");
}

ERRAND(hoard) {
  for (;;) *(volatile char*)malloc(1 << 20) = 1;
}

ERRAND(babble) {
  static char block[1 << 16];
  for (int blocks = atoi(argument); blocks--;) fwrite(block, 1, sizeof block, stdout);
  return 0;
}

ERRAND(show) {
  FILE* file = argument ? fopen(argument, "r") : stdin;
  if (!file) return errno;
  for (int byte; (byte = getc(file)) != EOF;) putchar(byte);
  return 0;
}

ERRAND(make) {
  FILE* file = fopen(argument, "w");
  return file ? fputs("made", file) < 0 : errno;
}

ERRAND(look_around) {
  extern char** environ;
  unsigned long noise;
  struct timespec now;
  getrandom(&noise, sizeof noise, 0);
  sleep(1000);
  clock_gettime(CLOCK_REALTIME, &now);
  printf("%ld %ld %lx %d %s %p\n", now.tv_sec, now.tv_nsec, noise, getpid(), getcwd(0, 0), &now);
  for (char** variable = environ; *variable; variable++) puts(*variable);
  return 0;
}

#define OFFER(name) \
  if (!strcmp(argv[1], #name)) return name(argv[2]);

int main(int argc, char** argv) {
  // clang-format off
  OFFER(load) OFFER(jump) OFFER(write_code) OFFER(recurse) OFFER(give_up) OFFER(trap) OFFER(spawn)
  OFFER(dial) OFFER(illegal) OFFER(bad_rounding) OFFER(use_after_unmap) OFFER(straddle) OFFER(spin)
  OFFER(hoard) OFFER(babble) OFFER(show) OFFER(make) OFFER(look_around)
  return 99;
  // clang-format on
}
