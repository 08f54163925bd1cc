tollgate_library(job_submit tollgate_admission tollgate_budget tollgate_questions tollgate_runs tollgate_slurm Threads::Threads)
target_include_directories(tollgate_job_submit PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tollgate_job_submit PRIVATE TOLLGATE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(chores/question_chore.cpp PROPERTIES
                            COMPILE_DEFINITIONS TOLLGATE_COMMAND="${CMAKE_INSTALL_FULL_BINDIR}/tollgate")
