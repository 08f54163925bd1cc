#include "spank/job_output.h"

#include <grp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "core/file.h"

namespace tollgate::spank {
namespace {

constexpr uid_t kNobody = 65534;

void require(bool succeeded, const char* action) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category(), action);
  }
}

/// A message of one byte, with room for one descriptor. It points into itself.
struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

void give_up_root(uid_t user, gid_t group) {
  if (::geteuid() != 0) {
    return;
  }
  if (user == 0) {
    user = kNobody;
  }
  if (group == 0) {
    group = kNobody;
  }
  require(::setgroups(0, nullptr) == 0 && ::setresgid(group, group, group) == 0 && ::setresuid(user, user, user) == 0,
          "cannot become the job's owner");
  ::prctl(PR_SET_DUMPABLE, 0);  // this is still a copy of slurmstepd's memory
}

}  // namespace

JobOutput::JobOutput() {
  std::array<int, 2> ends{};
  require(::socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) == 0,
          "cannot make a socket");
  sending_ = Descriptor(ends[0]);
  receiving_ = Descriptor(ends[1]);
}

void JobOutput::hand_over() const {
  DescriptorMessage message;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  const int output = STDERR_FILENO;
  std::memcpy(CMSG_DATA(rights), &output, sizeof output);
  require(::sendmsg(sending_.get(), &message.header, MSG_NOSIGNAL) > 0, "cannot keep the output open for the receipt");
}

void JobOutput::append_as(uid_t user, gid_t group, std::string_view text) const {
  DescriptorMessage message;
  const bool arrived = ::recvmsg(receiving_.get(), &message.header, MSG_CMSG_CLOEXEC) > 0;
  const cmsghdr* rights = arrived ? CMSG_FIRSTHDR(&message.header) : nullptr;
  if (rights == nullptr) {
    return;
  }
  int output = -1;
  std::memcpy(&output, CMSG_DATA(rights), sizeof output);
  give_up_root(user, group);
  require(write_all(output, text) && ::close(output) == 0, "cannot write to the job's output");
}

}  // namespace tollgate::spank
