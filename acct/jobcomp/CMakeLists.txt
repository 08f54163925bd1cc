tollgate_library(jobcomp tollgate_journal tollgate_slurm)
target_compile_definitions(tollgate_jobcomp PRIVATE TOLLGATE_VERSION="${PROJECT_VERSION}")
