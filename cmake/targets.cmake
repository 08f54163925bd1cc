# tollgate_library(NAME [DEPENDENCY...]): the static library tollgate_NAME, from the C++ files in and below this
# folder.
function(tollgate_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  add_library(tollgate_${name} STATIC ${sources})
  target_link_libraries(tollgate_${name} PUBLIC ${ARGN})
endfunction()

# tollgate_test(NAME [DEPENDENCY...]): the Catch2 program test_NAME, from the folder NAME.
function(tollgate_test name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE Catch2::Catch2WithMain ${ARGN})
  target_include_directories(test_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(test_${name} PRIVATE TOLLGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(test_${name} PRIVATE -O0)  # optimising test code costs more time than it saves
  add_test(NAME ${name} COMMAND test_${name})
endfunction()
