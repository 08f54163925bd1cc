#include <curl/curl.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "acct/collect/protocols.h"
#include "acct/ledger/account_table.h"
#include "acct/report/amounts.h"
#include "state/content_hash.h"

namespace tollgate::acct {
namespace {

using CurlList = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

CurlList curl_list_of(const Names& lines) {
  curl_slist* list = nullptr;
  for (const std::string& line : lines) {
    list = curl_slist_append(list, line.c_str());
  }
  return {list, curl_slist_free_all};
}

struct Letter {
  std::string subject;
  std::string body;
};

Letter letter_for(const Message& notice) {
  const auto text = [&](const char* key) { return printable(notice.document.at(key).get<std::string>()); };
  const auto amount = [&](const char* key) {
    const Fraction value = or_throw(parse_fraction(text(key)));
    return fmt::format("{} {}", format_amount(value, decimals_for({value})), text("unit"));
  };
  // Any other name stands in the body alone.
  const std::string whose =
      RE2::FullMatch(notice.subject, R"([\w.-]{1,64})") ? "account " + notice.subject : "your account";
  const std::string closing = "\r\n\r\nOn the cluster, `tollgate balance` shows where it stands now.\r\n";
  if (notice.document.contains("percent")) {
    return {fmt::format("Funds of {}: {}% used", whose, or_throw(parse_fraction(text("percent"))).decimal()),
            fmt::format("Account {} has used {} of its {}.{}", printable(notice.subject), amount("used"),
                        amount("granted"), closing)};
  }
  return {fmt::format("Funds of {} end at {}", whose, text("ends")),
          fmt::format("Grant {} of account {} ends at {} ({}). The {} that it has left will lapse then.{}",
                      notice.document.at("number").get<std::int64_t>(), printable(notice.subject), text("ends"),
                      text("zone"), amount("left"), closing)};
}

Names recipients_of(const Message& notice, const Receiver& receiver) {
  if (!notice.contacts.empty() || receiver.domain.empty() || !receiver.find_coordinators) {
    return notice.contacts;
  }
  Names addresses = receiver.find_coordinators(notice.subject);
  for (std::string& name : addresses) {
    name += '@' + receiver.domain;
  }
  std::erase_if(addresses, [](const std::string& it) { return !is_mail_address(it); });
  return addresses;
}

/// TLS is a must where a password or a named authority is at stake. A relay on this machine seldom has a certificate
/// that could be verified.
long tls_for(const Receiver& receiver) {
  if (!receiver.ca_file.empty() || (!receiver.user.empty() && !receiver.is_loopback)) {
    return CURLUSESSL_ALL;
  }
  return receiver.is_loopback ? CURLUSESSL_NONE : CURLUSESSL_TRY;
}

DeliveryOutcome outcome_of_mail(CURL* curl, CURLcode code) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (code == CURLE_OK) {
    return {};
  }
  // 530 and 535 ask for a login or refuse it, and 421 closes the connection.
  const bool is_about_notice =
      (code == CURLE_SEND_ERROR || code == CURLE_WEIRD_SERVER_REPLY || code == CURLE_RECV_ERROR) && status > 421 &&
      status != 530 && status != 535;
  if (!is_about_notice) {
    return {DeliveryOutcome::Kind::postponed,
            status >= 400 ? fmt::format("SMTP {}", status) : curl_easy_strerror(code)};
  }
  return {status >= 500 ? DeliveryOutcome::Kind::rejected : DeliveryOutcome::Kind::failed,
          fmt::format("SMTP {}", status)};
}

DeliveryOutcome post(Link& link, const Message& notice, const Names& recipients) {
  const Receiver& receiver = link.receiver();
  if (const auto secret = link.begin(receiver.url); !secret) {
    return {DeliveryOutcome::Kind::postponed, secret.error().text()};
  }
  const Letter letter = letter_for(notice);
  const CurlList envelope = curl_list_of(recipients);
  const CurlList headers = curl_list_of(
      {"From: " + receiver.sender, "To: " + join(recipients, ",\r\n "), "Subject: " + letter.subject,
       "Date: " + cctz::format("%a, %d %b %Y %H:%M:%S +0000", notice.time, TimeZone()),
       fmt::format("Message-ID: <{}.{}>", content_hash(notice.id), receiver.sender), "Auto-Submitted: auto-generated"});
  CURL* curl = link.handle();
  const std::unique_ptr<curl_mime, void (*)(curl_mime*)> content(curl_mime_init(curl), curl_mime_free);
  curl_mimepart* part = curl_mime_addpart(content.get());
  curl_mime_data(part, letter.body.data(), letter.body.size());
  curl_mime_type(part, "text/plain; charset=utf-8");
  curl_mime_encoder(part, "quoted-printable");
  curl_easy_setopt(curl, CURLOPT_USE_SSL, tls_for(receiver));
  curl_easy_setopt(curl, CURLOPT_MAIL_FROM, receiver.sender.c_str());
  curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, envelope.get());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_MIMEPOST, content.get());
  DeliveryOutcome outcome = outcome_of_mail(curl, curl_easy_perform(curl));
  curl_easy_reset(curl);
  return outcome;
}

/// One address that the relay refuses, or puts off, must not keep the notice from the others.
DeliveryOutcome post_one_by_one(Link& link, const Message& notice, const Names& recipients,
                                const DeliveryOutcome& refusal) {
  std::set<std::string>& reached = link.reached[notice.id];
  std::optional<DeliveryOutcome> put_off;
  for (const std::string& recipient : recipients) {
    const DeliveryOutcome outcome = post(link, notice, {recipient});
    if (outcome.kind == DeliveryOutcome::Kind::delivered) {
      reached.insert(recipient);
    } else if (outcome.kind == DeliveryOutcome::Kind::postponed) {
      put_off = outcome;
    }
  }
  return put_off.value_or(reached.empty() ? refusal : DeliveryOutcome());
}

}  // namespace

DeliveryOutcome send_mail(Link& link, const Message& notice) {
  Names recipients;
  try {
    recipients = recipients_of(notice, link.receiver());
  } catch (const Failure& failure) {
    return {DeliveryOutcome::Kind::postponed, printable(failure.what())};
  }
  if (recipients.empty()) {
    return {DeliveryOutcome::Kind::rejected, "an account has no contact; `tollgate accounts --file` gives it one"};
  }
  std::set<std::string>& reached = link.reached[notice.id];
  std::erase_if(recipients, [&](const std::string& it) { return reached.contains(it); });
  DeliveryOutcome outcome = recipients.empty() ? DeliveryOutcome() : post(link, notice, recipients);
  if (outcome.kind == DeliveryOutcome::Kind::rejected && recipients.size() + reached.size() > 1) {
    outcome = post_one_by_one(link, notice, recipients, outcome);
  }
  if (outcome.kind != DeliveryOutcome::Kind::postponed) {
    link.reached.erase(notice.id);
  }
  return outcome;
}

}  // namespace tollgate::acct
