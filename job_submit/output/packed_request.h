#pragma once

#include <cstddef>
#include <string>

#include "model/request.h"

namespace tollgate {

inline constexpr std::size_t kLongestLoggedText = 1000;
inline constexpr std::size_t kMostLoggedItems = 32;

/// The members that a request sets, but for its script, in one short string. A hook runs on cold caches, where this
/// takes less time than moving a Request does. It never leaves the process.
class PackedRequest {
 public:
  PackedRequest() = default;
  /// Long texts and lists are cut.
  explicit PackedRequest(const Request& request);

  explicit operator bool() const { return is_set_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] bool was_cut() const { return was_cut_; }
  [[nodiscard]] Request unpack() const;

 private:
  void put_bytes(unsigned char tag, const void* bytes, std::size_t size);
  void put_text(unsigned char tag, const std::string& text);
  void put_list(unsigned char tag, const TresList& list);

  /// Pieces, each with the number of its member, its size in two bytes, and its bytes.
  std::string bytes_;
  bool is_set_ = false;
  bool was_cut_ = false;
};

}  // namespace tollgate
