#include "acct/ledger/spool.h"

#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

#include "core/file.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kSpoolBlock = std::size_t{1} << 20U;

void each_spooled(auto& run, auto& posting, const auto& visit) {
  [&](auto&... members) { (visit(members), ...); }(
      run.cluster, run.job, run.raw_id, run.name, run.user, run.account, run.partition, run.qos, run.state, run.tres,
      run.started, run.submit, run.start, run.other_start, run.end, run.local_times, run.elapsed, run.time_limit,
      run.forgiven, run.before_resize, run.reservation, posting.amount, posting.unit, posting.note, posting.gpu_type,
      posting.card, posting.gpu_share);
}

template <typename T>
void put_bytes(std::string& block, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    put_bytes(block, static_cast<std::uint32_t>(value.size()));
    block += value;
  } else if constexpr (requires { value.has_value(); }) {
    put_bytes(block, value.has_value());
    if (value) {
      put_bytes(block, *value);
    }
  } else {
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    block.append(bytes.data(), bytes.size());
  }
}

template <typename T>
void take_bytes(const char*& place, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::uint32_t size = 0;
    take_bytes(place, size);
    value.assign(std::exchange(place, place + size), size);
  } else if constexpr (requires { value.has_value(); }) {
    bool is_there = false;
    take_bytes(place, is_there);
    is_there ? take_bytes(place, value.emplace()) : value.reset();
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    std::memcpy(static_cast<void*>(&value), std::exchange(place, place + sizeof value), sizeof value);
  }
}

void require_spool(bool has_worked) {
  if (!has_worked) {
    throw Failure(file_error("keep the runs in a file in", P_tmpdir).text());
  }
}

}  // namespace

void Spool::add(const FinishedRun& run, const Posting& posting) {
  each_spooled(run, posting, [this](const auto& member) { put_bytes(block_, member); });
  ++size_;
  if (block_.size() >= kSpoolBlock) {
    write_block();
  }
}

void Spool::write_block() {
  if (!file_) {
    file_.reset(std::tmpfile());
  }
  const std::size_t size = block_.size();
  require_spool(file_ && std::fwrite(&size, sizeof size, 1, file_.get()) == 1 &&
                std::fwrite(block_.data(), size, 1, file_.get()) == 1);
  block_.clear();
}

void Spool::rewind() {
  if (file_) {
    if (read_ == 0 && !block_.empty()) {
      write_block();
    }
    require_spool(std::fseek(file_.get(), 0, SEEK_SET) == 0);
    block_.clear();
  }
  read_ = 0;
}

void Spool::read_next(FinishedRun& run, Posting& posting) {
  if (read_ == block_.size()) {
    std::size_t size = 0;
    require_spool(std::fread(&size, sizeof size, 1, file_.get()) == 1);
    block_.resize(size);
    require_spool(std::fread(block_.data(), size, 1, file_.get()) == 1);
    read_ = 0;
  }
  const char* place = block_.data() + read_;
  each_spooled(run, posting, [&place](auto& member) { take_bytes(place, member); });
  read_ = place - block_.data();
}

}  // namespace tollgate::acct
