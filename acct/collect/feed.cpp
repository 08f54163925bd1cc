#include "acct/collect/feed.h"

#include <algorithm>
#include <array>

#include "acct/budget/notices.h"
#include "acct/ledger/account_table.h"
#include "acct/report/entry_json.h"

namespace tollgate::acct {
namespace {

/// By Feed::Kind.
constexpr std::array<std::string_view, 3> kFeedSuffixes{"", "/events", "/notices"};

std::string events_after(const Feed& feed) {
  const std::string kinds =
      feed.kind == Feed::Kind::notices ? sql_text(notice_kind(feed.receiver)) : "'grant', 'lapse', 'threshold'";
  return "FROM events WHERE kind IN (" + kinds + ") AND id > ?";
}

}  // namespace

std::string Feed::name() const { return receiver + std::string(kFeedSuffixes.at(static_cast<std::size_t>(kind))); }

Feed Feed::named(std::string_view name) {
  const std::size_t slash = std::min(name.find('/'), name.size());
  return {std::string(name.substr(0, slash)),
          static_cast<Kind>(std::ranges::find(kFeedSuffixes, name.substr(slash)) - kFeedSuffixes.begin())};
}

std::vector<Message> read_feed(Ledger& ledger, const Feed& feed, std::int64_t after, std::int64_t most) {
  using Json = nlohmann::ordered_json;
  std::vector<Message> messages;
  if (feed.kind != Feed::Kind::entries) {
    SqlStatement rows = ledger.database().prepare("SELECT * " + events_after(feed) + " ORDER BY id LIMIT ?");
    for (rows.with(after, most); rows.step();) {
      Message& it = messages.emplace_back(Message{rows.integer(0), std::string(rows.text(1)), std::string(rows.text(2)),
                                                  "budgets", std::string(rows.text(3)), rows.instant(4)});
      it.document = {{"version", 1},
                     {"id", it.id},
                     {"kind", it.kind},
                     {"account", it.subject},
                     {"recorded", format_instant(it.time)}};
      it.document.update(Json::parse(rows.text(5)));
      if (feed.kind == Feed::Kind::notices) {
        it.contacts = contacts_of(ledger.database(), it.subject);
      }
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

std::int64_t count_in_feed(Ledger& ledger, const Feed& feed, std::int64_t after) {
  return feed.kind == Feed::Kind::entries
             ? std::max<std::int64_t>(ledger.last_number() - after, 0)
             : ledger.database().prepare("SELECT count(*) " + events_after(feed)).with(after).scalar();
}

}  // namespace tollgate::acct
