// How the planter and an accomplice talk. The accomplice listens on a Unix socket. The planter sends a length
// in nanoseconds, and gets one byte back once the trouble has begun.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "basics.h"

namespace planter {

constexpr int kHogPriority = 37;

inline sockaddr_un AddressOf(const std::string& role) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string path = Setting("PLANTER_FOLDER") + "/" + role + ".socket";
  Require(path.size() < sizeof address.sun_path, "fit the folder's name into a socket's address");
  path.copy(address.sun_path, path.size());
  return address;
}

inline int PeerOf(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  Require(getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0, "find a peer");
  return peer.pid;
}

}  // namespace planter
