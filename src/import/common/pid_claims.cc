#include "import/common/pid_claims.h"

#include <fmt/core.h>

namespace stallscope {
namespace {

// Empty if they may be one process.
std::string WhyClaimsConflict(const PidClaims::Claim& a, const PidClaims::Claim& b) {
  const auto differ = [](const std::string& x, const std::string& y) {
    return !x.empty() && !y.empty() && x != y;
  };
  if (differ(a.rank, b.rank)) return fmt::format("is rank {:.20} here and rank {:.20} there", a.rank, b.rank);
  if (differ(a.host, b.host))
    return fmt::format("is on the host {:.256} here and on {:.256} there", a.host, b.host);
  // A process has one CUDA profiler at a time.
  if (!a.calls.ClippedTo(b.calls).empty())
    return "has CUDA calls for the same time in both, as two processes or two copies of one profile do";
  return {};
}

}  // namespace

Status PidClaims::Add(int32_t pid, Claim claim) {
  if (pid <= 0) return Done{};  // Such processes are never joined.
  std::vector<Claim>& earlier = claims_[pid];
  for (const Claim& other : earlier) {
    const std::string why = WhyClaimsConflict(claim, other);
    if (why.empty()) continue;
    return Error{
        fmt::format("it cannot be merged with {}: pid {} {}. Processes in different containers or on "
                    "different hosts can share a pid, and would be taken for one; open each file on its own",
                    other.file, pid, why)};
  }
  earlier.push_back(std::move(claim));
  return Done{};
}

}  // namespace stallscope
