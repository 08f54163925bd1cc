#include "acct/report/entry_json.h"

namespace tollgate::acct {

nlohmann::ordered_json entry_json(const Entry& entry, const TimeZone& zone) {
  using Json = nlohmann::ordered_json;
  const auto& [number, run, posting] = entry;
  const auto& amount = posting.amount;
  return {{"id", entry.id()},
          {"kind", posting.kind_word()},
          {"cluster", run.cluster},
          {"job", run.job},
          {"name", run.name},
          {"user", run.user},
          {"account", run.account},
          {"partition", run.partition},
          {"qos", run.qos},
          {"state", run.state},
          {"start", run.started ? Json(format_instant(run.start, zone)) : Json()},
          {"end", format_instant(run.end, zone)},
          {"elapsed", run.elapsed.count()},
          {"tres", run.tres},
          {"gpu_type", posting.gpu_type},
          {"exact", amount ? Json(amount->exact()) : Json()},
          {"amount", amount ? Json::parse(amount->decimal()) : Json()},
          {"unit", amount ? Json(posting.unit) : Json()},
          {"note", posting.note},
          {"source", posting.source},
          {"recorded", format_instant(posting.recorded, zone)},
          {"reservation", run.reservation},
          {"category", entry.category()},
          {"key", posting.key}};
}

}  // namespace tollgate::acct
