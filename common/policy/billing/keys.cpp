#include "policy/billing/keys.h"

#include <array>

#include "policy/billing/billing.h"

namespace tollgate {
namespace {

constexpr std::string_view kBillingText = R"({"type": "string"})";
constexpr std::string_view kBillingFlag = R"({"type": "boolean"})";
constexpr std::string_view kBillingNames = R"({"$ref": "#/definitions/names"})";
constexpr std::string_view kRateTable =
    R"({"type": "object", "additionalProperties": {"$ref": "#/definitions/number"}})";
constexpr std::string_view kRoundingSchema = R"({"anyOf": [{"enum": ["down", "up", "nearest"]},
    {"type": "object", "propertyNames": {"enum": ["down", "up", "nearest"]}, "minProperties": 1, "maxProperties": 1}]})";

constexpr Key kCombineKey{"combine", R"({"enum": ["sum", "max"]})",
                          "How a table's terms make the hourly rate: their `sum` (the default), or the `max` of CPUs, "
                          "memory, nodes, GPUs and each other GRES, with licences and the rest added."};
constexpr Key kMinimumKey{"minimum",
                          R"({"anyOf": [{"$ref": "#/definitions/minimum"}, {"type": ["string", "number"]}]})",
                          "The least that a run pays for: a time such as `15m`, a charge, or a map with both."};
constexpr Key kRoundKey{"round", R"({"$ref": "#/definitions/round"})", "What is rounded. By default nothing is."};
constexpr Key kRunMatchKey{"match", R"({"$ref": "#/definitions/run_match"})", "The runs that it is for."};
constexpr Key kRunWhenKey{"when", R"({"type": ["string", "boolean"]})", "An expression that must hold too."};

constexpr std::array kBillingKeys{
    Key{"unit", kBillingText, "What charges are counted in, such as `SU` or `GPU-hour`.", true},
    Key{"slurm_scale", R"({"$ref": "#/definitions/number"})",
        "How many of Slurm's billing units make one `unit` an hour. The default is 1."},
    Key{"weights", kBillingFlag, "`false` leaves the partitions' TRESBillingWeights alone."},
    Key{"quotes", kBillingFlag, "Whether every job is told the most that it can cost."},
    Key{"receipts", kBillingFlag, "Whether a batch job's standard error ends with what it cost."},
    Key{"shares_per_gpu", kRateTable,
        "How many of `shard`, `shard:TYPE`, `mps` or `mps:TYPE` make one GPU. A run with those then pays its share of "
        "the GPU's price."},
    Key{"budgets", R"({"$ref": "#/definitions/budgets"})", "Holds each account to its grants."},
    Key{"ledger", kBillingText, "Where commands find the ledger: a file, or `postgresql://HOST/DATABASE`."},
    kCombineKey,
    Key{"cards", R"({"type": "array", "items": {"$ref": "#/definitions/card"}, "minItems": 1})",
        "The rate cards. A run pays by the one in force when it started.", true},
};

constexpr std::array kBudgetKeys{
    Key{"when_short", R"({"enum": ["wait", "refuse", "allow"]})",
        "A job that does not fit is made to `wait` (the default; `refuse` with no gate), is refused with `refuse`, "
        "which "
        "counts queued jobs too, or runs with `allow`."},
    Key{"without_grant", R"({"enum": ["allow", "short"]})",
        "An account that never had a grant, and whose parents had none, has no budget with `allow` (the default), or "
        "has nothing with `short`."},
};

constexpr std::array kCardKeys{
    Key{"from", R"({"$ref": "#/definitions/date"})",
        "When it comes into force. One card may go without, and is then the oldest."},
    Key{"prices", R"({"type": "array", "items": {"$ref": "#/definitions/price"}})",
        "A run pays the first that matches.", true},
    Key{"factors", R"({"type": "array", "items": {"$ref": "#/definitions/factor"}})",
        "Each that matches multiplies the charge."},
    kCombineKey,
    kMinimumKey,
    kRoundKey,
};

constexpr std::array kPriceKeys{
    kRunMatchKey,
    kRunWhenKey,
    Key{"per_hour",
        R"({"type": ["object", "string", "number"], "additionalProperties": {"$ref": "#/definitions/number"}})",
        "An expression, or a table of prices for `cpu`, `memory` (a GiB), `node`, `gpu`, `gpu:TYPE` and any other "
        "TRES. "
        "`{}` is free.",
        true},
    kCombineKey,
    Key{"plus", kRateTable, "A table whose terms are added to `per_hour`, also under `combine: max`."},
    Key{"unit", kBillingText, "Its own unit. Different units are never added up."},
    Key{"weights", kRateTable, "The table that Slurm bills by, where `per_hour` is not one. `slurm_scale` applies."},
    kMinimumKey,
    kRoundKey,
};

constexpr std::array kFactorKeys{
    Key{"name", kBillingText, "What a charge's working calls it."},
    kRunMatchKey,
    kRunWhenKey,
    Key{"times", R"({"type": ["string", "number"]})", "A number or an expression.", true},
};

constexpr std::array kRunMatchKeys{
    Key{"partition", kBillingNames, "The partition, or one of a list."},
    Key{"cluster", kBillingNames, "The cluster's name."},
    Key{"qos", kBillingNames, "The QOS."},
    Key{"account", kBillingNames, "The account."},
    Key{"user", kBillingNames, "The job's owner."},
    Key{"reservation", kBillingNames, "The reservation that it ran in."},
    Key{"state", kBillingNames, "How the run ended, such as `NODE_FAIL`."},
    Key{"time_of_day", kBillingNames, "When the run started, such as `20:00-06:00`. The end is not included."},
    Key{"weekday", kBillingNames, "The day on which the run started, such as `[saturday, sunday]`."},
};

constexpr std::array kMinimumKeys{
    Key{"time", R"({"$ref": "#/definitions/duration"})", "A shorter run pays for this long."},
    Key{"charge", R"({"$ref": "#/definitions/number"})", "A run that is not free pays at least this."},
};

constexpr std::array kRoundKeys{
    Key{"per_hour", kRoundingSchema,
        "The hourly rate, before factors: `down`, `up` or `nearest` to a whole number, or with a step, as in "
        "`{up: 0.5}`."},
    Key{"time", kRoundingSchema, "The time that is paid for, as in `{up: 1m}`."},
    Key{"charge", kRoundingSchema, "The run's charge, as in `{nearest: 0.01}`."},
};

}  // namespace

constexpr Section kBillingSection{"billing", "`billing`", kBillingKeys};
constexpr Section kBudgetSection{"budgets", "`budgets`", kBudgetKeys};
constexpr Section kCardSection{"card", "a rate card", kCardKeys};
constexpr Section kPriceSection{"price", "a price", kPriceKeys};
constexpr Section kFactorSection{"factor", "a factor", kFactorKeys};
constexpr Section kRunMatchSection{"run_match", "the `match` of a price or factor", kRunMatchKeys};
constexpr Section kMinimumSection{"minimum", "a minimum", kMinimumKeys};
constexpr Section kRoundSection{"round", "`round`", kRoundKeys};

std::span<const Section> billing_sections() {
  static constexpr std::array kSections{kBillingSection, kBudgetSection,   kCardSection,    kPriceSection,
                                        kFactorSection,  kRunMatchSection, kMinimumSection, kRoundSection};
  return kSections;
}

const std::vector<BillingVariable>& billing_variables() {
  // Never destroyed: the controller's threads outlive static destructors.
  static const auto* const variables = new std::vector<BillingVariable>{
      {"job.partition", Type::text, "The partition that it ran in.", BillingSlot::partition},
      {"job.account", Type::text, "The account that pays.", BillingSlot::account},
      {"job.qos", Type::text, "The QOS.", BillingSlot::qos},
      {"job.reservation", Type::text, "The reservation that it ran in; empty for none.", BillingSlot::reservation},
      {"job.state", Type::text, "How the run ended, as sacct names it: `COMPLETED`, `NODE_FAIL`.", BillingSlot::state},
      {"job.cpus", Type::number, "The CPUs that it held.", BillingSlot::cpus},
      {"job.memory", Type::size, "The memory that it held, on all nodes together.", BillingSlot::memory},
      {"job.nodes", Type::number, "The nodes that it ran on.", BillingSlot::nodes},
      {"job.gpus", Type::number, "The GPUs that it held, of all types.", BillingSlot::gpus},
      {"job.gpu_type", Type::text, "Their type, if they have one and the same.", BillingSlot::gpu_type},
      {"job.gpu_types", Type::list_of(Type::text), "Their types.", BillingSlot::gpu_types},
      {"job.tres", Type::counts(), "Each count of its AllocTRES, or 0, as in `job.tres[\"license/solver\"]`.",
       BillingSlot::tres},
      {"job.start", Type::timestamp, "When the run started.", BillingSlot::start},
      {"job.elapsed", Type::duration, "How long it ran, without the time that it was suspended.", BillingSlot::elapsed},
      {"user.name", Type::text, "The job's owner.", BillingSlot::user},
      {"partition.name", Type::text, "The same as `job.partition`.", BillingSlot::partition},
      {"now", Type::timestamp, "The same as `job.start`, so that a charge never depends on when it is worked out.",
       BillingSlot::start},
  };
  return *variables;
}

}  // namespace tollgate
