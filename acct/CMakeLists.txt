add_subdirectory(journal)
add_subdirectory(jobcomp)

# SQLite, libpq and libcurl are for the command alone, and never load into slurmctld.
file(GLOB sources CONFIGURE_DEPENDS *.cpp budget/*.cpp collect/*.cpp copy/*.cpp ledger/*.cpp report/*.cpp sacct/*.cpp)
add_library(tollgate_acct STATIC ${sources})
target_include_directories(tollgate_acct PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tollgate_acct PUBLIC tollgate_admission tollgate_budget tollgate_cluster_file tollgate_journal tollgate_pricing tollgate_state
                      PRIVATE SQLite::SQLite3 PostgreSQL::PostgreSQL CURL::libcurl Threads::Threads)
