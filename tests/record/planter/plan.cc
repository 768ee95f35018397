#include "plan.h"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <utility>

namespace planter {
namespace {

// By the kernel's own count, or 0 if it keeps none.
Nanoseconds TimeRunnable() {
  Nanoseconds running = 0;
  Nanoseconds runnable = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running >> runnable;
  return runnable;
}

}  // namespace

Plan::Plan() {
  std::istringstream words(Setting("PLANTER_PLAN"));
  for (std::string swap, name, length;
       std::getline(words, swap, ':') && std::getline(words, name, ':') && words >> length;)
    steps_[std::stoul(swap)] = {name, std::stoi(length) * kMillisecond};
}

void Plan::BeforeSwap() {
  const std::lock_guard lock(mutex_);
  // Not before, since the library is also loaded into launchers and children that draw nothing.
  if (prepared_.empty()) {
    for (const auto& [swap, step] : steps_) {
      if (!prepared_.contains(step.trouble)) prepared_[step.trouble] = Prepare(step.trouble);
    }
  }
  const auto found = steps_.extract(swaps_.size());
  if (!found) return;
  const Step& step = found.mapped();
  const Nanoseconds runnable_before = TimeRunnable();
  Planted planted{step.trouble, swaps_.size(), Now(), prepared_.at(step.trouble)(step.length), Now()};
  planted.runnable = TimeRunnable() - runnable_before;
  if (planted.truth.length == 0) planted.truth.length = step.length;
  planted.end = std::max(planted.end, planted.begin + step.length);  // An accomplice may still be at it.
  planted_.push_back(std::move(planted));
}

void Plan::AfterSwap() {
  const std::lock_guard lock(mutex_);
  swaps_.push_back(Now());
  if (swaps_.size() != last_swap_ && (longest_run_ == 0 || swaps_.back() - swaps_.front() < longest_run_))
    return;
  Report();
  _exit(0);
}

void Plan::Report() const {
  if (swaps_.empty()) return;
  std::fprintf(stderr, "planter: %zu swaps\n", swaps_.size());
  std::ofstream out(Setting("PLANTER_TRUTH"));
  out.imbue(std::locale::classic());
  const auto list = [&out](const auto& items, const auto& write) {
    const char* separator = "";
    out << '[';
    for (const auto& item : items) {
      out << std::exchange(separator, ", ");
      write(item);
    }
    out << ']';
  };
  out << R"({"pid": )" << getpid() << R"(, "planted": )";
  list(planted_, [&](const Planted& each) {
    const Truth& truth = each.truth;
    out << "\n"
        << R"({"trouble": )" << std::quoted(each.trouble) << R"(, "swap": )" << each.swap
        << R"(, "begin_ns": )" << each.begin << R"(, "end_ns": )" << each.end << R"(, "length_ns": )"
        << truth.length << R"(, "runnable_ns": )" << each.runnable << R"(, "kind": )"
        << std::quoted(truth.kind) << R"(, "pid": )" << truth.pid << R"(, "tid": )" << truth.tid
        << R"(, "function": )" << std::quoted(truth.function) << R"(, "call": )" << std::quoted(truth.call)
        << R"(, "object": )" << std::quoted(truth.object) << R"(, "words": )";
    list(truth.words, [&](const std::string& word) { out << std::quoted(word); });
    out << '}';
  });
  out << ",\n" << R"("swaps_ns": )";
  list(swaps_, [&](Nanoseconds time) { out << time; });
  out << "}\n";
}

}  // namespace planter
