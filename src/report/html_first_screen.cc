// The top of the HTML report: what was recorded and where, the answer, and the findings by rank.
#include "analysis/basics/process_labels.h"
#include "analysis/basics/statistics.h"
#include "analysis/basics/target.h"
#include "base/text.h"
#include "report/html_page.h"
#include "report/words.h"

namespace stallscope::html {
namespace {

constexpr size_t kLongestCommand = 200;
constexpr size_t kLongestShareName = 40;
constexpr size_t kColourOfRest = 4;  // Grey.

// The program that it ended as: that of `env make` is make.
ProcessId RecordedProcess(const Trace& trace) {
  const Process* first = FirstProcessOfTarget(trace);
  if (first == nullptr) return kNone<ProcessId>;
  const std::optional<ThreadId> thread = trace.FindThread(first->pid, first->start);
  return thread && trace.PidOf(*thread) == first->pid ? trace.threads[*thread].process
                                                      : trace.processes.IdOf(*first);
}

void AddHeader(const Trace& trace, std::string_view version, Page& page) {
  std::vector<std::string> facts;
  if (const std::string system = SystemOf(trace.info); !system.empty()) facts.push_back(Escaped(system));
  if (!trace.scheduling.cpus.empty()) facts.push_back(Counted(trace.scheduling.cpus.size(), "CPU"));
  if (const std::vector<std::string>& adapters = trace.gpu.adapters;
      !adapters.empty() && adapters.front() != "GPU" && !adapters.front().starts_with("Adapter "))
    facts.push_back(Escaped(adapters.front(), kLongestName) +
                    (adapters.size() == 1 ? "" : fmt::format(" and {} more", adapters.size() - 1)));
  facts.push_back(fmt::format("{} in {}", Counted(trace.info.events, "event"),
                              FormatDuration(trace.info.range.length())));
  facts.push_back(fmt::format("Stallscope {}", version));
  if (const size_t problems = trace.problems.all().size(); problems > 0)
    facts.push_back(fmt::format("<a href=\"#problems\">{} in the trace</a>", Counted(problems, "problem")));
  page.Add("<header>\n<p class=\"faint\"><b>{}</b> · {}</p>", Escaped(NameOfTrace(trace), kLongestName),
           fmt::join(facts, " · "));
  if (const ProcessId process = RecordedProcess(trace); process != kNone<ProcessId>)
    page.Add(
        "<p class=\"faint\" title=\"Arguments that might be secrets are left out\">Recorded: <code "
        "id=\"recorded\">{}</code></p>",
        Escaped(CommandLineToShare(trace, process), kLongestCommand));
  page.Add("</header>");
}

void AddAnswer(const Summary& summary, Page& page) {
  constexpr const char* kMoods[] = {"plain", "healthy", "late"};
  page.Add("<div class=\"answer\">\n<h1 class=\"{}\">{}</h1>\n<dl class=\"figures\">",
           kMoods[static_cast<size_t>(summary.mood)], Prose(summary.headline));
  for (const Summary::Figure& figure : summary.figures)
    page.Add("<div><dt>{}</dt><dd>{}</dd></div>", Escaped(figure.label), Escaped(figure.value));
  page.Add("</dl>\n</div>");
}

void AddBreakdown(const Summary::Breakdown& breakdown, Page& page) {
  std::string bar;
  std::string keys;
  for (size_t i = 0; i < breakdown.shares.size(); ++i) {
    const Summary::Share& share = breakdown.shares[i];
    const double percent = 100 * Ratio(share.time, breakdown.whole);
    const std::string name = Escaped(Abridged(share.name, kLongestShareName));
    const std::string colour = fmt::format("background: var(--s{})", share.is_rest ? kColourOfRest : i);
    bar += fmt::format(R"(<span style="flex: {:.2f}; {}" title="{}: {:.0f}%"></span>)", percent, colour, name,
                       percent);
    keys += fmt::format(
        R"(<span class="share"><span class="key" style="{}"></span>{} <span class="faint">{}</span></span> )",
        colour, name, FormatDuration(share.time));
  }
  page.Add(R"(<div class="breakdown"><p><b>{}</b></p><div class="shares">{}</div><p>{}</p></div>)",
           Escaped(breakdown.title), bar, keys);
}

void AddRanking(const Summary& summary, Page& page) {
  if (summary.cards.empty() || summary.cards.front().cost_text.empty()) return;
  page.Add("<table id=\"ranking\">");
  for (size_t i = 0; i < std::min(summary.cards.size(), kMostFindings); ++i) {
    const Summary::Card& card = summary.cards[i];
    page.AddRow(
        "td", "lllr",
        {std::to_string(i + 1), fmt::format("<a href=\"#finding-{}\">{}</a>", i + 1, Escaped(card.kind)),
         Prose(card.headline), Escaped(card.cost_text)});
  }
  page.Add("</table>");
}

}  // namespace

void AddFirstScreen(const Trace& trace, const Explanation& explanation, const Summary& summary,
                    std::string_view version, Page& page) {
  AddHeader(trace, version, page);
  AddAnswer(summary, page);
  if (!summary.breakdowns.empty()) {
    page.Add("<div class=\"breakdowns\">");
    for (const Summary::Breakdown& breakdown : summary.breakdowns) AddBreakdown(breakdown, page);
    page.Add("</div>");
  }
  AddChart(trace, explanation, summary, page);
  AddRanking(summary, page);
  page.Add("<p class=\"verdict\">{}</p>", Prose(summary.verdict));
}

}  // namespace stallscope::html
