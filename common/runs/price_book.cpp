#include "runs/price_book.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/file.h"
#include "core/result.h"
#include "policy/billing/billing.h"

namespace tollgate {
namespace {

std::shared_ptr<const PolicySnapshot> make_snapshot(std::shared_ptr<const Policy> policy, PolicyFiles files) {
  std::string fingerprint = price_fingerprint(files);
  return std::make_shared<const PolicySnapshot>(
      PolicySnapshot{std::move(policy), std::move(files), std::move(fingerprint)});
}

}  // namespace

std::shared_ptr<const PolicySnapshot> read_snapshot(const std::filesystem::path& path, Diagnostics& diagnostics) {
  PolicyFiles files{.policy = or_throw(read_file(path))};
  const auto read_named = [&](const std::string& name) {
    auto content = read_file(path.parent_path() / name);
    files.named[name] = content ? *content : "";
    return content;
  };
  auto policy = load_policy({path.string(), files.policy}, read_named, diagnostics);
  return policy ? make_snapshot(std::move(policy), std::move(files)) : nullptr;
}

Result<std::shared_ptr<const PolicySnapshot>> restore_snapshot(const std::string& name, PolicyFiles files) {
  Diagnostics diagnostics;
  auto policy = load_policy(
      {name, files.policy}, [&](const std::string& named) { return Result(files.named[named]); }, diagnostics);
  if (!policy) {
    return Error{fmt::format("cannot load {}: {}", printable(name), diagnostics.front().message)};
  }
  return make_snapshot(std::move(policy), std::move(files));
}

Run run_to_price(const FinishedRun& run) {
  auto tres = parse_tres_counts(run.tres);
  if (!tres) {
    throw bad_input("AllocTRES: " + tres.error().text());
  }
  return {run.partition, run.account,     run.qos, run.user,    run.state,         std::move(*tres),
          run.start,     run.paid_time(), {},      run.cluster, run.before_resize, run.reservation};
}

PriceBook::PriceBook(std::shared_ptr<const PolicySnapshot> current, std::optional<LocalCluster> installation)
    : current_(std::move(current)) {
  if (installation) {
    auto record = list_recorded_cards(installation->state);
    if (!record) {
      throw Failure(record.error().text() +
                    "; it says which prices were in force when, so run this as SlurmUser, or give --no-record");
    }
    record_ = std::move(*record);
    cluster_ = std::move(installation->cluster);
    tracks_gpus_ = installation->tracks_gpus;
  }
}

const PolicySnapshot& PriceBook::recorded(const RecordedCard& card) {
  auto& snapshot = loaded_[card.from];
  if (!snapshot) {
    snapshot = or_throw(restore_snapshot(card.path.string(), or_throw(read_packed_policy(card.path))));
  }
  return *snapshot;
}

const PolicySnapshot& PriceBook::newest() {
  if (!current_ && record_.empty()) {
    throw Failure("there is no good policy to price runs by");
  }
  return current_ ? *current_ : recorded(record_.back());
}

const PolicySnapshot& PriceBook::snapshot_for(const FinishedRun& run) {
  const auto later = std::ranges::upper_bound(record_, run.start, {}, &RecordedCard::from);
  if (later != record_.begin() && is_local(run)) {
    const PolicySnapshot& snapshot = recorded(*std::prev(later));
    if (snapshot.policy->billing && snapshot.policy->billing->card_at(run.start) != nullptr) {
      return snapshot;
    }
  }
  return newest();
}

}  // namespace tollgate
