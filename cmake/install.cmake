include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/hashcrbm")
set(bundled_eigen_dir "${CMAKE_INSTALL_DATADIR}/hashcrbm/eigen")

configure_package_config_file(cmake/hashcrbm-config.cmake.in hashcrbm-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS bundled_eigen_dir)
# Before 1.0, a minor release may break the interface.
write_basic_package_version_file(hashcrbm-config-version.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/hashcrbm TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS hashcrbm EXPORT hashcrbm-targets)
install(EXPORT hashcrbm-targets NAMESPACE hashcrbm:: DESTINATION "${package_dir}")
install(FILES
  "${PROJECT_BINARY_DIR}/hashcrbm-config.cmake"
  "${PROJECT_BINARY_DIR}/hashcrbm-config-version.cmake"
  DESTINATION "${package_dir}")

# A machine without Eigen could not use the installed copy. It goes where it shadows no other Eigen.
if(hashcrbm_fetched_eigen)
  file(GLOB eigen_licences "${hashcrbm_fetched_eigen}/COPYING.*")
  install(DIRECTORY "${hashcrbm_fetched_eigen}/Eigen" DESTINATION "${bundled_eigen_dir}")
  install(FILES ${eigen_licences} DESTINATION "${bundled_eigen_dir}")
endif()
