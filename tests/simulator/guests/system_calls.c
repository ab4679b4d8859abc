/* Uses files and memory as batch programs do, and prints what any Linux would answer. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define SHOW(call)                                                   \
  do {                                                               \
    long result = (long)(call);                                      \
    printf("%s = %ld, %d\n", #call, result, result < 0 ? errno : 0); \
  } while (0)

static void use_files(void) {
  char text[32] = {0};
  struct stat status;
  struct iovec parts[] = {{"one ", 4}, {"two", 3}};
  SHOW(open("missing", O_RDONLY));
  SHOW(mkdir("folder", 0777));
  SHOW(mkdir("folder", 0777));
  int file = open("folder/a", O_RDWR | O_CREAT | O_EXCL, 0666);
  SHOW(open("folder/a", O_RDWR | O_CREAT | O_EXCL, 0666));
  SHOW(writev(file, parts, 2));
  SHOW(pwrite(file, "far", 3, 20));
  SHOW(lseek(file, -2, SEEK_END));
  SHOW(read(file, text, 30));
  SHOW(lseek(file, -99, SEEK_CUR));
  SHOW(ftruncate(file, 6));
  SHOW(write(open("./folder/../folder/a", O_WRONLY | O_APPEND), "!", 1));
  SHOW(pread(dup(file), text, 30, 0));
  SHOW(write(open("folder/a", O_RDONLY), "!", 1));
  SHOW(read(99, text, 1));
  SHOW(open("folder", O_WRONLY));
  SHOW(rmdir("folder"));
  SHOW(rename("folder", "moved"));
  SHOW(chdir("moved"));
  SHOW(rename("a", "b"));
  SHOW(stat("a", &status));
  SHOW(stat("b", &status) + status.st_size + 100 * S_ISREG(status.st_mode));
  puts(mmap(0, 7, PROT_READ, MAP_PRIVATE, file, 0));
  fclose(fopen("c", "w"));
  struct dirent** entries;
  for (int i = 0, n = scandir(".", &entries, 0, alphasort); i < n; i++) puts(entries[i]->d_name);
  SHOW(unlink("b"));
  SHOW(pread(file, text, 30, 0));
  SHOW(access("b", F_OK));
  SHOW(isatty(1));
  FILE* temporary = tmpfile();
  fputs("kept", temporary);
  rewind(temporary);
  puts(fgets(text, 30, temporary));
}

static void use_memory(void) {
  long sum = 0;
  char* grown = 0;
  for (long size = 100; size < 40000000; size *= 3) {
    grown = realloc(grown, size);
    grown[size / 2] = size % 101;
    sum += size > 100 ? grown[size / 6] : 0;
  }
  SHOW(sum);
  int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  char* pages = mmap(0, 8192, PROT_READ | PROT_WRITE, flags, -1, 0);
  memset(pages, 7, 8192);
  SHOW(munmap(pages + 1, 10));
  SHOW(munmap(pages, 4096));
  mmap(pages, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, flags | MAP_FIXED, -1, 0);
  SHOW(pages[0] * 10 + pages[4096]);
  for (unsigned value = 1; value < 3; value++) {
    unsigned code[] = {0x00000513 | value << 20, 0x00008067}; /* li a0, value; ret */
    memcpy(pages, code, sizeof code);
    __builtin___clear_cache(pages, pages + sizeof code);
    SHOW(((int (*)(void))pages)());
  }
}

int main(void) {
  use_files();
  use_memory();
  return 3;
}
