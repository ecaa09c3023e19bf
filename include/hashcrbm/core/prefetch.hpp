#pragma once

namespace hashcrbm::detail {

/// Starts to load what will be read soon.
template <class T>
void prefetch([[maybe_unused]] const T* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

}  // namespace hashcrbm::detail
