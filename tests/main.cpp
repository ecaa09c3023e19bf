#define CATCH_CONFIG_RUNNER  // Makes Catch2 v2 put its implementation in this file.
#include "support/catch.hpp"

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#endif

int main(int argc, char** argv) {
  Catch::Session session;
  // Not left to a flag, since Catch2 v3's test discovery passes on only one argument.
  session.configData().filenamesAsTags = true;
  return session.run(argc, argv);
}
