#include "fake_slurm/message.h"

#include <cstdlib>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>

#include "slurm/request.h"

namespace tollgate::fake {
namespace {

template <typename Visit>
void for_each_field(Visit visit) {
#define TG_MEMBER(type, name, slurms, stored) visit(&tg_request::name);
#include "slurm/boundary/members.inc"
#undef TG_MEMBER
  for (const auto text :
       {&tg_request::tres_per_job, &tg_request::tres_per_node, &tg_request::tres_per_socket, &tg_request::tres_per_task,
        &tg_request::cpus_per_tres, &tg_request::mem_per_tres, &tg_request::submit_line}) {
    visit(text);
  }
  visit(&tg_request::priority);
  visit(&tg_request::nice);
  visit(&tg_request::core_spec);
  visit(&tg_request::reboot);
  visit(&tg_request::contiguous);
  visit(&tg_request::overcommit);
}

template <typename Field>
constexpr Field unset() {
  if constexpr (std::is_unsigned_v<Field>) {
    return std::numeric_limits<Field>::max() - 1;
  } else {
    return {};
  }
}

void copy_field(char*& field, char* value) { assign(&field, value); }

template <typename Field>
void copy_field(Field& field, Field value) {
  field = value;
}

}  // namespace

void assign(char** field, const char* text) {
  char* copy = text != nullptr ? ::strdup(text) : nullptr;
  std::free(*field);
  *field = copy;
}

void add_entry(tg_entries* entries, const char* entry) {
  entries->items = static_cast<char**>(::reallocarray(entries->items, entries->count + 1, sizeof(char*)));
  entries->items[entries->count++] = ::strdup(entry);
}

void put_entry(tg_entries& entries, const char* entry) {
  const std::string_view name(entry, std::strcspn(entry, "=") + 1);
  for (std::uint32_t index = entries.count; index > 0; --index) {
    if (std::string_view(entries.items[index - 1]).starts_with(name)) {
      assign(&entries.items[index - 1], entry);
      return;
    }
  }
  add_entry(&entries, entry);
}

Message::Message() : tg_request{} {
  for_each_field([this]<typename Field>(Field tg_request::* member) { this->*member = unset<Field>(); });
  component = TG_UNSET32;
}

Message::Message(const Request& request) : Message() { slurm::write_changes(*this, {}, request); }

Message::Message(const Message& other) : tg_request(other) {
  for_each_field([this]<typename Field>(Field tg_request::* member) { this->*member = unset<Field>(); });
  apply(other);
  spank_env = {};
  for (const char* entry : std::span(other.spank_env.items, other.spank_env.count)) {
    add_entry(&spank_env, entry);
  }
}

Message::~Message() {
  for_each_field([this]<typename Field>(Field tg_request::* member) { copy_field(this->*member, unset<Field>()); });
  for (char* entry : std::span(spank_env.items, spank_env.count)) {
    std::free(entry);
  }
  std::free(spank_env.items);
}

void Message::apply(const Message& change) {
  for_each_field([&]<typename Field>(Field tg_request::* member) {
    if (change.*member != unset<Field>()) {
      copy_field(this->*member, change.*member);
    }
  });
}

}  // namespace tollgate::fake
