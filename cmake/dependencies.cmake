find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(SQLite3 3.26 REQUIRED)
find_package(CURL 7.61 REQUIRED)
find_package(PostgreSQL 10 REQUIRED)
# An older one takes all memory on a typo such as `[a:]`, or a file that is cut short after `[a:`.
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp>=0.7)

# Not through pkg-config: cctz has no file for it, and it spends half a minute on the Abseil behind a recent RE2.
function(tollgate_find name header)
  string(TOUPPER ${name} NAME)
  find_library(${NAME}_LIBRARY ${name} REQUIRED)
  find_path(${NAME}_INCLUDE_DIR ${name}/${header} REQUIRED)
  add_library(${name}::${name} UNKNOWN IMPORTED)
  set_target_properties(${name}::${name} PROPERTIES IMPORTED_LOCATION ${${NAME}_LIBRARY}
                                                    INTERFACE_INCLUDE_DIRECTORIES ${${NAME}_INCLUDE_DIR})
endfunction()

tollgate_find(cctz time_zone.h)
tollgate_find(re2 re2.h)
target_compile_options(re2::re2 INTERFACE -pthread)
