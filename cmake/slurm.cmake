# Builds plugins against SLURM_SOURCE_DIR, which need not be configured.

if(NOT EXISTS ${SLURM_SOURCE_DIR}/META OR NOT EXISTS ${SLURM_SOURCE_DIR}/src/slurmctld/slurmctld.h)
  message(FATAL_ERROR "SLURM_SOURCE_DIR=${SLURM_SOURCE_DIR} is not the top of Slurm's source: "
                      "it must hold META and src/slurmctld/slurmctld.h.")
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SLURM_SOURCE_DIR}/META)
file(READ ${SLURM_SOURCE_DIR}/META meta)
if(NOT meta MATCHES "Major:[ \t]*([0-9]+)[ \t\r\n]+Minor:[ \t]*([0-9]+)[ \t\r\n]+Micro:[ \t]*([0-9]+)")
  message(FATAL_ERROR "${SLURM_SOURCE_DIR}/META names no Slurm version.")
endif()
set(SLURM_VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3})
math(EXPR SLURM_VERSION_NUMBER "(${CMAKE_MATCH_1} << 16) + (${CMAKE_MATCH_2} << 8) + ${CMAKE_MATCH_3}")
if(SLURM_VERSION VERSION_LESS 22.05)
  message(FATAL_ERROR "tollgate needs Slurm 22.05 or later, and ${SLURM_SOURCE_DIR} is Slurm ${SLURM_VERSION}.")
endif()

# slurmctld does not start with a plugin built for any other version, so that is found out here, and again on install.
if(NOT SLURM_PROGRAM STREQUAL "none")  # find_program would turn that word into a path
  find_program(SLURM_PROGRAM NAMES slurmctld slurmd PATHS /usr/sbin /usr/local/sbin
               DOC "A daemon of the Slurm that will load the plugins; 'none' to build for another machine")
endif()
set(slurm_prefix ${CMAKE_INSTALL_PREFIX})
if(SLURM_PROGRAM AND NOT SLURM_PROGRAM STREQUAL "none")
  set(check_version ${CMAKE_CURRENT_LIST_DIR}/slurm_version_check.cmake)
  include(${check_version})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SLURM_PROGRAM})
  install(CODE "set(SLURM_PROGRAM [[${SLURM_PROGRAM}]])
                set(SLURM_VERSION [[${SLURM_VERSION}]])
                set(SLURM_SOURCE_DIR [[${SLURM_SOURCE_DIR}]])
                include([[${check_version}]])" ALL_COMPONENTS)
  file(REAL_PATH ${SLURM_PROGRAM} daemon)
  get_filename_component(slurm_prefix ${daemon}/../.. ABSOLUTE)
else()
  message(STATUS "Building for Slurm ${SLURM_VERSION}, with no installed Slurm to compare it with")
endif()

find_path(SLURM_PLUGIN_DIR NAMES libslurmfull.so select_cons_tres.so NO_DEFAULT_PATH
          PATHS ${slurm_prefix}/lib64 ${slurm_prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${slurm_prefix}/lib
          PATH_SUFFIXES slurm slurm-wlm DOC "Slurm's PluginDir")
if(NOT SLURM_PLUGIN_DIR)
  set(SLURM_PLUGIN_DIR ${CMAKE_INSTALL_LIBDIR}/slurm)
  message(STATUS "Slurm's plugin folder was not found; name it with -DSLURM_PLUGIN_DIR, or plugins go to ${SLURM_PLUGIN_DIR}")
endif()

set(shim ${PROJECT_SOURCE_DIR}/common/slurm/shim)
add_library(slurm_headers INTERFACE)
target_include_directories(slurm_headers SYSTEM INTERFACE ${shim}/stand_ins ${SLURM_SOURCE_DIR})
target_compile_definitions(slurm_headers INTERFACE TG_SLURM_NUMBER=${SLURM_VERSION_NUMBER} TG_SLURM_TEXT="${SLURM_VERSION}")

file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS ${shim}/* common/slurm/boundary/* job_submit/plugin/* acct/jobcomp/plugin/*
     spank/plugin/*)
set(compile ${PROJECT_SOURCE_DIR}/packaging/build-plugins/compile.sh)
add_custom_target(plugins ALL)
foreach(name job_submit burst_buffer jobcomp spank)
  add_custom_command(OUTPUT ${name}_tollgate.so DEPENDS ${plugin_sources} ${compile} VERBATIM
                     COMMAND env PLUGIN_SOURCE=${PROJECT_SOURCE_DIR} "CFLAGS=-Wall -Wextra -Wshadow -Wno-unused-parameter -Werror"
                             bash -c "source ${compile} && compile_plugin ${name} ${SLURM_SOURCE_DIR} ${SLURM_VERSION} ${TOLLGATE_ENGINE_DIR} .")
  target_sources(plugins PRIVATE ${PROJECT_BINARY_DIR}/${name}_tollgate.so)
  install(FILES ${PROJECT_BINARY_DIR}/${name}_tollgate.so DESTINATION ${SLURM_PLUGIN_DIR})
endforeach()
