#include "acct/collect/receivers.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "acct/ledger/account_table.h"
#include "core/yaml_reader.h"

namespace tollgate::acct {
namespace {

constexpr std::int64_t kMaxBatch = 10'000;
constexpr std::int64_t kOpenSearchBatch = 500;

void check_address(Receiver& receiver, const Span& span, YamlReader& reader) {
  std::string scheme;
  std::string host;
  const char* usual = receiver.kind == Receiver::Kind::mail ? "smtp" : "http";
  if (!RE2::FullMatch(receiver.url, fmt::format(R"(({}s?)://([^/?#\s]+)\S*)", usual), &scheme, &host)) {
    reader.error(span, fmt::format("an address starts with {0}s:// or {0}://", usual));
    return;
  }
  // Any other spelling, such as 127.0.0.300, is a name that the resolver may place anywhere.
  receiver.is_loopback =
      RE2::FullMatch(host, R"((?i)(localhost|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}|\[::1\])(:\d+)?)");
  if (host.find('@') != std::string::npos) {
    reader.error(span, "the address holds a user or password", "give `user` and `password_file`");
  } else if (scheme == "http" && !receiver.secret_file.empty() && !receiver.is_loopback) {
    reader.error(span, "the secret would cross the network in the clear", "use https://");
  }
}

void read_credentials(const YamlNode& node, const std::filesystem::path& folder, Receiver& receiver,
                      YamlReader& reader) {
  const auto file = [&](const char* key) {
    const auto name = reader.text(node.find(key));
    return name ? folder / *name : std::filesystem::path();
  };
  receiver.user = reader.text(node.find("user")).value_or("");
  receiver.secret_file = file(receiver.user.empty() ? "token_file" : "password_file");
  receiver.ca_file = file("ca_file");
  if (receiver.user.empty() ? node.find("password_file") != nullptr
                            : receiver.secret_file.empty() || node.find("token_file") != nullptr) {
    reader.error(node.span, "give either `token_file`, or `user` and `password_file`");
  }
}

Result<Fraction> parse_notice_percent(const std::string& text) {
  const auto percent = parse_fraction(trim(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))));
  if (!text.ends_with('%') || !percent || *percent <= 0) {
    return Error{"`at` has percentages above 0", "write it like `[80%, 100%]`"};
  }
  return *percent;
}

void read_mail_terms(const YamlNode& node, Receiver& receiver, YamlReader& reader) {
  receiver.notices.receiver = receiver.name;
  if (const YamlNode* at = node.find("at")) {
    receiver.notices.at.clear();
    for (const YamlNode& item : YamlReader::one_or_more(at)) {
      receiver.notices.at.push_back(reader.parsed(&item, "a percentage", parse_notice_percent).value_or(100));
    }
  }
  receiver.notices.before_end = reader.duration(node.find("before_end")).value_or(receiver.notices.before_end);
  receiver.domain = reader.text(node.find("domain")).value_or("");
  receiver.sender = reader.text(node.find("from")).value_or("tollgate@" + receiver.domain);
  if (!receiver.domain.empty() && !is_mail_address("a@" + receiver.domain)) {
    reader.error(node.find("domain")->span, "a domain is like example.org");
  } else if (!is_mail_address(receiver.sender)) {
    reader.error(node.span, "mail needs `from` with an address like hpc@example.org, or `domain`");
  }
}

Receiver read_receiver(const YamlNode& node, const std::filesystem::path& folder, YamlReader& reader) {
  const YamlNode* webhook = node.find("webhook");
  const YamlNode* opensearch = node.find("opensearch");
  const YamlNode* mail = node.find("mail");
  Receiver receiver{.name = reader.text(node.find("name")).value_or("unnamed"),
                    .kind = webhook != nullptr ? Receiver::Kind::webhook
                            : mail != nullptr  ? Receiver::Kind::mail
                                               : Receiver::Kind::opensearch,
                    .index = reader.text(node.find("index")).value_or("tollgate"),
                    .batch = reader.count(node.find("batch")).value_or(opensearch != nullptr ? kOpenSearchBatch : 1),
                    .timeout = reader.duration(node.find("timeout")).value_or(Receiver().timeout),
                    .takes_events = reader.boolean(node.find("events")).value_or(false)};
  read_credentials(node, folder, receiver, reader);
  const auto require = [&](bool holds, const char* key, const std::string& message) {
    if (!holds) {
      reader.error(node.find(key)->span, message);
    }
  };
  require(RE2::FullMatch(receiver.name, R"([\w.-]+)"), "name", "a name is made of letters, digits, `_`, `.` and `-`");
  require(RE2::FullMatch(receiver.index, R"([a-z0-9][a-z0-9_.-]*)"), "index",
          "an index's name is a word in lower case");
  require(webhook == nullptr || node.find("index") == nullptr, "index", "a webhook has no index");
  require(receiver.batch > 0 && receiver.batch <= kMaxBatch, "batch",
          fmt::format("`batch` is from 1 to {}", kMaxBatch));
  require(receiver.timeout.count() > 0 && receiver.timeout <= std::chrono::hours(1), "timeout",
          "`timeout` is from 1s to 1h");
  if (std::ranges::count(std::array{webhook, opensearch, mail}, nullptr) != 2) {
    reader.error(node.span, "a receiver has either `webhook` or `opensearch` or `mail`, with its address");
    return receiver;
  }
  for (const char* key : mail != nullptr ? std::array{"index", "batch", "events", "token_file"}
                                         : std::array{"at", "before_end", "domain", "from"}) {
    require(node.find(key) == nullptr, key,
            fmt::format("`{}` is {} for `mail`", key, mail != nullptr ? "not" : "only"));
  }
  if (mail != nullptr) {
    read_mail_terms(node, receiver, reader);
  }
  const YamlNode* address = webhook != nullptr ? webhook : mail != nullptr ? mail : opensearch;
  receiver.url = reader.text(address).value_or("");
  check_address(receiver, address->span, reader);
  return receiver;
}

}  // namespace

std::vector<Receiver> load_receivers(Source source, Diagnostics& diagnostics) {
  const auto folder = std::filesystem::path(source.name).parent_path();
  const auto top = parse_yaml(std::move(source), diagnostics);
  YamlReader reader(diagnostics);
  std::vector<Receiver> receivers;
  if (top && reader.map(&*top, "a file of receivers", {"version", "receivers"}, {"version"})) {
    reader.version(*top, 1);
    for (const YamlNode& node : reader.items(top->find("receivers"))) {
      const Names keys{"name",    "webhook", "opensearch", "index",  "token_file", "user", "password_file",
                       "ca_file", "batch",   "timeout",    "events", "mail",       "at",   "before_end",
                       "domain",  "from"};
      if (!reader.map(&node, "a receiver", keys, {"name"})) {
        continue;
      }
      Receiver receiver = read_receiver(node, folder, reader);
      if (std::ranges::count(receivers, receiver.name, &Receiver::name) > 0) {
        reader.error(node.span, fmt::format("there is a receiver `{}` already", printable(receiver.name)));
      }
      receivers.push_back(std::move(receiver));
    }
  }
  // The file may hold a secret, in an address or by mistake, so its lines are not quoted.
  for (Diagnostic& diagnostic : diagnostics) {
    diagnostic.span = diagnostic.span.without_text();
  }
  return receivers;
}

}  // namespace tollgate::acct
