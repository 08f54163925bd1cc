# Sets the found_ variables of for_cmake.sh. Stops if SLURM_SOURCE_DIR is given and is not that of the installed Slurm.
execute_process(COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/../packaging/build-plugins/for_cmake.sh "${SLURM_PROGRAM}" "${SLURM_SOURCE_DIR}"
                OUTPUT_VARIABLE answer ERROR_VARIABLE complaint RESULT_VARIABLE failed)
if(failed AND SLURM_SOURCE_DIR)
  string(REPLACE "tollgate-build-plugins: error: " "" complaint "${complaint}")
  message(FATAL_ERROR "${complaint}-DSLURM_SOURCE_DIR names Slurm's source, and -DSLURM_PROGRAM its daemon. "
                      "Use -DSLURM_PROGRAM=none to build for another machine.")
endif()
cmake_language(EVAL CODE "${answer}")
