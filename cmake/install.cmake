include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/hashcrbm")
set(bundled_eigen_dir "${CMAKE_INSTALL_DATADIR}/hashcrbm/eigen")

configure_package_config_file(cmake/hashcrbm-config.cmake.in hashcrbm-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS bundled_eigen_dir)
# A program that asks for an earlier release keeps working. docs/changelog.md has the exceptions.
write_basic_package_version_file(hashcrbm-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/hashcrbm TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(TARGETS hashcrbm hashcrbm_shared_float hashcrbm_shared_double EXPORT hashcrbm-targets)
install(FILES "${PROJECT_BINARY_DIR}/shared_float.cpp" "${PROJECT_BINARY_DIR}/shared_double.cpp"
  DESTINATION "${CMAKE_INSTALL_DATADIR}/hashcrbm")
install(EXPORT hashcrbm-targets NAMESPACE hashcrbm:: DESTINATION "${package_dir}")
install(FILES
  cmake/hashcrbm-libraries.cmake
  "${PROJECT_BINARY_DIR}/hashcrbm-config.cmake"
  "${PROJECT_BINARY_DIR}/hashcrbm-config-version.cmake"
  DESTINATION "${package_dir}")

# A machine without Eigen could not use the installed copy. It goes where it shadows no other Eigen.
if(hashcrbm_fetched_eigen)
  file(GLOB eigen_licences "${hashcrbm_fetched_eigen}/COPYING.*")
  install(DIRECTORY "${hashcrbm_fetched_eigen}/Eigen" DESTINATION "${bundled_eigen_dir}")
  install(FILES ${eigen_licences} DESTINATION "${bundled_eigen_dir}")
endif()

# The pkg-config file finds the headers from its own place, so the installed tree can be moved.
file(RELATIVE_PATH pc_include_dir
  "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
if(hashcrbm_fetched_eigen)
  set(pc_eigen_flags " -I\${pcfiledir}/../hashcrbm/eigen")
else()
  set(pc_requires "eigen3 >= 3.4")
endif()
configure_file(cmake/hashcrbm.pc.in hashcrbm.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/hashcrbm.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "${PROJECT_SOURCE_DIR}/build/")
  if(NOT HASHCRBM_BUILD_CLI)  # Headers alone are the same on every system.
    set(CPACK_PACKAGE_FILE_NAME hashcrbm-${PROJECT_VERSION})
  endif()
  include(CPack)
endif()
