#include "report/html_page.h"

#include "base/text.h"
#include "report/words.h"

namespace stallscope::html {
namespace {

// The policy is a second guard: nothing would load or run even if a name got through as markup.
constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<style>
:root { color-scheme: light dark; --text: #1c2128; --faint: #626c7b; --page: #fff; --panel: #f5f6f8; --line: #dde1e7;
  --link: #2563d9; --late: #d61f29; --healthy: #23945a; --bar: #93a7c4; --unjudged: #d5dae1;
  --s0: #3f78d8; --s1: #2ba39a; --s2: #d9982b; --s3: #8c6bd1; --s4: #9aa4b2; }
.dark { display: none; }
@media screen and (prefers-color-scheme: dark) {
  :root { --text: #e3e7ed; --faint: #9aa4b2; --page: #16191e; --panel: #1f242b; --line: #333a45;
    --link: #7aa9ff; --late: #ff6169; --healthy: #46c283; --bar: #5d7396; --unjudged: #363d48;
    --s0: #5b90ea; --s1: #35b5ab; --s2: #dea545; --s3: #a186e0; --s4: #6b7584; }
  .light { display: none; }
  .dark { display: block; }
}
body { max-width: 1182px; margin: 0 auto; padding: 16px 24px 48px; color: var(--text); background: var(--page);
  font: 15px/1.5 Inter, 'Segoe UI', Helvetica, Arial, sans-serif; font-variant-ligatures: none; }
h1 { flex: 1 1 480px; margin: 0; padding-left: 14px; border-left: 4px solid var(--faint); font-size: 20px;
  font-weight: 600; line-height: 1.35; }
h1.late { border-color: var(--late); }
h1.healthy { border-color: var(--healthy); }
h2 { font-size: 19px; margin: 40px 0 10px; padding-bottom: 6px; border-bottom: 1px solid var(--line); }
h3 { font-size: 17px; margin: 0; }
h1, h3, p, li { overflow-wrap: anywhere; }
p, li { max-width: 62em; margin: 6px 0; }
a { color: var(--link); text-decoration: none; }
section { margin: 20px 0 36px; scroll-margin-top: 16px; break-inside: avoid; }
figure { margin: 12px 0 0; }
svg { display: block; width: 100%; min-width: 760px; height: auto; box-sizing: border-box; border: 1px solid var(--line); }
table { border-collapse: collapse; margin-top: 14px; width: 100%; font-size: 14px; }
th, td { padding: 5px 10px; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line); }
th { color: var(--faint); font-weight: 600; }
code { font: 0.9em ui-monospace, Consolas, 'DejaVu Sans Mono', monospace; background: var(--panel); padding: 1px 3px;
  border-radius: 3px; }
summary { margin-top: 6px; color: var(--link); font-size: 14px; cursor: pointer; }
.wide { overflow-x: auto; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.number + :not(.number) { padding-left: 32px; }
.faint, figcaption, dt { color: var(--faint); font-size: 13px; font-weight: 400; }
figcaption { margin-top: 4px; }
header p { max-width: none; margin: 0; }
header b { color: var(--text); font-size: 15px; }
.answer, .breakdowns { display: flex; flex-wrap: wrap; gap: 12px 40px; margin: 16px 0; }
.answer { align-items: center; }
.figures { display: flex; flex-wrap: wrap; gap: 8px 28px; margin: 0; white-space: nowrap; }
dd { margin: 0; font-size: 19px; font-weight: 600; }
.breakdown { flex: 1 1 420px; min-width: 0; }
.breakdown p { max-width: none; margin: 0; font-size: 13px; }
.shares { display: flex; gap: 1px; height: 12px; margin: 4px 0 5px; border-radius: 3px; overflow: hidden; }
.share { display: inline-block; margin-right: 12px; }
.key { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; }
.chart { border: 0; font-size: 12px; }
.chart text { fill: var(--faint); }
.chart .strip { fill: var(--panel); }
.chart .on-time { fill: var(--bar); }
.chart .unjudged { fill: var(--unjudged); }
.chart .late { fill: var(--late); }
.chart .reach { fill: transparent; }
.chart a:hover .reach { fill: var(--late); fill-opacity: 0.2; }
.chart line { stroke: var(--faint); stroke-dasharray: 4 3; }
#ranking { margin-top: 10px; }
#ranking td:nth-child(2) { white-space: nowrap; font-weight: 600; }
#ranking td:nth-child(3) { width: 100%; overflow-wrap: anywhere; }
.kind { margin: 0; color: var(--faint); font-size: 13px; font-weight: 600; }
.kind span { margin-left: 10px; color: var(--text); font-weight: 400; }
.advice { padding-left: 10px; border-left: 3px solid var(--link); }
.verdict { max-width: none; margin: 20px 0; padding: 12px 16px; background: var(--panel); border-radius: 4px; }
</style>
)";

}  // namespace

std::string Escaped(std::string_view text, size_t longest) {
  return EscapeMarkup(Printable(text.substr(0, longest))) + (text.size() > longest ? "…" : "");
}

std::string Prose(std::string_view text) {
  std::string escaped = Escaped(text);
  if (std::ranges::count(escaped, '`') % 2 != 0) return escaped;
  std::string markup;
  bool is_open = false;
  for (const char c : escaped) {
    is_open = is_open != (c == '`');
    markup += c != '`' ? std::string_view(&c, 1) : is_open ? "<code>" : "</code>";
  }
  return markup;
}

Page::Page(std::string_view title) : markup_(kHead) {
  Add("<title>{}: Stallscope report</title>\n</head>\n<body>", Escaped(title, kLongestName));
}

void Page::AddRow(const char* tag, std::string_view alignment, const std::vector<std::string>& cells) {
  markup_ += "<tr>";
  for (size_t i = 0; i < cells.size(); ++i)
    markup_ +=
        fmt::format("<{0}{1}>{2}</{0}>", tag, alignment[i] == 'r' ? " class=\"number\"" : "", cells[i]);
  Add("</tr>");
}

void Page::AddRest(size_t count, size_t shown, std::string_view noun) {
  if (count > shown)
    Add("<p class=\"faint\">Left out: {}. <code>stallscope explain --all</code> lists everything.</p>",
        Counted(count - shown, noun));
}

void Page::AddList(const char* heading, const std::vector<std::string>& items) {
  if (items.empty()) return;
  Add("<h2>{}</h2>\n<ul>", heading);
  for (size_t i = 0; i < std::min(items.size(), kMostRows); ++i) Add("<li>{}</li>", Prose(items[i]));
  Add("</ul>");
  AddRest(items.size(), kMostRows, "item");
}

std::string Page::Finish() && { return std::move(markup_) + "</body>\n</html>\n"; }

std::vector<size_t> CardsOfFrames(const Summary& summary, const Frames& frames) {
  const bool are_stalls = !frames.streams.empty() && frames.streams.front().unit == Unit::kStall;
  std::vector<size_t> cards(frames.all.size(), SIZE_MAX);
  for (size_t card = 0; card < summary.cards.size(); ++card) {
    for (const Summary::Occurrence& each : summary.cards[card].occurrences) {
      if (const std::optional<size_t> number = are_stalls ? each.stall : each.frame) cards[*number] = card;
    }
  }
  return cards;
}

}  // namespace stallscope::html
