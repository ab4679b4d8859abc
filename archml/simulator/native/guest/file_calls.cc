// The system calls on files. Owners, permissions, times and locks are accepted and not kept.
#include <algorithm>

#include "kernel.h"

namespace archml {
namespace {

enum Number {
  kGetcwd = 17,
  kDup = 23,
  kDup3 = 24,
  kFcntl = 25,
  kIoctl = 29,
  kFlock = 32,
  kMkdirat = 34,
  kUnlinkat = 35,
  kFtruncate = 46,
  kFaccessat = 48,
  kChdir = 49,
  kFchmod = 52,
  kFchmodat = 53,
  kFchownat = 54,
  kFchown = 55,
  kOpenat = 56,
  kClose = 57,
  kGetdents = 61,
  kLseek = 62,
  kReadCall = 63,
  kWriteCall = 64,
  kReadv = 65,
  kWritev = 66,
  kPread = 67,
  kPwrite = 68,
  kReadlinkat = 78,
  kFstatat = 79,
  kFstat = 80,
  kFsync = 82,
  kFdatasync = 83,
  kUtimensat = 88,
  kFadvise = 223,
  kRenameat2 = 276,
  kStatx = 291,
  kFaccessat2 = 439,
};

constexpr int32_t kWorkingFolder = -100;
constexpr uint64_t kRemoveFolder = 0x200, kEmptyPath = 0x1000, kWriteAccess = 2, kNoReplace = 1;

struct Stat {
  uint64_t device, inode;
  uint32_t mode, links, user, group;
  uint64_t special_device, padding, size, block_size, blocks, times[3][2], unused;
};
static_assert(sizeof(Stat) == 128);

// The top four bits of st_mode, which are also d_type.
uint32_t TypeBits(const Node& node) {
  return node.type == Node::kFile     ? 8
         : node.type == Node::kFolder ? 4
         : node.type == Node::kStream ? 1
                                      : 2;
}

}  // namespace

std::optional<int64_t> Kernel::FileCall(uint64_t number, Arguments a) {
  switch (number) {
    case kReadCall:
    case kWriteCall:
      return Transfer(File(a[0]), number == kWriteCall, a[1], a[2], File(a[0]).position);
    case kReadv:
    case kWritev:
      return TransferVector(File(a[0]), number == kWritev, a[1], a[2]);
    case kPread:
    case kPwrite: {
      uint64_t position = a[3];
      if (File(a[0]).node->type == Node::kStream) return kIllegalSeek;
      if (int64_t(position) < 0) return kBadArgument;
      return Transfer(File(a[0]), number == kPwrite, a[1], a[2], position);
    }
    case kOpenat:
      return files_.Open(Path(a[0], a[1]), a[2]);
    case kClose:
      return files_.Close(a[0]);
    case kLseek:
      return Seek(File(a[0]), a[1], a[2]);
    case kFtruncate:
      return files_.Resize(File(a[0]), a[1]);
    case kDup:
      return files_.Duplicate(a[0], 0, false);
    case kDup3:
      return files_.Duplicate(a[0], a[1], true);
    case kFcntl:
      return Control(a);
    case kIoctl:
      return files_.Descriptor(a[0]) ? kNotTerminal : kBadDescriptor;
    case kGetdents:
      return List(File(a[0]), Buffer(a[1], a[2], kWrite));
    case kFstat:
      return Describe(*File(a[0]).node, a[1]);
    case kFstatat:
      if ((a[3] & kEmptyPath) && !Get<char>(a[1])) return Describe(*File(a[0]).node, a[2]);
      return Describe(Existing(Path(a[0], a[1])), a[2]);
    case kStatx:
      return kNotImplemented;  // glibc then calls fstatat.
    case kFaccessat:
    case kFaccessat2:
      return Existing(Path(a[0], a[1])).writable || !(a[2] & kWriteAccess) ? int64_t{0} : kDenied;
    case kReadlinkat:
      return files_.Find(Path(a[0], a[1])) ? kBadArgument : kNoEntry;
    case kMkdirat:
      return files_.MakeFolder(Path(a[0], a[1]));
    case kUnlinkat:
      return files_.Remove(Path(a[0], a[1]), a[2] & kRemoveFolder);
    case kRenameat2:
      if (a[4] > kNoReplace) return kBadArgument;
      if (a[4] && files_.Find(Path(a[2], a[3]))) return kExists;
      return files_.Rename(Path(a[0], a[1]), Path(a[2], a[3]));
    case kChdir: {
      const std::string path = Path(kWorkingFolder, a[0]);
      if (Existing(path).type != Node::kFolder) return kNotFolder;
      working_folder_ = path;
      return 0;
    }
    case kGetcwd: {
      const size_t size = working_folder_.size() + 1;
      if (size > a[1]) return kOutOfRange;
      std::memcpy(Buffer(a[0], size, kWrite).data(), working_folder_.c_str(), size);
      return size;
    }
    case kFlock:
    case kFchmod:
    case kFchown:
    case kFsync:
    case kFdatasync:
    case kFadvise:
      return files_.Descriptor(a[0]) ? int64_t{0} : kBadDescriptor;
    case kFchmodat:
    case kFchownat:
    case kUtimensat:
      return !a[1] || files_.Find(Path(a[0], a[1])) ? int64_t{0} : kNoEntry;
    default:
      return std::nullopt;
  }
}

OpenFile& Kernel::File(uint64_t descriptor) const {
  if (OpenFile* file = files_.Descriptor(uint32_t(descriptor))) return *file;
  throw kBadDescriptor;
}

const Node& Kernel::Existing(const std::string& path) const {
  if (const auto node = files_.Find(path)) return *node;
  throw kNoEntry;
}

std::string Kernel::Path(uint64_t folder_descriptor, uint64_t address) const {
  std::string path;
  while (const char letter = Get<char>(address++)) {
    if (path.size() == FileSystem::kLongestPath) throw kNameTooLong;
    path += letter;
  }
  if (path.empty()) throw kNoEntry;
  const bool from_working_folder = path[0] == '/' || int32_t(folder_descriptor) == kWorkingFolder;
  return FileSystem::Resolve(from_working_folder ? working_folder_ : File(folder_descriptor).path,
                             path);
}

int64_t Kernel::Transfer(OpenFile& file, bool writing, uint64_t address, uint64_t size,
                         uint64_t& position) {
  if (writing && (file.flags & kAppend)) position = file.node->size;
  const int64_t count = writing ? files_.Write(file, Buffer(address, size, kRead), position)
                                : files_.Read(file, Buffer(address, size, kWrite), position);
  position += std::max<int64_t>(count, 0);
  return count;
}

int64_t Kernel::TransferVector(OpenFile& file, bool writing, uint64_t vector, uint64_t count) {
  if (count > 1024) return kBadArgument;
  int64_t total = 0;
  for (uint64_t index = 0; index < count; ++index) {
    const auto [address, size] = Get<Words<2>>(vector + 16 * index);
    const int64_t moved = Transfer(file, writing, address, size, file.position);
    if (moved < 0) return moved;
    total += moved;
  }
  return total;
}

int64_t Kernel::Seek(OpenFile& file, uint64_t offset, uint64_t whence) {
  if (file.node->type == Node::kStream) return kIllegalSeek;
  const uint64_t origins[] = {0, file.position, file.node->size};
  if (whence >= std::size(origins) || int64_t(origins[whence] + offset) < 0) return kBadArgument;
  file.position = origins[whence] + offset;
  if (!file.position) file.last_listed.clear();
  return file.position;
}

int64_t Kernel::Control(Arguments a) {
  enum { kDupFd, kGetFd, kSetFd, kGetFl, kSetFl, kGetLk, kSetLk, kSetLkWait, kDupFdCloexec = 1030 };
  constexpr int16_t kUnlocked = 2;
  OpenFile& file = File(a[0]);
  switch (a[1]) {
    case kDupFd:
    case kDupFdCloexec:
      return files_.Duplicate(a[0], a[2], false);
    case kGetFl:
      return file.flags & (kAccessMode | kAppend);
    case kSetFl:
      file.flags = (file.flags & ~kAppend) | (a[2] & kAppend);
      return 0;
    case kGetLk:
      return Put(a[2], kUnlocked);
    default:
      return a[1] <= kSetLkWait ? int64_t{0} : kBadArgument;
  }
}

// Entries are struct linux_dirent64: inode, offset, length, type, name.
int64_t Kernel::List(OpenFile& folder, std::span<uint8_t> buffer) {
  constexpr size_t kHeaderSize = 19;
  if (folder.node->type != Node::kFolder) return kNotFolder;
  for (size_t used = 0;; ++folder.position) {
    const bool dots = folder.position < 2;
    const std::string name = dots ? std::string(folder.position + 1, '.')
                                  : files_.NextName(folder.path, folder.last_listed);
    const size_t length = (kHeaderSize + name.size() + 8) / 8 * 8;
    if (name.empty()) return used;
    if (used + length > buffer.size()) return used ? int64_t(used) : kBadArgument;
    const Node& node = dots ? *folder.node : Existing(FileSystem::Resolve(folder.path, name));
    const Words<3> header{node.serial, folder.position + 1, length | TypeBits(node) << 16};
    std::memcpy(&buffer[used], &header, kHeaderSize);
    std::memcpy(&buffer[used + kHeaderSize], name.c_str(), name.size() + 1);
    if (!dots) folder.last_listed = name;
    used += length;
  }
}

int64_t Kernel::Describe(const Node& node, uint64_t address) {
  const uint32_t permissions =
      (node.type == Node::kFolder ? 0555 : 0444) | (node.writable ? 0200 : 0);
  const uint64_t size = node.type == Node::kFile ? node.size : 0;
  return Put(address, Stat{1,
                           node.serial,
                           TypeBits(node) << 12 | permissions,
                           1,
                           kUserId,
                           kUserId,
                           0,
                           0,
                           size,
                           kPageSize,
                           (size + 511) / 512,
                           {{kEpochSeconds}, {kEpochSeconds}, {kEpochSeconds}},
                           0});
}

}  // namespace archml
