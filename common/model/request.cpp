#include "model/request.h"

#include <algorithm>
#include <utility>

#include "core/work.h"

namespace tollgate {
namespace {

template <std::size_t>
struct AnyMember {
  template <typename T>
    requires(!std::same_as<T, std::string_view>)  // or BorrowedText could be made in two ways
  operator T() const;
};

template <std::size_t... index>
constexpr bool request_has_members(std::index_sequence<index...> /*count*/) {
  return requires { Request{AnyMember<index>{}...}; };
}

constexpr std::size_t count_listed_members() {
  std::size_t count = 0;
  for_each_member([&](auto, const MemberSpelling&) { ++count; });
  return count;
}

static_assert(request_has_members(std::make_index_sequence<count_listed_members()>()) &&
                  !request_has_members(std::make_index_sequence<count_listed_members() + 1>()),
              "for_each_member must have one row for each member of Request");

}  // namespace

void spend_on(const Request& request) {
  std::size_t bytes = 0;
  for_each_text(request, [&](const std::string& text, const MemberSpelling&) { bytes += text.size(); });
  for_each_tres_item(request,
                     [&](const TresItem& item) { spend(Work::resource, item.name.size() + item.type.size()); });
  const std::size_t items = count_tres_items(request);
  spend(Work::request, bytes);
  spend(Work::pairs, items * items);
  spend(Work::parsed_text, size_of_constraints(request));
}

Names entries_of(std::string_view list) {
  if (list.empty()) {
    return {};
  }
  spend(Work::scanned_text, list.size());
  spend(Work::list_entries, std::ranges::count(list, ',') + 1);
  return split(list, ',');
}

}  // namespace tollgate
