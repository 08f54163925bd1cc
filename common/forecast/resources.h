#pragma once

#include "model/request.h"

namespace tollgate {

/// A request with only what decides its allocation. A forecast is given nothing else, so it can be kept under this key.
/// The partition and the reservation are there only where they give the job several partitions.
struct Resources : Request {
  explicit Resources(const Request& request) {
    for_each_member([&](auto member, const MemberSpelling& spelling) {
      if (spelling.is_resource) {
        this->*member = request.*member;
      }
    });
    if (is_list(request.partition)) {
      partition = request.partition;
    } else if (!request.partition && is_list(request.reservation)) {
      reservation = request.reservation;
    }
  }

 private:
  static bool is_list(const Text& names) { return names && names->find(',') != std::string::npos; }
};

}  // namespace tollgate
