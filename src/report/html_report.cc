#include "report/html_report.h"

#include "analysis/spans/frame_name.h"
#include "analysis/stacks/flame.h"
#include "base/text.h"
#include "report/cause_text.h"
#include "report/command_text.h"
#include "report/explanation_text.h"
#include "report/html_page.h"
#include "report/path_story.h"
#include "report/words.h"

namespace stallscope {
namespace {

using namespace html;

constexpr size_t kMostFramesNamed = 8;
constexpr size_t kBytesForPictures = 6 << 20;
constexpr size_t kBytesForOnePicture = 768 << 10;

// Below the first screen: each finding with its pictures, and the tables.
class ReportWriter {
 public:
  ReportWriter(const Trace& trace, const Explanation& explanation, const ReportPictures& pictures)
      : trace_(trace), explanation_(explanation), frames_(explanation.frames), pictures_(pictures) {}

  std::string Write(std::string_view version) {
    AddFirstScreen(trace_, explanation_, summary_, version, page_);
    if (explanation_.command) WritePathOfCommand(*explanation_.command);
    WriteFindings();
    if (explanation_.command) WriteTablesOfCommand(*explanation_.command->command);
    if (frames_.all.size() > (explanation_.command ? 1U : 0U)) WriteStreams();
    WriteLateFrames();
    page_.AddList("Caveats", summary_.caveats);
    std::vector<std::string> problems;
    for (const Problem& problem : trace_.problems.all()) problems.push_back(problem.Text());
    page_.Add("<div id=\"problems\">");
    page_.AddList("Problems in this trace", problems);
    page_.Add("</div>");
    return std::move(page_).Finish();
  }

 private:
  // `draw` takes a PictureStyle. The caption is markup.
  template <typename Draw>
  void AddFigure(Draw draw, const std::string& caption) {
    const std::string id = fmt::format("p{}-", ++pictures_drawn_);
    PictureStyle style{id};
    std::string light;
    for (const float height : {640.0F, 420.0F, 280.0F}) {
      style.most_height = height;
      light = draw(style);
      if (light.size() <= kBytesForOnePicture) break;
    }
    if (2 * light.size() > picture_bytes_left_)
      return page_.Add("<p class=\"faint\">A picture is left out here, to keep the page small. {}</p>",
                       caption);
    picture_bytes_left_ -= 2 * light.size();
    page_.Add(
        R"(<figure><div class="wide light">{}</div><div class="wide dark">{}</div><figcaption>{}</figcaption></figure>)",
        light, draw(PictureStyle{id + "dark-", style.most_height, true}), caption);
  }

  void AddPath(const PathAccount& account, const std::string& caption) {
    AddFigure([&](const PictureStyle& style) { return pictures_.path(account, style); }, caption);
  }

  // Without `frames`, nothing is compared.
  void AddFlame(const PathAccount& account, const Frames* frames) {
    // A thread that was blocked has little to show.
    const Cause* cause = account.causes.empty() ? nullptr : &account.causes.front();
    const bool is_of_other = cause != nullptr && cause->meanwhile;
    const stacks::Flame flame =
        is_of_other ? stacks::FlameOfRange(trace_, {&cause->meanwhile->thread, 1}, cause->longest.range)
                    : stacks::FlameOfAccount(trace_, account, frames);
    if (flame.empty()) return;
    AddFigure(
        [&](const PictureStyle& style) { return pictures_.flame(flame, style); },
        fmt::format("{} as a flame graph. Each bar is as wide as its time, and lies below what called it.",
                    is_of_other ? "What ran meanwhile," : "The same time"));
  }

  void AddSteps(const std::vector<std::string>& steps) {
    for (size_t i = 0; i < std::min(steps.size(), kMostRows); ++i) page_.Add("<li>{}</li>", Prose(steps[i]));
  }

  void WritePathOfCommand(const PathAccount& account) {
    const PathStory story = TellStory(trace_, account);
    page_.Add("<h2>The critical path</h2>");
    AddPath(account,
            "The path is what would have had to be shorter for the command to end sooner. The violet line "
            "follows it from process to process.");
    page_.Add("<ol id=\"command\">");
    AddSteps(story.steps);
    page_.Add("</ol>");
    AddFlame(account, nullptr);
    std::vector<std::string> remarks = story.advice;
    std::erase_if(remarks, [&](const std::string& text) {
      return std::ranges::any_of(summary_.cards, [&](const Summary::Card& card) {
        return card.advice.find(text) != std::string::npos;
      });
    });
    page_.AddList("What the path leaves open", remarks);
  }

  void WriteTablesOfCommand(const CommandAccount& command) {
    constexpr size_t kRowsOfCommand = 30;
    for (CommandTable& table : TablesOf(trace_, command, kRowsOfCommand)) {
      page_.Add("<h2>{}</h2>\n<div class=\"wide\"><table>", Escaped(table.heading));
      for (std::vector<std::string>& row : table.rows) {
        for (std::string& cell : row) cell = Escaped(cell, kLongestName);
        page_.AddRow(&row == &table.rows.front() ? "th" : "td", table.alignment, row);
      }
      page_.Add("</table></div>");
    }
  }

  void WriteFindings() {
    const std::vector<Summary::Card>& cards = summary_.cards;
    if (cards.empty()) return;
    page_.Add("<h2>Findings</h2>");
    for (size_t i = 0; i < std::min(cards.size(), kMostFindings); ++i) {
      const Summary::Card& card = cards[i];
      page_.Add("<section id=\"finding-{0}\">\n<p class=\"kind\">{0}. {1} <span>{2}</span></p>", i + 1,
                Escaped(card.kind), Escaped(card.cost_text));
      page_.Add("<h3>{}</h3>\n<p>{}</p>", Prose(card.headline), Prose(card.account));
      if (!card.advice.empty()) page_.Add("<p class=\"advice\"><b>Try:</b> {}</p>", Prose(card.advice));
      if (!card.occurrences.empty()) WriteOccurrences(card.occurrences);
      page_.Add("</section>");
    }
    page_.AddRest(cards.size() + summary_.cards_left_out, kMostFindings, "smaller cause");
  }

  PathAccount AccountOf(const Summary::Occurrence& occurrence) const {
    if (occurrence.frame) return AccountFor(trace_, frames_, *occurrence.frame, &explanation_);
    PathAccount account = AccountFor(trace_, occurrence.target);
    if (occurrence.stall)
      account.causes = explanation_.stalls->explained.late_frames[*occurrence.stall].causes;
    return account;
  }

  void WriteOccurrences(const std::vector<Summary::Occurrence>& all) {
    const Summary::Occurrence& first = all.front();
    // The parts of a command are all in its own pictures.
    if (!first.frame && !first.stall) return;
    const PathAccount account = AccountOf(first);
    std::string caption = fmt::format(
        "{} lasted {}. The violet line follows what would have had to be shorter for it to end sooner, and "
        "red "
        "marks the cause.",
        first.name,
        FormatDuration((first.frame ? frames_.all[*first.frame].range : first.target.range).length()));
    for (size_t i = 1; i < std::min(all.size(), kMostFramesNamed); ++i) {
      const TimeRange range = all[i].frame ? frames_.all[*all[i].frame].range : all[i].target.range;
      caption += fmt::format("{} {} s", i == 1 ? " Others began at" : ",", SecondsInto(trace_, range.start));
    }
    if (all.size() > 1) caption += all.size() > kMostFramesNamed ? " and more." : ".";
    AddPath(account, Escaped(caption));
    AddFlame(account, first.frame ? &frames_ : nullptr);
    page_.Add("<details><summary>{}, step by step</summary>\n<ol>", Escaped(first.name));
    AddSteps(TellStory(trace_, account).steps);
    page_.Add("</ol></details>");
  }

  void WriteStreams() {
    page_.Add("<h2>{} times</h2>", Capitalised(noun_));
    constexpr std::string_view kAlignment = "lrrrrrrl";
    page_.Add("<div class=\"wide\"><table>");
    page_.AddRow(
        "th", kAlignment,
        {Capitalised(noun_) + "s of", "Judged", "Late", "Dropped", "p50", "p99", "Longest", "Bound by"});
    for (size_t i = 0; i < std::min(explanation_.streams.size(), kMostRows); ++i) {
      const StreamSummary& summary = explanation_.streams[i];
      page_.AddRow(
          "td", kAlignment,
          {Escaped(frames_.streams[i].name, kLongestName), FormatCount(summary.judged),
           FormatCount(summary.late), FormatCount(summary.dropped), FormatDuration(summary.p50),
           FormatDuration(summary.p99), FormatDuration(summary.longest), Escaped(NameOf(summary.bound))});
    }
    page_.Add("</table></div>");
    page_.AddRest(explanation_.streams.size(), kMostRows, "stream");
  }

  void WriteLateFrames() {
    const std::vector<LateFrame>& all = explanation_.late_frames;
    if (all.empty()) return;
    std::vector<const LateFrame*> rows;
    rows.reserve(all.size());
    for (const LateFrame& late : all) rows.push_back(&late);
    std::ranges::stable_sort(rows, std::greater(), &LateFrame::excess);
    rows.resize(std::min(rows.size(), kMostRows));
    std::ranges::sort(rows);

    const std::vector<size_t> cards = CardsOfFrames(summary_, frames_);
    const bool are_numbered = AreFramesNumbered(frames_);
    const std::string_view alignment = are_numbered ? "rrrrlrll" : "lrrrlrll";
    page_.Add("<h2>Late {}s</h2>\n<div class=\"wide\"><table id=\"late-frames\">", noun_);
    page_.AddRow("th", alignment,
                 {Capitalised(noun_) + (are_numbered ? "" : " of"), "At", "Length", "Late by", "Cause",
                  "Grew by", "Thread", "In"});
    for (const LateFrame* late : rows) {
      const Frame& frame = frames_.all[late->frame];
      const Cause& cause = late->causes.front();
      std::string title = Escaped(TitleOf(cause));
      if (const size_t card = cards[late->frame]; card < kMostFindings)
        title = fmt::format("<a href=\"#finding-{0}\">{0}. {1}</a>", card + 1, title);
      page_.AddRow("td", alignment,
                   {are_numbered ? std::to_string(late->frame)
                                 : Escaped(frames_.streams[frame.stream].name, kLongestName),
                    SecondsInto(trace_, frame.range.start) + " s", FormatDuration(frame.range.length()),
                    FormatDuration(late->excess), title, FormatDuration(cause.excess),
                    Escaped(ThreadLabel(trace_, cause.thread, frame.range.end), kLongestName),
                    Escaped(PlaceOf(trace_, cause), kLongestName)});
    }
    page_.Add("</table></div>");
    page_.AddRest(all.size(), kMostRows, fmt::format("milder late {}", noun_));
  }

  const Trace& trace_;
  const Explanation& explanation_;
  const Frames& frames_;
  const ReportPictures& pictures_;
  const Summary summary_ = Summarise(trace_, explanation_);
  std::string_view noun_ = MainNounOf(explanation_);
  Page page_{NameOfTrace(trace_)};
  size_t picture_bytes_left_ = kBytesForPictures;
  size_t pictures_drawn_ = 0;
};

}  // namespace

std::string HtmlReport(const Trace& trace, const Explanation& explanation, const ReportPictures& pictures,
                       std::string_view version) {
  return ReportWriter(trace, explanation, pictures).Write(version);
}

}  // namespace stallscope
