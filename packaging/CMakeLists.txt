# What is installed besides the command and the plugins. The component cli is the package tollgate.

# tollgate_printed(FILE FOLDER WORD...) installs the output of `tollgate WORD...`.
function(tollgate_printed file folder)
  add_custom_command(OUTPUT ${file} COMMAND tollgate ${ARGN} > ${file} DEPENDS tollgate)
  target_sources(printed_files PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file})
  string(REGEX REPLACE "\\.bash$" "" name ${file})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${folder} RENAME ${name} COMPONENT cli)
endfunction()

set(TOLLGATE_SYSTEMD_DIR lib/systemd/system CACHE STRING "Where systemd units are installed")
set(TOLLGATE_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where zsh's completion is installed")

add_custom_target(printed_files ALL)
tollgate_printed(tollgate.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
tollgate_printed(tollgate.yaml.5 ${CMAKE_INSTALL_MANDIR}/man5 manual tollgate.yaml)
tollgate_printed(tollgate.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
tollgate_printed(_tollgate ${TOLLGATE_ZSH_DIR} completion zsh)
tollgate_printed(tollgate.schema.json ${CMAKE_INSTALL_DATADIR}/tollgate schema)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT cli)
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT cli)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/policies DESTINATION ${CMAKE_INSTALL_DATADIR}/tollgate COMPONENT cli)

# A service starts with a bare environment, in which a Slurm outside /usr would not be found.
set(slurm_environment "PATH=${slurm_prefix}/bin:/usr/local/bin:/usr/bin:/bin")
find_file(SLURM_CONF slurm.conf PATHS ${slurm_prefix}/etc PATH_SUFFIXES slurm NO_DEFAULT_PATH
          DOC "The slurm.conf that the systemd units name")
if(SLURM_CONF)
  string(APPEND slurm_environment " SLURM_CONF=${SLURM_CONF}")
endif()
foreach(unit tollgate-collect.service tollgate-reconcile.service)
  configure_file(systemd/${unit}.in ${unit} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION ${TOLLGATE_SYSTEMD_DIR} COMPONENT cli)
endforeach()
install(FILES systemd/tollgate-reconcile.timer DESTINATION ${TOLLGATE_SYSTEMD_DIR} COMPONENT cli)
install(FILES prometheus/alerts.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/tollgate COMPONENT cli)
