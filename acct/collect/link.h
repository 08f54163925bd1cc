#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "acct/collect/receivers.h"
#include "core/result.h"

namespace tollgate::acct {

/// One receiver's connection through libcurl. It verifies TLS, follows no redirect, and reads the secret anew for each
/// request.
class Link {
 public:
  /// A request is given up once `stopping` is set. To be made before any thread starts.
  Link(Receiver receiver, const std::atomic<bool>& stopping);

  [[nodiscard]] const Receiver& receiver() const { return receiver_; }
  /// libcurl's.
  [[nodiscard]] void* handle() const { return handle_.get(); }
  /// Sets the handle up for a new request, and gives the secret. An error never holds that.
  Result<std::string> begin(const std::string& url);

  /// By the id of a notice that is to be tried again, the addresses that have it already.
  std::map<std::string, std::set<std::string>> reached;

 private:
  Receiver receiver_;
  const std::atomic<bool>* stopping_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace tollgate::acct
