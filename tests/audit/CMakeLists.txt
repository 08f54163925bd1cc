# The auditor links none of the product's libraries.
add_library(auditor STATIC auditor.cpp)
target_include_directories(auditor PUBLIC ${PROJECT_SOURCE_DIR}/tests)

add_executable(audit main.cpp)
target_link_libraries(audit PRIVATE auditor nlohmann_json::nlohmann_json)
if(TARGET test_tools)
  add_dependencies(test_tools audit)
endif()
