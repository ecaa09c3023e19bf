#pragma once

// The build reads the version from these three lines.
#define HASHCRBM_VERSION_MAJOR 0
#define HASHCRBM_VERSION_MINOR 2
#define HASHCRBM_VERSION_PATCH 0

/// The version as one number: 1.2.3 is 10203.
#define HASHCRBM_VERSION \
  (HASHCRBM_VERSION_MAJOR * 10000 + HASHCRBM_VERSION_MINOR * 100 + HASHCRBM_VERSION_PATCH)
