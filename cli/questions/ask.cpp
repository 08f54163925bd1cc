#include "cli/questions/ask.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <random>
#include <thread>

#include "cli/support/accounting.h"
#include "core/process.h"
#include "questions/message.h"

namespace tollgate::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::minutes kLongestWait{2};
constexpr std::chrono::milliseconds kLongestPause{1000};

/// A configless login node has no slurm.conf.
std::string name_of_local_cluster() {
  if (const auto conf = local_slurm_conf()) {
    return to_lower(conf->text("ClusterName"));
  }
  const auto config = output_of({"scontrol", "show", "config"});
  std::string name;
  if (!config || !RE2::PartialMatch(*config, R"((?m)^ClusterName *= *(\S+))", &name)) {
    throw Unanswered(config ? "scontrol names no cluster" : config.error().text(), false);
  }
  return to_lower(name);
}

/// Without what sbatch would take for options, which may send it to another cluster or make it fail.
Names environment_for_sbatch() {
  Names entries = current_environment();
  std::erase_if(entries, [](const std::string& it) {
    return RE2::PartialMatch(it, "^(SBATCH_|SLURM_(CLUSTERS|HINT|HOSTFILE)=)");
  });
  return entries;
}

/// In a federation every sibling replies.
std::optional<Json> reply_of(const Json& cluster, const std::string& said) {
  for (const std::string& line : split(said, '\n')) {
    const std::size_t mark = line.find(fmt::format("{} {{", kQuestionMark));
    Json reply = Json::parse(mark == std::string::npos ? "" : line.substr(mark + kQuestionMark.size()), nullptr, false);
    if (reply.is_object() && reply["cluster"] == cluster) {
      return reply;
    }
  }
  return std::nullopt;
}

Json reply_to(const Json& question, const std::string& script) {
  const Names words{"sbatch", "--test-only", fmt::format("--job-name={}", kQuestionMark),
                    "--comment=" + message_text(question)};
  // sbatch would go on to wait for a sibling that hangs.
  const auto has_reply = [&](const std::string& said) { return reply_of(question["cluster"], said).has_value(); };
  const auto ended = run_process(
      {.words = words, .input = script, .environment = environment_for_sbatch(), .has_said_enough = has_reply});
  if (!ended) {
    throw Unanswered(ended.error().text(), false);
  }
  if (auto reply = reply_of(question["cluster"], ended->err)) {
    return std::move(*reply);
  }
  throw Unanswered(fmt::format("tollgate in the controller gave no answer, and `tollgate doctor` tells its admins why; "
                               "sbatch said: {}",
                               ended->was_too_slow ? "nothing" : join(split(ended->err, '\n'), " ")),
                   true);
}

}  // namespace

Json ask_controller(std::string_view name, Json details, const std::string& enclosed) {
  static const std::string kCluster = name_of_local_cluster();
  std::random_device random;
  details.update({{"version", kQuestionVersion},
                  {"cluster", kCluster},
                  {"question", name},
                  {"ticket", fmt::format("{:x}{:x}", random(), random())}});
  const std::string script = std::string(kQuestionScriptOpening) + enclosed;
  if (script.size() > kLongestQuestionScript) {
    throw Failure(
        fmt::format("the command and its script are over the limit of {} MiB for a question; shorten the script",
                    kLongestQuestionScript >> 20U));
  }
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  std::string pieces;
  std::chrono::milliseconds pause = 20ms;
  for (int piece = 0; std::chrono::steady_clock::now() < deadline;) {
    details["piece"] = piece;
    Json reply = reply_to(details, piece == 0 ? script : std::string(kQuestionScriptOpening));
    if (reply.contains("error")) {
      throw Failure(text_in(reply, "error"));
    }
    if (reply.contains("answer")) {
      return std::move(reply["answer"]);
    }
    if (reply.contains("piece")) {
      pieces += text_in(reply, "piece");
      ++piece;
    } else {
      std::this_thread::sleep_for(reply.contains("is_over_share") ? kLongestPause : pause);
      pause = std::min(pause * 5 / 4, kLongestPause);
    }
    if (reply.value("is_last", false)) {
      return Json::parse(pieces);
    }
  }
  throw Failure(fmt::format("the controller has not answered within {} minutes; ask fewer questions at once",
                            kLongestWait.count()));
}

}  // namespace tollgate::cli
