#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "core/instant.h"
#include "expr/vocabulary.h"
#include "forecast/forecaster.h"
#include "model/cluster.h"
#include "model/request.h"
#include "model/user.h"
#include "policy/fields/fields.h"

namespace tollgate {

struct Policy;
struct Totals;

/// What fields need of pricing/, which lies above this library.
struct JobPrices {
  const Policy* policy = nullptr;
  Value (*cost)(const JobView&) = nullptr;
  std::string (*unit)(const JobView&) = nullptr;
};

/// What is worked out once for a submission or an update, however often it is rewritten or judged. It borrows the
/// cluster.
class Memo {
 public:
  explicit Memo(const Cluster& cluster) : forecaster(cluster) {}

  /// What `parse` makes of a long option, such as a host list.
  const Value& parsed(Value (*parse)(std::string_view), std::string_view text);

  Forecaster forecaster;
  /// It has the shares of the GPU types. Null until rules run.
  const Policy* policy = nullptr;
  /// What the other components of a heterogeneous job may get; null if there are none.
  const Totals* other_components = nullptr;
  /// Empty until rules run, and without `billing`.
  JobPrices prices;
  /// A rule or a price has read the job's time limit.
  bool has_read_time = false;
  /// See WholeJob::is_rehearsal.
  bool is_rehearsal = false;
  /// Fixed fields and the parts of expressions that read no others, each under its address.
  std::map<const void*, std::optional<Value>> fixed;

 private:
  struct Parsed {
    Value (*parse)(std::string_view);
    std::string text;
    Value value;
  };
  std::forward_list<Parsed> parsed_;
};

/// What stays the same while one job is judged.
struct JobContext {
  JobContext(Memo& kept, const Owner& job_owner, const Request& typed, Instant time)
      : memo(kept), cluster(kept.forecaster.cluster()), owner(job_owner), given(typed), now(time) {}

  Memo& memo;
  const Cluster& cluster;
  const Owner& owner;
  /// What the user typed; for an update, only what changes.
  const Request& given;
  Instant now;
};

/// Positions in a job's lists, as in --qos=high,low. Slurm may run it under any of them.
struct Choice {
  std::size_t qos = 0;
  std::size_t reservation = 0;
  bool operator==(const Choice&) const = default;
};

/// A job as rules see it in one of its partitions. What is costly is worked out when first read, and kept, so a view is
/// made anew whenever its request changes. It borrows all that it is given.
class JobView final : public Bindings {
 public:
  /// A partition that the cluster lacks is seen as one with no nodes. `old` is the job before an update.
  JobView(const JobContext& context, const Request& request, const std::string& partition, const JobView* old = nullptr,
          Choice choice = {});

  [[nodiscard]] Value read(Slot slot) const override;
  [[nodiscard]] Value read_sign(Slot slot) const override;
  [[nodiscard]] std::optional<Value>* place_for(const void* key) const override;

  [[nodiscard]] const JobContext& context() const { return *context_; }
  [[nodiscard]] const Request& request() const { return *request_; }
  [[nodiscard]] const Partition& partition() const { return *partition_; }
  [[nodiscard]] const JobView* old() const { return old_; }
  [[nodiscard]] Choice choice() const { return choice_; }
  [[nodiscard]] const Forecast& forecast() const;
  [[nodiscard]] const std::string& account() const;
  /// One name, also where the job lists several.
  [[nodiscard]] const std::string& qos() const;
  [[nodiscard]] std::string_view reservation() const;
  [[nodiscard]] std::chrono::minutes time() const;

 private:
  const JobContext* context_;
  const Request* request_;
  const Partition* partition_;
  const JobView* old_;
  Choice choice_;
  std::shared_ptr<const Partition> unknown_partition_;
  mutable const Forecast* forecast_ = nullptr;
  mutable std::optional<std::string> account_;
  mutable std::optional<std::string> qos_;
  mutable std::optional<std::string_view> reservation_;
  mutable std::optional<std::chrono::minutes> time_;
};

/// All the views of one request. Those for each QOS and reservation are made only if a rule reads these. It borrows
/// all that it is given.
class JobViews {
 public:
  /// Each view is paired with the one in `old` that is most like it.
  JobViews(const JobContext& context, const Request& request, const JobViews* old = nullptr);

  /// One for each partition, and at least one, times one for each entry of `lists`.
  [[nodiscard]] const std::vector<JobView>& of(Lists lists = {}) const;

 private:
  [[nodiscard]] Choice sizes_for(Lists lists) const;
  [[nodiscard]] const JobView* most_like(std::string_view partition, Choice choice, Lists lists) const;

  const JobViews* old_;
  /// How many entries each list has.
  Choice sizes_;
  /// The views by partition alone, also by QOS, also by reservation, and by all three.
  mutable std::array<std::vector<JobView>, 4> views_;
};

}  // namespace tollgate
