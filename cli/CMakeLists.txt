file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tollgate ${sources} )
target_include_directories(tollgate PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tollgate PRIVATE tollgate_acct tollgate_questions CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(tollgate PRIVATE TOLLGATE_VERSION="${PROJECT_VERSION}")
# GCC gives this warning for the destructor of a Result, depending on what it inlines.
target_compile_options(tollgate PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-free-nonheap-object>)
set_target_properties(tollgate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 is slow to compile, and only this file needs it.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
install(TARGETS tollgate COMPONENT cli)
