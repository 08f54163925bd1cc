#include "acct/collect/link.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "core/file.h"
#include "core/text.h"

namespace tollgate::acct {
namespace {

int give_up_if_stopping(void* stopping, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                        curl_off_t /*unused*/) {
  return *static_cast<const std::atomic<bool>*>(stopping) ? 1 : 0;
}

Result<std::string> read_secret(const std::filesystem::path& path) {
  if (path.empty()) {
    return std::string();
  }
  const std::string name = printable(path.string());
  if (struct stat facts{}; ::stat(path.c_str(), &facts) == 0 && (facts.st_mode & S_IRWXO) != 0) {
    return Error{fmt::format("{} holds a secret and is open to all users", name), "run `chmod o= " + name + '`'};
  }
  const auto text = read_file(path);
  if (!text) {
    return text.error();
  }
  const std::string secret(trim(without_byte_order_mark(*text)));
  return !secret.empty() && printable(secret) == secret ? Result(secret)
                                                        : Error{name + " must hold one line, the secret"};
}

}  // namespace

Link::Link(Receiver receiver, const std::atomic<bool>& stopping)
    : receiver_(std::move(receiver)), stopping_(&stopping), handle_(curl_easy_init(), curl_easy_cleanup) {}

Result<std::string> Link::begin(const std::string& url) {
  auto secret = read_secret(receiver_.secret_file);
  if (!secret) {
    return secret;
  }
  CURL* curl = handle_.get();
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, static_cast<long>(receiver_.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, give_up_if_stopping);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, stopping_);
  if (receiver_.is_loopback) {
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
  }
  if (!receiver_.ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, receiver_.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  if (!receiver_.user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, receiver_.user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, secret->c_str());
  } else if (!secret->empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, secret->c_str());
  }
  return secret;
}

}  // namespace tollgate::acct
