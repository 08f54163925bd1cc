# entry.cpp and worker/ are the sources of the engine's two files.
add_library(tollgate_spank STATIC client.cpp host.cpp job_output.cpp step_plugin.cpp subprocess.cpp)
target_include_directories(tollgate_spank PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tollgate_spank PUBLIC tollgate_model ${CMAKE_DL_LIBS})
