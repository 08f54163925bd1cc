#include "acct/collect/http.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <ctime>

#include "core/text.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kMaxReplySize = std::size_t{32} << 20U;

std::size_t keep_reply(char* bytes, std::size_t /*one*/, std::size_t count, void* reply) {
  auto& text = *static_cast<std::string*>(reply);
  return text.append(bytes, count).size() > kMaxReplySize ? 0 : count;
}

/// Retry-After is in seconds, or a date. libcurl reads it only from 7.66.
std::size_t keep_retry_after(char* bytes, std::size_t /*one*/, std::size_t count, void* pause) {
  constexpr std::string_view kName = "retry-after:";
  if (const std::string_view header(bytes, count); to_lower(header.substr(0, kName.size())) == kName) {
    const std::string value(trim(header.substr(kName.size())));
    *static_cast<std::chrono::seconds*>(pause) =
        std::chrono::seconds(parse_integer(value).value_or(curl_getdate(value.c_str(), nullptr) - std::time(nullptr)));
  }
  return count;
}

/// Some servers quote the request's headers back.
void blank_out(const std::string& secret, std::string& text) {
  if (!secret.empty()) {
    RE2::GlobalReplace(&text, RE2(RE2::QuoteMeta(secret) + R"(|(Basic|Bearer) [\w+/=.~\\-]+)", RE2::Latin1),
                       "[secret]");
  }
}

}  // namespace

Result<HttpReply> send_http(Link& link, const char* method, const std::string& path, std::string_view content_type,
                            const std::string& body) {
  const std::string& address = link.receiver().url;
  const auto secret = link.begin(path.empty() ? address : address.substr(0, address.find_last_not_of('/') + 1) + path);
  if (!secret) {
    return secret.error();
  }
  const std::string type = fmt::format("Content-Type: {}", content_type);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(curl_slist_append(nullptr, "Expect:"), type.c_str()), curl_slist_free_all);
  HttpReply reply;
  CURL* curl = link.handle();
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "tollgate");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, keep_retry_after);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &reply.retry_after);

  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    curl_off_t sent = 0;
    curl_easy_getinfo(curl, CURLINFO_SIZE_UPLOAD_T, &sent);
    const bool unanswered = sent > 0 && code != CURLE_ABORTED_BY_CALLBACK;
    return unanswered ? Result(HttpReply{.body = curl_easy_strerror(code)}) : Error{curl_easy_strerror(code)};
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  blank_out(*secret, reply.body);
  return reply;
}

}  // namespace tollgate::acct
