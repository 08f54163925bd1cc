#pragma once

#include <cstdint>

#include "job_submit/service.h"
#include "model/user.h"
#include "slurm/accounts.h"

namespace tollgate {

/// A job's owner, from the controller's own memory.
class LiveOwner final : public Owner {
 public:
  /// `submission` may say who the owner is, for as long as the cache does not know.
  LiveOwner(std::uint32_t uid, Service& service, const tg_request* submission = nullptr)
      : uid_(uid), service_(&service), submission_(submission) {}

  [[nodiscard]] std::optional<std::string> name() const override {
    if (unix_user() != nullptr) {
      return unix_user()->name;
    }
    return database_user() ? std::optional(database_user()->name) : std::nullopt;
  }
  [[nodiscard]] std::optional<Names> groups() const override {
    return unix_user() != nullptr ? std::optional(unix_user()->groups) : std::nullopt;
  }
  [[nodiscard]] bool is_operator() const override { return slurm::is_operator(uid_); }
  [[nodiscard]] std::string default_account() const override {
    return database_user() ? database_user()->default_account : "";
  }
  [[nodiscard]] std::optional<Association> association(std::string_view account,
                                                       std::string_view partition) const override {
    if (!association_ || association_->account != account || association_->partition != partition) {
      association_ = {std::string(account), std::string(partition), slurm::find_association(uid_, account, partition)};
    }
    return association_->found;
  }
  [[nodiscard]] std::optional<Funds> funds(std::string_view account, std::string_view partition,
                                           std::string_view unit) const override {
    auto funds = service_->budgets.funds(account, name().value_or(""), partition, unit);
    // Slurm will refuse a job for someone else's account, and no message is to show its funds before that.
    const bool is_anothers =
        funds && !association(account, partition) && service_->cluster.get(slurm::plugin.now())->enforces_associations;
    return is_anothers ? std::nullopt : funds;
  }
  [[nodiscard]] UserQueue queue() const override {
    return service_->budgets.books->queue.queue_of(uid_, current_instant());
  }

 private:
  // Each is looked up once, so that all rules see the same user.
  [[nodiscard]] const UnixUser* unix_user() const {
    if (!unix_user_) {
      unix_user_ = service_->names.find(uid_);
      if (const Names sent = !*unix_user_ && submission_ != nullptr ? slurm::sent_identity(*submission_) : Names();
          !sent.empty()) {
        unix_user_ = std::make_shared<const UnixUser>(UnixUser{sent.front(), {sent.begin() + 1, sent.end()}});
      }
    }
    return unix_user_->get();
  }
  [[nodiscard]] const std::optional<slurm::DatabaseUser>& database_user() const {
    if (!database_user_) {
      database_user_.emplace(slurm::find_user(uid_));
    }
    return *database_user_;
  }

  std::uint32_t uid_;
  Service* service_;
  const tg_request* submission_;
  mutable std::optional<std::shared_ptr<const UnixUser>> unix_user_;
  mutable std::optional<std::optional<slurm::DatabaseUser>> database_user_;
  struct LastAssociation {
    std::string account;
    std::string partition;
    std::optional<Association> found;
  };
  mutable std::optional<LastAssociation> association_;
};

}  // namespace tollgate
