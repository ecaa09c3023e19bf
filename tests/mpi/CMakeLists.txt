# The program under mpirun, on this machine's loopback.
if(HASHCRBM_MPI)
  set(program hashcrbm_cli)
else()
  set(program hashcrbm_cli_on_mpi)
  hashcrbm_add_cli(${program} ON)
endif()

foreach(case IN ITEMS same_model same_folds failing_rank other_rows refusals)
  add_test(NAME mpi/${case}
    COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" ${case}
      "${MPIEXEC_EXECUTABLE}" $<TARGET_FILE:${program}> $<TARGET_FILE:hashcrbm_cli>)
  # Ranks that wait for each other for ever would otherwise hang the whole run.
  set_tests_properties(mpi/${case} PROPERTIES TIMEOUT 300 PROCESSORS 2)
endforeach()
