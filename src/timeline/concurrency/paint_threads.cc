#include <fmt/core.h>

#include "report/concurrency_text.h"
#include "timeline/concurrency/paint.h"
#include "timeline/task_label.h"

namespace stallscope::concurrency {
namespace {

using timeline::Color;
using timeline::Font;

constexpr float kInset = 3;  // Above and below a strip.

class ThreadsPainter {
 public:
  ThreadsPainter(const Board& board, const BoardLayout& layout, const timeline::Axis& axis,
                 const timeline::Theme& theme, timeline::Canvas& canvas)
      : board_(board),
        activity_(*board.channels().activity),
        trace_(*activity_.trace),
        layout_(layout),
        axis_(axis),
        theme_(theme),
        canvas_(canvas),
        width_(canvas.clip().right) {}

  void PaintLanes() {
    PaintMargins(axis_, theme_, canvas_);
    for (const BoardLayout::Row& row : layout_.rows) {
      const Channel& channel = board_[row.lane];
      PaintLabel(row);
      if (channel.thread != nullptr) PaintThread(channel, row.top);
      if (channel.device != nullptr) PaintDevice(channel, row.top);
      if (channel.kind == Channel::Kind::kNoEngine) Note(row.top, WhyNoGpuActivity(activity_, axis_.range));
      canvas_.HorizontalLine(0, width_, row.bottom, timeline::Mix(theme_.line, theme_.background, 0.4F));
    }
    if (layout_.fixed > 0)
      canvas_.HorizontalLine(0, width_, layout_.rows[layout_.fixed - 1].bottom, theme_.faint_text);
    if (layout_.rows.empty()) Note(0, "Every lane is hidden. Show All brings them back.");
  }

  void PaintPick(const Pick& pick) {
    const BoardLayout::Row* row = layout_.Find(pick.lane);
    if (row == nullptr) return;
    const float middle = row->top + kStripHeight / 2;
    if (pick.range.Overlaps(axis_.range)) {
      const float left = XOf(pick.range.start);
      canvas_.Outline({left, row->top + kInset, std::max(left + 1, XOf(pick.range.end)),
                       row->top + kStripHeight - kInset},
                      theme_.text, 2);
    }
    if (pick.sample != nullptr && axis_.range.Contains(pick.sample->ts)) {
      const float x = XOf(pick.sample->ts);
      canvas_.AddPolygon({{x - 5, row->top}, {x + 5, row->top}, {x, row->top + 9}}, theme_.text);
    }
    if (pick.segment) PaintUnblocking(*pick.segment, middle);
    if (board_[pick.lane].kind == Channel::Kind::kEngine)
      PaintSubmission(trace_.gpu.jobs[static_cast<GpuJobId>(board_[pick.lane].device->ids[pick.index])],
                      middle);
  }

 private:
  float XOf(Time ts) const { return std::clamp(axis_.XOf(ts), axis_.left, axis_.right); }

  void Note(float top, std::string_view text) {
    canvas_.Label({axis_.left + 8, top + kStripHeight / 2}, axis_.width() - 16, text, theme_.faint_text);
  }

  void PaintLabel(const BoardLayout::Row& row) {
    const Channel& channel = board_[row.lane];
    const float middle = row.top + kStripHeight / 2;
    if (board_.is_selected(row.lane)) {
      canvas_.Add(
          {{0, row.top, axis_.left - 1, row.bottom}, timeline::Mix(theme_.panel, theme_.selection, 0.25F)});
    }
    const bool is_pinned = board_.is_pinned(row.lane);
    timeline::PaintTaskLabel(canvas_, {10, middle}, axis_.left - (is_pinned ? 58 : 16), channel.label, theme_,
                             channel.thread == nullptr ? Font::kBold : Font::kNormal);
    if (is_pinned)
      canvas_.Label({axis_.left - 6, middle}, 44, "pinned", theme_.faint_text, Font::kSmall, true);
    const Strip* strip = channel.strip();
    if (strip == nullptr || strip->size() == 0) return;
    // Kind 0 is execution for a thread, and the subject's work for a device.
    const Duration own = strip->Within(axis_.range)[0];
    canvas_.Label(
        {width_ - 8, middle}, width_ - axis_.right - 12,
        fmt::format("{:.1f}% {}", 100 * static_cast<double>(own) / static_cast<double>(axis_.range.length()),
                    channel.thread != nullptr ? "running" : "own work"),
        theme_.faint_text, Font::kSmall, true);
  }

  void PaintThread(const Channel& channel, float top) {
    const Strip& states = channel.thread->states;
    StripLook look{.label = [&](size_t index) { return std::string(kStates[states.KindOf(index)].title); }};
    for (const StateName& name : kStates)
      look.colors[static_cast<size_t>(name.state)] = ColorOf(name.state, theme_);
    PaintStrip(states, look, axis_, top + kInset, top + kStripHeight - kInset, canvas_);

    const timeline::Columns columns = ColumnsOf(axis_, canvas_);
    const auto box_of = [&](const timeline::Piece& piece, size_t row) {
      const float y = top + kStripHeight + static_cast<float>(row) * kMarkerHeight;
      return timeline::Box{axis_.left + static_cast<float>(piece.left) * canvas_.hairline(), y,
                           axis_.left + static_cast<float>(piece.right) * canvas_.hairline(),
                           y + kMarkerHeight - 1};
    };
    for (size_t row = 0; row < channel.zones.size(); ++row) {
      const timeline::Track& zones = channel.zones[row];
      ForEachPiece(zones, columns, [&](const timeline::Piece& piece) {
        // One colour for all, since here colour is for states.
        const Color color = timeline::Mix(theme_.background, theme_.faint_text, 0.12F + 0.16F * piece.share);
        timeline::Box box = box_of(piece, row);
        if (box.width() >= 4) box.right -= 1;
        canvas_.Add({box, color});
        if (piece.span.count() > 1 || box.width() < 30) return;
        canvas_.Label({box.left + 4, box.middle()}, box.width() - 6,
                      trace_.ZoneName(static_cast<ZoneId>(zones.IdOf(piece.span.first))), theme_.text,
                      Font::kSmall);
      });
    }
    ForEachPiece(channel.marks, columns, [&](const timeline::Piece& piece) {
      canvas_.Add({box_of(piece, 0), theme_.AccentOf(timeline::Tint::kPath)});
    });
  }

  void PaintDevice(const Channel& channel, float top) {
    const Device& device = *channel.device;
    StripLook look = LookOfUsers(theme_);
    if (channel.kind == Channel::Kind::kEngine) {
      look.label = [&](size_t index) {
        if (!device.IsWork(index)) return std::string("Not recorded");
        const GpuJob& job = trace_.gpu.jobs[static_cast<GpuJobId>(device.ids[index])];
        if (job.label != StringId::kEmpty) return trace_.strings[job.label];
        if (job.thread != kNone<ThreadId>) return trace_.ThreadName(job.thread, job.started);
        return job.process == kNone<ProcessId> ? std::string() : trace_.ProcessName(job.process);
      };
    }
    PaintStrip(device.users, look, axis_, top + kInset, top + kStripHeight - kInset, canvas_);
    const Strip::Totals totals = device.users.Within(axis_.range);
    if (totals[User::kIdle] == totals.Sum()) Note(top, "Nothing in this range");
  }

  std::optional<float> MiddleOf(ThreadId thread) const {
    const std::optional<size_t> lane = board_.LaneOf(thread);
    const BoardLayout::Row* row = lane ? layout_.Find(*lane) : nullptr;
    return row == nullptr ? std::nullopt : std::optional(row->top + kStripHeight / 2);
  }

  void Link(timeline::Point from, timeline::Point to) {
    canvas_.Disc(from, 3.5F, theme_.text);
    canvas_.Arrow(from, to, theme_.text);
  }

  // From the edge of the lane, if the waker's own is not in sight.
  void PaintUnblocking(const Segment& segment, float middle) {
    if (segment.waker == kNone<ThreadId> || !axis_.range.Contains(segment.woken)) return;
    const float edge = middle < 2 * kStripHeight ? middle + kStripHeight / 2 : middle - kStripHeight / 2;
    const std::optional<float> waker = MiddleOf(segment.waker);
    const timeline::Point to{XOf(segment.resumed == kNoTime ? segment.woken : segment.resumed), middle};
    if (waker) return Link({XOf(segment.woken), *waker}, to);
    canvas_.Arrow({XOf(segment.woken), edge + (edge - middle) / 2}, to, theme_.text);
  }

  void PaintSubmission(const GpuJob& job, float middle) {
    const std::optional<float> submitter = MiddleOf(job.thread);
    if (submitter && axis_.range.Contains(job.submitted) && axis_.range.Contains(job.started))
      Link({XOf(job.submitted), *submitter}, {XOf(job.started), middle});
  }

  const Board& board_;
  const Activity& activity_;
  const Trace& trace_;
  const BoardLayout& layout_;
  const timeline::Axis& axis_;
  const timeline::Theme& theme_;
  timeline::Canvas& canvas_;
  float width_;
};

}  // namespace

void PaintThreads(const Board& board, const BoardLayout& layout, const std::optional<Pick>& pick,
                  const timeline::Axis& axis, const timeline::Theme& theme, timeline::Canvas& canvas) {
  ThreadsPainter painter(board, layout, axis, theme, canvas);
  painter.PaintLanes();
  if (pick) painter.PaintPick(*pick);
}

}  // namespace stallscope::concurrency
