#pragma once

#include "model/request.h"
#include "slurm/boundary/request.h"

namespace tollgate::fake {

void assign(char** field, const char* text);
void add_entry(tg_entries* entries, const char* entry);
/// In place of the last entry with that name.
void put_entry(tg_entries& entries, const char* entry);

/// A tg_request that owns its strings, as Slurm's message does.
struct Message : tg_request {
  /// With nothing set.
  Message();
  /// What a client sends for `request`.
  explicit Message(const Request& request);
  Message(const Message& other);
  Message& operator=(const Message&) = delete;
  ~Message();

  /// Takes over each field that `change` sets, as `scontrol update` does.
  void apply(const Message& change);
};

}  // namespace tollgate::fake
