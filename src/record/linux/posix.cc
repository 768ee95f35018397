#include "record/linux/posix.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"

namespace stallscope::record {
namespace {

template <typename Call>
Descriptor SocketAt(std::string_view name, int flags, Call call) {
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t size =
      offsetof(sockaddr_un, sun_path) + 1 + name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  if (call(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0) return Descriptor();
  return socket;
}

struct Envelope {
  Envelope(void* bytes, size_t size) : content{bytes, size} {}

  iovec content;
  // With no room to spare, so that the kernel closes any second descriptor.
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{
      .msg_iov = &content, .msg_iovlen = 1, .msg_control = control, .msg_controllen = CMSG_LEN(sizeof(int))};
};

}  // namespace

Descriptor::~Descriptor() {
  const int error = errno;
  if (number_ >= 0) close(number_);
  errno = error;
}

Error SystemError(std::string_view what) {
  const std::string cause = std::generic_category().message(errno);
  return {fmt::format("{}: {}", what, cause)};
}

Time Now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

std::string ReadText(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char piece[1 << 14];
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(file.get(), piece, sizeof piece))) > 0;)
    text.append(piece, size);
  return text;
}

std::vector<std::string> NamesIn(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    names.push_back(entry->path().filename());
  std::ranges::sort(names);
  return names;
}

std::vector<int32_t> NumbersIn(const std::filesystem::path& folder) {
  std::vector<int32_t> numbers;
  for (const std::string& name : NamesIn(folder)) {
    if (const auto number = ParseNumber<int32_t>(name)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::filesystem::path ProcFolder(int32_t pid) { return fmt::format("/proc/{}", pid); }

std::string CommandLineOf(int32_t pid) {
  constexpr size_t kLongestKept = 4096;
  std::string words = ReadText(ProcFolder(pid) / "cmdline").substr(0, kLongestKept);
  std::ranges::replace(words, '\0', ' ');
  return std::string(Trim(words));
}

std::string LinkTarget(const std::filesystem::path& link) {
  std::error_code ignored;
  return std::filesystem::read_symlink(link, ignored);
}

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

bool ReadAll(int descriptor, void* into, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, static_cast<char*>(into) + done, size - done));
    if (got <= 0) return false;
    done += got;
  }
  return true;
}

bool IsReadable(int descriptor, int milliseconds) {
  pollfd wanted{descriptor, POLLIN, 0};
  return TEMP_FAILURE_RETRY(poll(&wanted, 1, milliseconds)) > 0;
}

Descriptor WatchProcess(int32_t pid) { return Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

Descriptor Listen(std::string_view name) {
  return SocketAt(name, SOCK_NONBLOCK, [](int socket, const sockaddr* address, socklen_t size) {
    return bind(socket, address, size) != 0 ? -1 : listen(socket, SOMAXCONN);
  });
}

Descriptor Connect(std::string_view name) { return SocketAt(name, 0, connect); }

Descriptor Accept(const Descriptor& listener) {
  return Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

ucred PeerOf(const Descriptor& socket) {
  ucred peer{0, static_cast<uid_t>(-1), static_cast<gid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

bool Send(const Descriptor& socket, std::string_view message, int attached) {
  std::string bytes(message);
  Envelope envelope(bytes.data(), bytes.size());
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(sizeof attached);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &attached, sizeof attached);
  if (attached < 0) envelope.header.msg_controllen = 0;
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &envelope.header, MSG_NOSIGNAL)) >= 0;
}

std::optional<Received> Receive(const Descriptor& socket) {
  Received received{std::string(1 << 16, '\0')};
  Envelope envelope(received.message.data(), received.message.size());
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket.get(), &envelope.header, MSG_CMSG_CLOEXEC));
  if (size < 0) return std::nullopt;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS)
    received.attached = Descriptor(Load<int>(CMSG_DATA(rights)));
  if (size == 0) return std::nullopt;
  received.message.resize(size);
  return received;
}

std::optional<uid_t> ElevatedFrom() {
  if (geteuid() != 0) return std::nullopt;
  for (const char* name : {"PKEXEC_UID", "SUDO_UID"}) {
    const char* text = std::getenv(name);
    if (const uid_t uid = ParseNumber<uid_t>(text == nullptr ? "" : text).value_or(0); uid != 0) return uid;
  }
  return std::nullopt;
}

}  // namespace stallscope::record
