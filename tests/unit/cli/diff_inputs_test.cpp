#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "cli/diff/inputs.h"
#include "cli/diff/probe.h"
#include "policy/fields/fields.h"
#include "sbatch/command_line.h"

namespace tollgate::cli::diff {
namespace {

using Catch::Matchers::ContainsSubstring;

void check_sbatch_has(std::string_view option) {
  INFO("add " << option << " to kKnownOptions in common/sbatch/options.cpp");
  const auto command = read_job_command({"sbatch", std::string(option) + "=1"}, Cluster(), {});
  CHECK_THAT(command ? "" : command.error().text(),
             !ContainsSubstring("unknown option") && !ContainsSubstring("ambiguous"));
}

void check_scontrol_has(std::string_view key) {
  INFO("add " << key << " to kUpdateKeys in common/sbatch/scontrol_update.cpp");
  const auto command = read_update_command({"scontrol", "update", std::string(key) + "=1"}, Request(), {});
  CHECK_THAT(command ? "" : command.error().text(), !ContainsSubstring("a job has no"));
}

}  // namespace

TEST_CASE("diff varies every field of a job") {
  for (const Field& field : job_fields()) {
    INFO("give the field `" << field.name << "` its `option`, or name it in a row of cli/diff/inputs.cpp");
    // No user can submit an AdminComment.
    CHECK(std::ranges::any_of(inputs(), [&](const Input& it) { return it.bears_on(field.name); }) ==
          (field.name != "admin_comment"));
  }
}

TEST_CASE("a new field with an option is varied with no row of its own") {
  const std::vector<Field> fields{{.name = "cores_per_socket", .type = Type::number, .option = "--cores-per-socket"},
                                  {.name = "delay_boot", .type = Type::duration, .option = "--delay-boot"},
                                  {.name = "time", .type = Type::duration, .option = "--time"}};
  const std::vector<Input> all = inputs_for(fields);
  REQUIRE(all.size() == inputs_for({}).size() + 2);
  const Input& cores = all[all.size() - 2];
  CHECK(cores.sets == "cores_per_socket");
  const DiffExample example = example_of({{{&cores, {4}}, {&all.back(), {90}}}, {{&cores, {2}}}}, {});
  CHECK(example.submitted == Names{"sbatch", "--cores-per-socket=4", "--delay-boot=01:30:00"});
  CHECK(example.command == Names{"scontrol", "update", "ReqCores=2"});
}

TEST_CASE("the clients have every option and key that a member, a field or diff names") {
  for_each_member([](auto /*member*/, const MemberSpelling& spelling) {
    if (!spelling.option.empty()) {
      check_sbatch_has(spelling.option);
    }
    if (!spelling.key.empty()) {
      check_scontrol_has(spelling.key);
    }
  });
  for (const Field& field : job_fields()) {
    if (!field.option.empty()) {
      check_sbatch_has(field.option);
    }
  }
  for (const Input& input : inputs()) {
    if (input.name.starts_with("--")) {
      check_sbatch_has(input.name);
    }
    if (!input.key.empty()) {
      check_scontrol_has(input.key.substr(0, input.key.find('=')));
    }
  }
}

}  // namespace tollgate::cli::diff
