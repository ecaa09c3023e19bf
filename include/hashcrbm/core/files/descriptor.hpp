#pragma once

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#ifdef _WIN32
#include <io.h>
#include <process.h>
#else
#include <unistd.h>
#endif

// The system's calls on open files, under one spelling. Each leaves the cause of a failure in
// `errno`.
namespace hashcrbm::detail {

#ifdef _WIN32

inline int open_descriptor(const std::filesystem::path& path, int flags, unsigned mode = 0) {
  return ::_wopen(path.c_str(), flags | _O_BINARY | _O_NOINHERIT, mode & 0600U);
}

inline int duplicate_descriptor(int descriptor) {
  const int copy = ::_dup(descriptor);
  if (copy >= 0) {
    ::_setmode(copy, _O_BINARY);
  }
  return copy;
}

inline void close_descriptor(int descriptor) { ::_close(descriptor); }
inline std::FILE* open_stream(int descriptor, const char* mode) {
  return ::_fdopen(descriptor, mode);
}
inline int descriptor_of(std::FILE* file) { return ::_fileno(file); }
inline bool sync_to_disk(int descriptor) { return ::_commit(descriptor) == 0; }
inline bool may_write(const std::filesystem::path& path) {
  return ::_waccess(path.c_str(), 2) == 0;
}
inline int process_id() { return ::_getpid(); }

#else

inline int open_descriptor(const std::filesystem::path& path, int flags, unsigned mode = 0) {
#ifdef O_LARGEFILE
  flags |= O_LARGEFILE;
#endif
  return ::open(path.c_str(), flags | O_CLOEXEC, mode);
}

inline int duplicate_descriptor(int descriptor) { return ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }
inline void close_descriptor(int descriptor) { ::close(descriptor); }
inline std::FILE* open_stream(int descriptor, const char* mode) {
  return ::fdopen(descriptor, mode);
}
inline int descriptor_of(std::FILE* file) { return fileno(file); }
inline bool may_write(const std::filesystem::path& path) {
  return ::access(path.c_str(), W_OK) == 0;
}
inline int process_id() { return ::getpid(); }

/// A file system that has no way to sync is not at fault.
inline bool sync_to_disk(int descriptor) {
  return ::fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;
}

#endif

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using File = std::unique_ptr<std::FILE, CloseFile>;

/// Takes over a descriptor for buffered writing at its present offset. Null for -1, and for one
/// that is not open for writing.
inline File writer_for(int descriptor, const char* mode = "wb") {
  File file(descriptor < 0 ? nullptr : open_stream(descriptor, mode));
  if (!file && descriptor >= 0) {
    close_descriptor(descriptor);
    errno = EBADF;
  }
  return file;
}

}  // namespace hashcrbm::detail
