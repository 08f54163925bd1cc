tollgate_library(job_submit tollgate_admission tollgate_budget tollgate_runs tollgate_slurm Threads::Threads)
target_include_directories(tollgate_job_submit PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tollgate_job_submit PRIVATE TOLLGATE_VERSION="${PROJECT_VERSION}")
