# The engine: all of tollgate that runs in Slurm's programs. One build serves every release of Slurm.

# tollgate_engine(NAME SOURCES FILE... TABLES SYMBOL... LIBRARIES DEPENDENCY...): the installed target NAME.so.
function(tollgate_engine name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;TABLES;LIBRARIES")
  list(JOIN arg_TABLES "; " tables)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(GENERATE OUTPUT ${script} CONTENT "{ global: ${tables}; local: *; };\n")

  add_library(${name}.so MODULE ${arg_SOURCES})
  set_target_properties(${name}.so PROPERTIES OUTPUT_NAME ${name} PREFIX "" LINK_DEPENDS ${script})
  target_compile_definitions(${name}.so PRIVATE TOLLGATE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name}.so PRIVATE ${arg_LIBRARIES})
  # nodelete: dlclose must not unmap code that a thread is running.
  list(TRANSFORM arg_TABLES PREPEND LINKER:--undefined=)
  target_link_options(${name}.so PRIVATE ${arg_TABLES} LINKER:--version-script=${script},-z,nodelete,--as-needed)
  # So it cannot name a symbol of Slurm's. Clang leaves a sanitizer's own symbols to the program.
  if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
    target_link_options(${name}.so PRIVATE LINKER:-z,defs)
  endif()
  install(TARGETS ${name}.so LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tollgate COMPONENT cli)
endfunction()

file(GLOB worker CONFIGURE_DEPENDS spank/worker/*.cpp)
tollgate_engine(tollgate-engine SOURCES ${worker} TABLES tollgate_controller tollgate_journal tollgate_worker
                LIBRARIES tollgate_job_submit tollgate_jobcomp tollgate_spank)
tollgate_engine(tollgate-spank SOURCES spank/entry.cpp TABLES tollgate_spank LIBRARIES tollgate_spank)
