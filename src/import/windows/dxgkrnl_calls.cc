// The graphics kernel's Profiler events: a start and a stop around each function that it profiles.
#include <unordered_map>

#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

constexpr uint16_t kCallStart = 105;
constexpr uint16_t kCallStop = 106;
constexpr size_t kDeepest = 64;  // Real ones nest about six deep.

// Calls nest within one of these.
uint64_t StackOf(const ProfiledCall& call) {
  return call.thread == ThreadId::kIdle ? (uint64_t{1} << 32) + call.cpu : Index(call.thread);
}

class ProfiledCalls : public Family {
 public:
  explicit ProfiledCalls(Importer& importer) : importer_(importer), calls_(importer.objects->calls) {
    importer.On(etl::kDxgKrnl, {kCallStart, kCallStop}, this, &ProfiledCalls::OnEdge);
  }

  void Finish() override {
    std::vector<TimeRange> gaps;
    for (const Cpu& cpu : importer_.builder.trace.scheduling.cpus)
      gaps.insert(gaps.end(), cpu.gaps.begin(), cpu.gaps.end());
    JoinRanges(gaps);
    // Only whole calls hold others, so that one lost stop does not push down all that follows.
    std::unordered_map<uint64_t, std::vector<Time>> ends;
    for (ProfiledCall& call : calls_) {
      if (OverlapsAny(gaps, call.range)) {
        call.partial = true;
        call.range.end = call.range.start;
      }
      std::vector<Time>& outer = ends[StackOf(call)];
      while (!outer.empty() && outer.back() <= call.range.start) outer.pop_back();
      call.depth = static_cast<uint16_t>(outer.size());
      if (!call.partial) outer.push_back(call.range.end);
    }
  }

 private:
  void OnEdge(const Record& record) {
    // These are a third of a trace's events, so their one field is read in place.
    if (record.raw.payload.size() < sizeof(uint32_t)) return;
    const ProfiledCall edge{.range = {record.ts, record.ts},
                            .thread = importer_.ThreadOf(record),
                            .function = Load<uint32_t>(record.raw.payload.data()),
                            .cpu = record.cpu,
                            .partial = true};
    if (edge.thread == kNone<ThreadId>) return;
    const auto [name, is_new] = importer_.objects->function_names.try_emplace(edge.function);
    if (is_new && !record.fields().empty())
      name->second = importer_.builder.trace.strings.Intern(record.fields().front().meaning);

    std::vector<size_t>& open = open_[StackOf(edge)];
    if (record.raw.id == kCallStart) {
      if (open.size() == kDeepest) open.erase(open.begin());
      open.push_back(calls_.size());
      return calls_.push_back(edge);
    }
    const auto begun = std::find_if(open.rbegin(), open.rend(),
                                    [&](size_t call) { return calls_[call].function == edge.function; });
    if (begun == open.rend()) return calls_.push_back(edge);
    calls_[*begun].range.end = record.ts;
    calls_[*begun].partial = false;
    open.erase(std::prev(begun.base()), open.end());
  }

  Importer& importer_;
  std::vector<ProfiledCall>& calls_;
  std::unordered_map<uint64_t, std::vector<size_t>> open_;
};

}  // namespace

std::unique_ptr<Family> MakeProfiledCalls(Importer& importer) {
  return std::make_unique<ProfiledCalls>(importer);
}

}  // namespace stallscope::windows_import
