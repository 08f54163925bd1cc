add_subdirectory(fake_slurm)

find_package(Catch2 3 QUIET)
if(NOT Catch2_FOUND)  # as on Debian 12, which still needs the cluster tests' tools
  message(WARNING "The unit tests are left out, since they need Catch2 3.")
  return()
endif()

tollgate_test(core tollgate_core)
tollgate_test(expr tollgate_expr)
tollgate_test(model tollgate_model)
foreach(library cluster_file sbatch forecast policy pricing admission)
  tollgate_test(${library} tollgate_admission tollgate_cluster_file)
endforeach()
tollgate_test(budget tollgate_budget)
tollgate_test(acct tollgate_acct)
tollgate_test(robustness fuzz_targets Threads::Threads)
tollgate_test(job_submit tollgate_fake_slurm)
