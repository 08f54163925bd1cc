#include "job_submit/output/decision_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "core/descriptor.h"
#include "core/file.h"
#include "sbatch/request_words.h"
#include "state/decision_job_ids.h"

namespace tollgate {
namespace {

std::vector<RecordedNote> recorded_notes(const std::vector<RuleNote>& notes) {
  std::vector<RecordedNote> recorded;
  for (const RuleNote& note : notes) {
    recorded.push_back({"", note.rule, note.text});
  }
  return recorded;
}

void add_request(const LoggedDecision& decision, DecisionRecord& record) {
  if (decision.request) {
    const Request& request = *decision.request;
    (decision.hook == Hook::update ? record.job : record.command) =
        submission_words(request, decision.options, *decision.cluster);
    record.host = request.submit_host.value_or("");
    record.work_dir = request.work_dir.value_or("");
  }
  if (decision.change) {
    const bool is_of_several = !decision.accepted_job_ids.empty() || !decision.refused_job_ids.empty();
    record.command = update_words(is_of_several ? decision.whole_job_id : decision.job_id, *decision.change);
    if (decision.priority) {
      record.command.push_back(fmt::format("Priority={}", *decision.priority));
    }
  }
}

}  // namespace

DecisionRecord record_of(const LoggedDecision& decision, std::string user) {
  DecisionRecord record{.at = decision.at,
                        .hook = std::string(name_of(decision.hook)),
                        .accepted = decision.accepted,
                        .user = std::move(user),
                        .uid = decision.uid,
                        .caller_uid = decision.caller_uid,
                        .job_id = decision.job_id,
                        .job_name = decision.job_name,
                        .partition = decision.partition,
                        .account = decision.account,
                        .policy = decision.policy_hash,
                        .id = decision.id,
                        .component = decision.component,
                        .whole_job_id = decision.whole_job_id,
                        .shortened = decision.shortened,
                        .exceptions = recorded_notes(decision.exceptions)};
  for (const JobChange& change : decision.rewrites) {
    record.rewrites.push_back({"", change.rule, change.in_words()});
  }
  for (const Finding& finding : decision.findings) {
    record.findings.push_back({std::string(name_of(finding.kind)), finding.rule, finding.message});
  }
  JobIds accepted = format_job_ids(decision.accepted_job_ids);
  JobIds refused = format_job_ids(decision.refused_job_ids);
  record.accepted_job_ids = std::move(accepted.text);
  record.refused_job_ids = std::move(refused.text);
  record.shortened = record.shortened || accepted.has_gaps || refused.has_gaps;
  add_request(decision, record);
  if (decision.comparison) {
    record.comparison = record_of(*decision.comparison, *decision.cluster, decision.at);
  }
  return record;
}

Result<> append_decisions(const std::filesystem::path& path, std::string lines) {
  struct stat facts{};
  const Descriptor file(::open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!file || ::fstat(file.get(), &facts) != 0) {
    return file_error("write", path);
  }
  if ((facts.st_mode & S_IRWXO) != 0 && ::fchmod(file.get(), facts.st_mode & (S_IRWXU | S_IRWXG)) != 0) {
    return file_error("hide from other users", path);
  }
  // A crash may have left half a line.
  if (char last = 0; ::pread(file.get(), &last, 1, facts.st_size - 1) == 1 && last != '\n') {
    lines.insert(0, 1, '\n');
  }
  if (!write_all(file.get(), lines)) {
    Error error = file_error("write", path);
    // Half a line would spoil the next one too.
    return ::ftruncate(file.get(), facts.st_size) == 0 ? error : file_error("cut half a line from", path);
  }
  return {};
}

}  // namespace tollgate
