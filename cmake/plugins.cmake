# Installs tollgate-build-plugins and, with SLURM_SOURCE_DIR, has it build the plugins.

set(SLURM_PROGRAM "" CACHE STRING "A daemon of the Slurm that will load the plugins; 'none' to build for another machine")
set(SLURM_PLUGIN_DIR "" CACHE PATH "Slurm's PluginDir, if it is not found")
set(ask_about_slurm ${CMAKE_CURRENT_LIST_DIR}/ask_about_slurm.cmake)
include(${ask_about_slurm})
set(slurm_prefix ${CMAKE_INSTALL_PREFIX})
if(found_prefix)
  set(slurm_prefix ${found_prefix})
endif()

file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} common/slurm/shim/* common/slurm/boundary/*
     job_submit/plugin/* acct/jobcomp/plugin/* spank/plugin/* packaging/build-plugins/*.sh)

if(SLURM_SOURCE_DIR)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SLURM_SOURCE_DIR}/META ${found_program})
  if(found_program)
    # Slurm may be upgraded between the build and the install.
    install(CODE "set(SLURM_PROGRAM [[${found_program}]])
                  set(SLURM_SOURCE_DIR [[${SLURM_SOURCE_DIR}]])
                  include([[${ask_about_slurm}]])
                  if(NOT found_version STREQUAL [[${found_version}]])
                    message(FATAL_ERROR \"The plugins were built for Slurm ${found_version}. Build again.\")
                  endif()" ALL_COMPONENTS)
  else()
    message(STATUS "Building for Slurm ${found_version}, with no installed Slurm to compare it with")
  endif()
  if(NOT SLURM_PLUGIN_DIR AND found_plugin_dir)
    set(SLURM_PLUGIN_DIR ${found_plugin_dir})
  elseif(NOT SLURM_PLUGIN_DIR)
    set(SLURM_PLUGIN_DIR ${CMAKE_INSTALL_LIBDIR}/slurm)
    message(STATUS "Slurm's plugin folder was not found; name it with -DSLURM_PLUGIN_DIR, or plugins go to ${SLURM_PLUGIN_DIR}")
  endif()

  set(plugin_files job_submit_tollgate job_submit_tollgate_before burst_buffer_tollgate jobcomp_tollgate spank_tollgate)
  list(TRANSFORM plugin_files REPLACE .+ ${PROJECT_BINARY_DIR}/\\0.so)
  set(plugin_flags "${CMAKE_C_FLAGS} -Wall -Wextra -Wshadow -Wno-unused-parameter $<$<BOOL:${TOLLGATE_WERROR}>:-Werror>")
  add_custom_command(OUTPUT ${plugin_files} DEPENDS ${plugin_sources} ${SLURM_SOURCE_DIR}/META VERBATIM
                     COMMENT "Building the plugins for Slurm ${found_version}"
                     COMMAND env CC=${CMAKE_C_COMPILER} "CFLAGS=${plugin_flags}" "LDFLAGS=${CMAKE_MODULE_LINKER_FLAGS}"
                             bash ${PROJECT_SOURCE_DIR}/packaging/build-plugins/main.sh ${TOLLGATE_ENGINE_DIR}
                             --slurm "$<IF:$<BOOL:${found_program}>,${found_program},none>" --out ${PROJECT_BINARY_DIR}
                             ${SLURM_SOURCE_DIR})
  add_custom_target(plugins ALL DEPENDS ${plugin_files})
  install(FILES ${plugin_files} DESTINATION ${SLURM_PLUGIN_DIR} COMPONENT plugins)

  # For the tests' tools and for clang-tidy, which reads how each file would be compiled.
  add_library(slurm_headers INTERFACE)
  target_include_directories(slurm_headers SYSTEM INTERFACE common/slurm/shim/stand_ins ${SLURM_SOURCE_DIR})
  target_compile_definitions(slurm_headers INTERFACE TG_SLURM_NUMBER=${found_number} TG_SLURM_TEXT="${found_version}")
  set(c_files ${plugin_sources})
  list(FILTER c_files INCLUDE REGEX \\.c$)
  add_library(plugin_objects OBJECT EXCLUDE_FROM_ALL ${c_files})
  set_target_properties(plugin_objects PROPERTIES UNITY_BUILD OFF)
  target_include_directories(plugin_objects PRIVATE common)
  target_compile_definitions(plugin_objects PRIVATE TG_ENGINE_FOLDER="${TOLLGATE_ENGINE_DIR}")
  target_compile_options(plugin_objects PRIVATE -Wno-unused-parameter)
  target_link_libraries(plugin_objects PRIVATE slurm_headers)
endif()

# The command's files are laid out as in the checkout.
set(installed_sources ${CMAKE_INSTALL_DATADIR}/tollgate/plugins)
set(recipes control changelog copyright tollgate-controller.conffiles tollgate-controller.prerm
    tollgate-controller.lintian-overrides tollgate-node.lintian-overrides)
list(TRANSFORM recipes PREPEND packaging/debian/)
foreach(file ${plugin_sources} ${recipes} packaging/rpm/tollgate.spec VERSION LICENSE)
  get_filename_component(folder ${file} DIRECTORY)
  install(FILES ${file} DESTINATION ${installed_sources}/${folder} COMPONENT cli)
endforeach()
file(RELATIVE_PATH sources_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tollgate/plugins)
file(RELATIVE_PATH engine_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${TOLLGATE_ENGINE_DIR})
configure_file(packaging/build-plugins/tollgate-build-plugins.in packaging/tollgate-build-plugins @ONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/packaging/tollgate-build-plugins TYPE BIN COMPONENT cli)
