#include "acct/collect/feed.h"

#include "acct/report/entry_json.h"

namespace tollgate::acct {

std::vector<Message> read_feed(Ledger& ledger, Feed feed, std::int64_t after, std::int64_t most) {
  using Json = nlohmann::ordered_json;
  std::vector<Message> messages;
  if (feed == Feed::events) {
    SqlStatement rows = ledger.database().prepare("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?");
    for (rows.with(after, most); rows.step();) {
      Message& it = messages.emplace_back(Message{rows.integer(0), std::string(rows.text(1)), std::string(rows.text(2)),
                                                  "budgets", std::string(rows.text(3)), rows.instant(4)});
      it.document = {{"version", 1},
                     {"id", it.id},
                     {"kind", it.kind},
                     {"account", it.subject},
                     {"recorded", format_instant(it.time)}};
      it.document.update(Json::parse(rows.text(5)));
    }
    return messages;
  }
  for (const Entry& entry : ledger.entries({}, after, most)) {
    const auto& [number, run, posting] = entry;
    Message& it = messages.emplace_back(Message{number, entry.id(), std::string(posting.kind_word()), run.cluster,
                                                entry.has_no_job() ? run.account : run.job,
                                                posting.revision == 0 ? run.end : posting.recorded});
    it.document = {{"version", 1}};
    it.document.update(entry_json(entry, {}));
    if (it.document["amount"].is_number()) {
      it.document["amount"] = it.document["amount"].get<double>();
    }
  }
  return messages;
}

std::int64_t last_in_feed(Ledger& ledger, Feed feed) {
  return feed == Feed::entries ? ledger.last_number()
                               : ledger.database().prepare("SELECT max(id) FROM events").scalar();
}

}  // namespace tollgate::acct
