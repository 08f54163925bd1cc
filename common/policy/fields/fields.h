#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "expr/type.h"
#include "expr/value.h"
#include "expr/vocabulary.h"
#include "forecast/forecast.h"
#include "model/request.h"

namespace tollgate {

class JobView;

/// The name service has not yet answered for the job's owner. That is no fault of the policy's or of the job's.
struct OwnerNotYetKnown : EvaluationError {
  OwnerNotYetKnown() : EvaluationError("the name service has not answered for this user yet") {}
};

/// Which of a job's lists, as in --qos=high,low, something depends on. It is tried with each of their entries.
struct Lists {
  bool qos = false;
  bool reservation = false;
};

/// What a name in a policy is the name of.
enum class NameKind : std::uint8_t {
  partition,
  gpu_type,
  qos,
  account,
  user,
  group,
  reservation,
  license,
  node,
  feature,
  cluster
};

/// A value that a rule can read, and perhaps write. The loader, expressions, schema and reference are all derived from
/// the tables of fields.
struct Field {
  /// Edits `request`, which `view` shows as it was before the rule. Throws EvaluationError or RequestError.
  using Writer = void (*)(Request& request, const Value& value, const JobView& view);

  /// What the value is, where loading, matching or a message must know more than its type.
  enum class Content : std::uint8_t {
    other,
    /// A comma in it separates nothing.
    free_text,
    /// Slurm ignores its case.
    lower_case,
    partition,
    /// For a job that names no type, `match` tries each that it may get.
    gpu_type,
    hosts,
    resources,
    time_limit,
    array_throttle,
    /// Too long to be matched or shown.
    script,
  };
  /// What alone decides the value.
  enum class Origin : std::uint8_t {
    other,
    partition,
    cluster,
    /// The job's price or its account's funds.
    price,
    /// The owner's other jobs.
    queue,
    /// All the components of a heterogeneous job.
    components,
  };

  std::string_view name;
  Type type;
  std::string_view description;
  /// Reads the value with Slurm's defaults filled in. It is null for a quantity, which is read from the forecast.
  Value (*read)(const JobView&) = nullptr;
  std::optional<Quantity> quantity = std::nullopt;
  /// What `typed`, a request or a change, states outright; not present if it states nothing.
  Value (*stated)(const Request& typed, const JobView&) = nullptr;
  /// A null value clears the field.
  Writer write = nullptr;
  /// The writer for `default`, where that takes more than writing a field that is not stated.
  Writer fill = nullptr;
  Writer add = nullptr;
  /// For messages: "{} CPUs on a node".
  std::string_view phrase = {};
  /// The sbatch option that sets just this field.
  std::string_view option = {};
  Lists lists = {};
  /// It is costly to read or to search, and the same in every view of a submission, whatever the rules rewrite.
  bool is_fixed = false;
  Content content = Content::other;
  Origin origin = Origin::other;
  /// For a list, the text that the user typed, which messages show in its place.
  Request::Text Request::* typed_as = nullptr;
  /// Slurm fills it in where the job states none, so `explain` always shows it.
  bool has_default = false;
  /// Its stated value follows from other fields, so a change to it is reported by those.
  bool is_derived = false;
  /// The name of another field. Where both change, only the other's change is reported.
  std::string_view reported_by = {};
  /// Rules are indexed by the field that they match with the highest rank, which excludes most jobs. 0 for none.
  int index_rank = 0;
  /// What it holds the names of, where `content` does not say.
  std::optional<NameKind> refers_to = std::nullopt;
  /// For a range that is no quantity of the forecast. `read` then gives the least.
  Value (*read_most)(const JobView&) = nullptr;
  /// The quantity that it adds up over a heterogeneous job.
  std::optional<Quantity> sums = std::nullopt;
  /// A number that need not be whole.
  bool takes_fractions = false;

  /// It has a least and a most.
  [[nodiscard]] bool has_range() const { return quantity || read_most != nullptr; }

  /// The kind of name that it holds. `check` looks up such names where a policy compares or writes them.
  [[nodiscard]] std::optional<NameKind> name_kind() const {
    if (content == Content::partition || content == Content::gpu_type) {
      return content == Content::partition ? NameKind::partition : NameKind::gpu_type;
    }
    return content == Content::hosts ? NameKind::node : refers_to;
  }
  /// The names of that kind in a value that is spelt as Slurm takes it.
  [[nodiscard]] Names names_in(const std::string& text) const;

  /// Reads the field. Of a range it gives the least.
  [[nodiscard]] Value value(const JobView& view) const;
  /// The same as `value`, but of a range it gives the most.
  [[nodiscard]] Value most(const JobView& view) const;
};

/// The fields of `job`, `given` and `old`.
[[nodiscard]] std::span<const Field> job_fields();

/// What rules know besides the job, by full name: `user.name`, `partition.max_time`, `now`.
[[nodiscard]] std::span<const Field> fact_fields();

/// Null if there is none.
[[nodiscard]] const Field* find_field(std::span<const Field> fields, std::string_view name);

[[nodiscard]] const Field& field_of(Quantity quantity);

/// The prefix through which a field is read.
enum class Scope : std::uint8_t { job, most, given, old, old_most, fact };

struct Variable {
  Scope scope;
  const Field* field;
};

[[nodiscard]] Slot slot_of(Variable variable);
[[nodiscard]] Variable variable_at(Slot slot);
/// `job` or `fact`, by the table that holds the field.
[[nodiscard]] Variable plain_variable(const Field& field);

/// `constants` with every field added: what a rule's expressions see.
[[nodiscard]] Vocabulary rule_vocabulary(Vocabulary constants);

}  // namespace tollgate
