#include "cli/live/controller_question.h"

#include <fmt/format.h>

#include "cli/live/process.h"
#include "cli/support/accounting.h"

namespace tollgate::cli {

Result<Json> ask_controller(std::string_view name, const std::string& question, std::string_view subject,
                            const std::string& away_from_slurm) {
  const auto said = all_said_by(
      {"sbatch", "--test-only", fmt::format("--job-name={}", name), "--comment=" + question, "--wrap=true"});
  if (!said) {
    return Error{said.error().text(), away_from_slurm};
  }
  // In a federation every sibling answers.
  const auto conf = local_slurm_conf();
  const std::string cluster = conf ? to_lower(conf->text("ClusterName")) : "";
  const Names lines = split(*said, '\n');
  for (const std::string& line : lines) {
    const std::size_t mark = line.find(fmt::format("{} {{", name));
    if (Json answer = Json::parse(mark == std::string::npos ? "" : line.substr(mark + name.size()), nullptr, false);
        answer.is_object() && (cluster.empty() || answer.value("cluster", cluster) == cluster)) {
      return answer.contains("error") ? Result<Json>(Error{printable(answer["error"].get<std::string>())})
                                      : Result<Json>(std::move(answer));
    }
  }
  return Error{fmt::format("the controller gave no {}; sbatch said: {}", subject, printable(join(lines, " ")))};
}

}  // namespace tollgate::cli
