// What an explanation judged: frames, steps or requests, and the stalls of a program that has none of those.
#include "analysis/basics/task_labels.h"
#include "analysis/causes/explain.h"
#include "report/cause_text.h"
#include "report/missing_frames.h"
#include "tables/columns.h"

namespace stallscope::tables {
namespace {

// The parts of the table. The second is that of the stalls.
using Judged = std::vector<const Explanation*>;

struct JudgedRow {
  const Explanation& explanation;
  uint32_t part;
  uint32_t number;

  const Frame& frame() const { return explanation.frames.all[number]; }
  const FrameStream& stream() const { return explanation.frames.streams[frame().stream]; }
  // Null unless it was late.
  const LateFrame* late() const {
    if (!frame().is_late()) return nullptr;
    const auto found = std::ranges::lower_bound(explanation.late_frames, number, {}, &LateFrame::frame);
    return found != explanation.late_frames.end() && found->frame == number ? &*found : nullptr;
  }
};

// A part, and a number within it.
Code CodeInPart(uint32_t part, uint32_t number) { return Code{part} << 32 | number; }
std::pair<uint32_t, uint32_t> SplitCode(Code code) {
  return {static_cast<uint32_t>(code >> 32), static_cast<uint32_t>(code)};
}

class FrameTable {
 public:
  FrameTable(DataTable& table, Judged judged)
      : table_(table), judged_(std::make_shared<const Judged>(std::move(judged))), add_(table) {}

  void Fill() {
    table_.parts = judged_->size();
    table_.candidates = [judged = judged_](uint32_t part, TimeRange range) {
      const std::vector<Frame>& all = (*judged)[part]->frames.all;
      const auto end =
          std::ranges::partition_point(all, [&](const Frame& each) { return each.range.start <= range.end; });
      return std::pair<size_t, size_t>(0, end - all.begin());
    };
    SetSpans(table_, [judged = judged_](uint32_t part, uint32_t row) {
      return (*judged)[part]->frames.all[row].range;
    });
    AddOwners();
    AddTimes();
    AddCauses();
    table_.value = "duration";
    table_.alarm = "late";
  }

 private:
  Reader Of(Code (*code_of)(const JudgedRow&)) const {
    return Each([judged = judged_, code_of](uint32_t part, uint32_t row) {
      return code_of({*(*judged)[part], part, row});
    });
  }

  void AddOwners() {
    const auto stream_of = [judged = judged_](Code code) -> const FrameStream& {
      const auto [part, stream] = SplitCode(code);
      return (*judged)[part]->frames.streams[stream];
    };
    TableColumn& stream =
        add_.Add("stream", "Stream", Unit::kText,
                 Of([](const JudgedRow& row) { return CodeInPart(row.part, row.frame().stream); }));
    stream.label = [stream_of](Code code) { return stream_of(code).name; };
    stream.process_of = [stream_of](Code code) { return stream_of(code).process; };
    const auto unit_of = [](const JudgedRow& row) { return static_cast<Code>(row.stream().unit); };
    add_.Add("kind", "Kind", Unit::kText, Of(unit_of)).label = [](Code code) {
      return std::string(NounOf(static_cast<stallscope::Unit>(code)));
    };
    add_.Process("", "", Of([](const JudgedRow& row) { return CodeOfProcess(row.stream().process); }));
    add_.ThreadAlone("", "", Of([](const JudgedRow& row) { return CodeOfThread(row.frame().thread); }));
    add_.Add("frame", "Number in Trace", Unit::kId,
             Of([](const JudgedRow& row) { return row.part == 0 ? Code{row.number} : kNull; }));
  }

  void AddTimes() {
    add_.Count();
    const auto status_of = [](const JudgedRow& row) {
      return static_cast<Code>(row.frame().is_dropped() ? Frame::Status::kDropped : row.frame().status);
    };
    add_.Add("status", "Status", Unit::kText, Of(status_of)).label = [](Code code) {
      return std::string(NameOf(static_cast<Frame::Status>(code)));
    };
    add_.Add("late", "Late", Unit::kNumber, Of([](const JudgedRow& row) {
               return Code{row.frame().is_late() && !row.frame().is_dropped()};
             }));
    add_.Add("dropped", "Dropped", Unit::kNumber,
             Of([](const JudgedRow& row) { return Code{row.frame().is_dropped()}; }));
    add_.Start("start", "Start Time");
    add_.Add("end", "End Time", Unit::kTime, Of([](const JudgedRow& row) { return row.frame().range.end; }));
    add_.Add("duration", "Duration", Unit::kDuration, Of([](const JudgedRow& row) {
               return row.frame().is_whole() ? row.frame().range.length() : kNull;
             }));
    add_.Add("typical", "Typical", Unit::kDuration,
             Of([](const JudgedRow& row) { return row.frame().is_judged() ? row.frame().typical : kNull; }));
    add_.Add("lateness", "Lateness", Unit::kDuration, Of([](const JudgedRow& row) {
               const LateFrame* late = row.late();
               return late == nullptr ? kNull : late->excess;
             }));
  }

  // Each is of a late frame's first cause.
  void AddCauses() {
    const Trace& trace = *table_.trace;
    AddTextOfCause("cause", "Cause", [](const Cause& cause) { return std::string(TitleOf(cause)); });
    AddTextOfCause("cause_thread", "Thread of the Cause", [&trace](const Cause& cause) {
      return cause.thread == kNone<ThreadId> ? std::string()
                                             : ThreadLabel(trace, cause.thread, cause.longest.range.start);
    });
    AddTextOfCause("place", "Place", [&trace](const Cause& cause) { return PlaceOf(trace, cause); });
    const auto if_late = [](const JudgedRow& row) {
      return row.late() == nullptr ? kNull : CodeInPart(row.part, row.number);
    };
    add_.Add("why", "Why", Unit::kDetail, Of(if_late)).label = [&trace, judged = judged_](Code code) {
      const auto [part, number] = SplitCode(code);
      return TextOf(trace, JudgedRow{*(*judged)[part], part, number}.late()->causes.front());
    };
  }

  void AddTextOfCause(const char* name, const char* title,
                      const std::function<std::string(const Cause&)>& text_of) {
    struct Texts {
      Dictionary dictionary;
      std::vector<std::vector<Code>> codes;  // By part and late frame.
    };
    const auto texts = std::make_shared<Texts>();
    const auto code_of = [texts, judged = judged_](uint32_t part, uint32_t row) {
      const Explanation& explanation = *(*judged)[part];
      const LateFrame* late = JudgedRow{explanation, part, row}.late();
      return late == nullptr ? kNull : texts->codes[part][late - explanation.late_frames.data()];
    };
    TableColumn& column = add_.Add(name, title, Unit::kText, Each(code_of));
    column.label = [texts](Code code) { return texts->dictionary[code]; };
    column.preparation = std::make_shared<Preparation>(1, true, [texts, text_of, judged = judged_](size_t) {
      for (const Explanation* explanation : *judged) {
        std::vector<Code>& codes = texts->codes.emplace_back();
        for (const LateFrame& late : explanation->late_frames) {
          const std::string text = text_of(late.causes.front());
          codes.push_back(text.empty() ? kNull : texts->dictionary.Intern(text));
        }
      }
    });
  }

  DataTable& table_;
  std::shared_ptr<const Judged> judged_;
  ColumnAdder add_;
};

}  // namespace

void FillFrames(DataTable& table) {
  Judged judged;
  if (const Explanation* explanation = table.explanation.get(); explanation == nullptr) {
    table.why_empty = "The frames have not been found yet.";
  } else if (explanation->command && explanation->frames.all.size() == 1) {
    table.why_empty = "The recorded command has no frames, so it is explained as a whole.";
  } else {
    judged.push_back(explanation);
    if (explanation->stalls) judged.push_back(&explanation->stalls->explained);
    const auto first =
        std::ranges::find_if(judged, [](const Explanation* each) { return !each->frames.all.empty(); });
    if (first == judged.end()) {
      table.why_empty = AdviseOnMissingFrames(*table.trace, explanation->frames);
    } else if (first + 1 == judged.end() || judged.back()->frames.all.empty()) {
      table.noun = NounOf((*first)->frames.streams.front().unit);
    }
  }
  FrameTable(table, std::move(judged)).Fill();
}

}  // namespace stallscope::tables
