cmake_minimum_required(VERSION 3.20)
file(STRINGS VERSION version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)
project(tollgate VERSION ${version} LANGUAGES C CXX)

set(SLURM_SOURCE_DIR "" CACHE PATH "Source of the exact Slurm that will load the plugins; empty leaves them to tollgate-build-plugins")
option(TOLLGATE_WERROR "Treat compiler warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile files in batches, which takes a third of the time" ON)
option(BUILD_TESTING "Build the unit tests (needs Catch2 3)" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32 CACHE STRING "Files in a batch. Most of the time goes on headers, which each batch reads anew")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# The static libraries end up inside the engine, which exports nothing but its tables.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${TOLLGATE_WERROR}>:-Werror>)
# GCC gives this warning for correct uses of std::optional and std::variant, differently at each optimisation level.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

# The submit hook runs on cold caches, where small code is fast code.
add_compile_options($<$<CONFIG:Release>:-O2>)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
set(TOLLGATE_ENGINE_DIR ${CMAKE_INSTALL_FULL_LIBDIR}/tollgate)
include(cmake/plugins.cmake)

add_subdirectory(common)
add_subdirectory(acct)
add_subdirectory(cli)
add_subdirectory(job_submit)
add_subdirectory(spank)
include(cmake/engine.cmake)
add_subdirectory(packaging)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/unit)
  if(SLURM_SOURCE_DIR)
    add_subdirectory(tests/tools)
  endif()
  add_subdirectory(tests/audit)
endif()
