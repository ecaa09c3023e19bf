#pragma once

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <hashcrbm/core/error.hpp>
#include <hashcrbm/core/files/descriptor.hpp>
#include <string>
#include <system_error>

// A draft is a file with no name, which the system removes however the process ends. Only a
// finished draft gets a name, for the moment before its rename, and signals wait until that is
// over.
namespace hashcrbm::detail {

/// While it lives, signals to this thread wait. It installs no handler.
class DeferredSignals {
 public:
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

#ifdef _WIN32
  DeferredSignals() = default;
#else
  DeferredSignals() {
    sigset_t all;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before_);
  }

  ~DeferredSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
#endif
};

inline std::filesystem::path unused_name(const std::filesystem::path& folder) {
  static std::atomic<unsigned> count = 0;
  const auto time = std::filesystem::file_time_type::clock::now().time_since_epoch();
  return folder / message(".hashcrbm-", process_id(), '-', ++count, '-',
                          static_cast<unsigned>(time.count()));
}

/// A draft that any file system can make: its name is removed at once.
inline File open_unlinked_draft(const std::filesystem::path& folder) {
  constexpr int flags = O_RDWR | O_CREAT | O_EXCL;
  const std::filesystem::path name = unused_name(folder);
#ifdef _WIN32
  return writer_for(open_descriptor(name, flags | _O_TEMPORARY, 0600), "w+b");
#else
  const DeferredSignals deferred;
  const int descriptor = open_descriptor(name, flags, 0600);
  if (descriptor >= 0) {
    ::unlink(name.c_str());
  }
  return writer_for(descriptor, "w+b");
#endif
}

/// Null on failure, with the cause in `errno`.
inline File open_draft(const std::filesystem::path& folder, [[maybe_unused]] unsigned mode) {
#ifdef O_TMPFILE
  if (File draft = writer_for(open_descriptor(folder, O_RDWR | O_TMPFILE, mode), "w+b")) {
    return draft;
  }
#endif
  return open_unlinked_draft(folder);
}

inline bool flush_to_disk(std::FILE* file) {
  return std::fflush(file) == 0 && sync_to_disk(descriptor_of(file));
}

/// Gives a draft a name without copying it, which only Linux can do.
inline bool link_draft([[maybe_unused]] std::FILE* draft,
                       [[maybe_unused]] const std::filesystem::path& name) {
#ifdef O_TMPFILE
  const std::string entry = message("/proc/self/fd/", descriptor_of(draft));
  return ::linkat(AT_FDCWD, entry.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
#else
  return false;
#endif
}

inline bool copy_draft(std::FILE* draft, const std::filesystem::path& name, unsigned mode) {
  File copy = writer_for(open_descriptor(name, O_WRONLY | O_CREAT | O_EXCL, mode));
  if (!copy || std::fseek(draft, 0, SEEK_SET) != 0) {
    return false;
  }
  std::string block(std::size_t{1} << 16U, '\0');
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), draft)) {
    if (std::fwrite(block.data(), 1, size, copy.get()) != size) {
      return false;
    }
  }
  return std::ferror(draft) == 0 && flush_to_disk(copy.get()) && std::fclose(copy.release()) == 0;
}

/// Puts a finished draft at `target`, in one step and with its bytes on the disk. A file that is
/// there hands on its permissions. Any other gets `mode`, less the umask.
inline std::error_code publish_draft(std::FILE* draft, const std::filesystem::path& target,
                                     unsigned mode) {
  if (!flush_to_disk(draft)) {
    return {errno, std::generic_category()};
  }
  std::error_code error;
  std::error_code ignored;
  const auto replaced = std::filesystem::status(target, ignored);
  const std::filesystem::path name = unused_name(target.parent_path());
  [[maybe_unused]] const DeferredSignals deferred;
  if (link_draft(draft, name) || copy_draft(draft, name, mode)) {
    if (std::filesystem::is_regular_file(replaced)) {
      std::filesystem::permissions(name, replaced.permissions(), ignored);
    }
    std::filesystem::rename(name, target, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    std::filesystem::remove(name, ignored);
  }
  return error;
}

}  // namespace hashcrbm::detail
