#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "acct/collect/link.h"

namespace tollgate::acct {

struct HttpReply {
  /// 0 if the request was sent and no answer came; `body` then says why.
  long status = 0;
  /// The receiver's secret is blanked out of it.
  std::string body;
  std::chrono::seconds retry_after{0};
};

/// `path` follows the receiver's address. An error means that nothing was sent; it never holds the secret or the path.
Result<HttpReply> send_http(Link& link, const char* method, const std::string& path, std::string_view content_type,
                            const std::string& body);

}  // namespace tollgate::acct
