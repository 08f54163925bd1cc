#include <fmt/format.h>
#include <sys/stat.h>

#include "acct/collect/ledger_guard.h"
#include "acct/ledger/ledger.h"
#include "cli/doctor/faults.h"
#include "core/result.h"
#include "core/units.h"
#include "runs/price_book.h"
#include "state/collect_status.h"

namespace tollgate::cli {
namespace {

void check_receivers(const DoctorInput& input, const CollectStatus& status, DoctorReport& report) {
  for (const ReceiverStatus& receiver : status.receivers) {
    if (!receiver.error.empty() && receiver.backlog > 0) {
      report.faults.push_back(
          {"delivery-failing",
           fmt::format("receiver `{}` has a backlog of {}: {}", receiver.name, receiver.backlog, receiver.error),
           fmt::format("mend the receiver, or correct {} and run",
                       (input.conf.path.parent_path() / kReceiversFileName).string()),
           "systemctl restart tollgate-collect"});
    }
    if (receiver.set_aside > 0) {
      report.faults.push_back(
          {"delivery-failing",
           fmt::format("receiver `{}` has rejected {} of the entries", receiver.name, receiver.set_aside),
           "once it will take them, run as SlurmUser", "tollgate collect --resend"});
    }
  }
}

void check_price_record(const DoctorInput& input, DoctorReport& report) {
  constexpr std::chrono::days kRemindFor{7};
  constexpr std::int64_t kEntriesSearched = 200'000;
  constexpr const char* kAction = "see what they paid, and `tollgate correct` any that is wrong";
  const StateFolder folder(state_save_location(input.conf));
  const std::string ahead = fmt::format("{}/*{}", folder.cards().string(), kAheadExtension);
  if (!paths_matching(ahead).empty()) {
    report.faults.push_back(
        {"price-record",
         "prices were changed while the controller's clock was ahead, so runs of that time may have paid others",
         std::string(kAction) + "; then run", "rm " + ahead});
  }
  try {
    acct::Ledger ledger(input.ledger, acct::Access::read);
    Names jobs;
    const acct::Selection recent{.dated_by = acct::DatedBy::recorded, .from = input.now - kRemindFor};
    const auto look = [&](const acct::SqlStatement& row) {
      if (acct::doubt_in(row.text(1)) == acct::Doubt::began_before_record) {
        jobs.emplace_back(row.text(0));
      }
    };
    ledger.scan("job, note", recent, look, std::max<std::int64_t>(ledger.last_number() - kEntriesSearched, 0));
    if (!jobs.empty()) {
      report.faults.push_back(
          {"price-record",
           fmt::format("{} of this week's runs started before the record of prices in {} begins, as "
                       "after its loss, and paid the prices of a later time",
                       jobs.size(), folder.cards().string()),
           kAction, "tollgate report --job " + printable(jobs.front())});
    }
  } catch (const Failure&) {
    return;  // the collector's status says why there is no ledger to read
  }
}

void check_journal_location(const SlurmConf& conf, DoctorReport& report) {
  const std::string named = conf.text("JobCompLoc");
  if (!lists_tollgate(conf.text("JobCompType")) || named.empty() || !state_is_in_reach(conf)) {
    return;
  }
  struct stat folder{};
  struct stat state{};  // which is SlurmUser's
  if (::stat(named.c_str(), &folder) != 0 || !S_ISDIR(folder.st_mode)) {
    report.notes.push_back(fmt::format("JobCompLoc at {} names no folder; remove that line if it was another plugin's",
                                       conf.place("JobCompLoc")));
  } else if (::stat(conf.text("StateSaveLocation").c_str(), &state) == 0 && state.st_uid != 0 &&
             folder.st_uid != state.st_uid && (folder.st_mode & (S_IWGRP | S_IWOTH)) == 0) {
    report.faults.push_back({"collector-stalled",
                             fmt::format("SlurmUser cannot write the journal to {}, which JobCompLoc at {} names",
                                         printable(named), conf.place("JobCompLoc")),
                             "remove that line, or give the folder to SlurmUser; then run", "scontrol reconfigure"});
  }
}

}  // namespace

void find_collector_faults(const DoctorInput& input, DoctorReport& report) {
  check_price_record(input, report);
  check_journal_location(input.conf, report);
  if (const auto fault = acct::read_ledger_fault(StateFolder(state_save_location(input.conf)))) {
    report.faults.push_back({"collector-stalled", *fault, "do one of these, and see the collector go on",
                             "journalctl --follow --unit tollgate-collect"});
    return;
  }
  const auto status = read_collect_status(collector_stem(input.ledger, StateFolder(state_save_location(input.conf))));
  if (status && !status->is_stale(input.now)) {
    for (const std::string& problem : status->problems) {
      report.faults.push_back({"collector-stalled", "runs do not reach the ledger: " + problem,
                               "mend that cause, and see the collector take them up",
                               "journalctl --follow --unit tollgate-collect"});
    }
    check_receivers(input, *status, report);
    for (const std::string& cluster : status->silent_clusters) {
      report.faults.push_back(
          {"shared-ledger",
           fmt::format("the cluster {} shares the funds and is silent, so what it has stays its own",
                       printable(cluster)),
           "start its controller and its collector or, if it is gone, run",
           fmt::format("tollgate clusters --take-back {} --force", printable(cluster))});
    }
  } else if (!lists_tollgate(input.conf.text("JobCompType"))) {
    return;
  } else if (!status && !state_is_in_reach(input.conf)) {
    report.notes.emplace_back("the collector was not checked, since it runs on the controller");
  } else {
    report.faults.push_back({"collector-stalled",
                             fmt::format("`tollgate collect` is not at work, so finished runs wait in the journal: {}",
                                         status ? fmt::format("it last wrote its status {} ago",
                                                              format_duration(input.now - status->heartbeat))
                                                : status.error().text()),
                             "run", "systemctl enable tollgate-collect && systemctl restart tollgate-collect"});
  }
}

}  // namespace tollgate::cli
