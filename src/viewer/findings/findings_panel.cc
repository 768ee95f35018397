#include "viewer/findings/findings_panel.h"

#include <fmt/core.h>

#include <QTimer>
#include <QVBoxLayout>

#include "base/text.h"
#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {
namespace {

void AddNotes(QVBoxLayout& page, const char* heading, const std::vector<std::string>& notes) {
  constexpr size_t kMostNotes = 50;
  if (notes.empty()) return;
  if (heading != nullptr) page.addWidget(MakePlainLabel(heading, "notes_title"));
  for (size_t i = 0; i < std::min(notes.size(), kMostNotes); ++i) {
    QLabel* note = MakePlainLabel(WithQuotationMarks(notes[i]), "note");
    note->setTextInteractionFlags(Qt::TextSelectableByMouse);
    page.addWidget(note);
  }
}

bool IsPathOf(const Summary::Occurrence& occurrence, const PathTarget& shown) {
  if (occurrence.frame) return occurrence.frame == shown.frame;
  return occurrence.stall && occurrence.target.thread == shown.thread &&
         occurrence.target.range == shown.range;
}

}  // namespace

FindingsPanel::FindingsPanel(Workspace& workspace) : workspace_(workspace) {
  setObjectName("findings");
  setFrameShape(QFrame::NoFrame);
  setWidgetResizable(true);
  setFocusPolicy(Qt::NoFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  workspace.Listen(this, Workspace::kExplanation | Workspace::kPaths, [this](unsigned changed) {
    if ((changed & Workspace::kExplanation) != 0) Fill();
    Mark(PlaceOfShownPath());
  });
}

void FindingsPanel::Fill() {
  cards_.clear();
  marked_.reset();
  auto* content = new QWidget;
  content->setBackgroundRole(QPalette::Base);
  auto* page = new QVBoxLayout(content);
  page->setContentsMargins(0, 0, 0, 8);
  page->setSpacing(0);
  const Summary& summary = workspace_.summary();
  Duration dearest = 0;
  for (const Summary::Card& card : summary.cards) dearest = std::max(dearest, card.cost);
  for (size_t i = 0; i < summary.cards.size(); ++i) {
    cards_.push_back(
        new FindingCard(i + 1, summary.cards[i], dearest, [this, i](size_t step) { Choose({i, step}); }));
    page->addWidget(cards_.back());
  }
  if (summary.cards_left_out > 0) {
    AddNotes(
        *page, nullptr,
        {fmt::format("{} smaller causes are not listed. A click on any late bar in the chart shows its own.",
                     FormatCount(summary.cards_left_out))});
  }
  if (workspace_.explanation()) {
    if (cards_.empty()) AddNotes(*page, nullptr, {"There are no findings."});
    AddNotes(*page, "What this trace cannot tell", summary.caveats);
    std::vector<std::string> problems;
    for (const Problem& problem : workspace_.trace()->problems.all()) problems.push_back(problem.Text());
    AddNotes(*page, "Problems in this trace", problems);
  }
  page->addStretch(1);
  setWidget(content);
}

std::optional<FindingsPanel::Place> FindingsPanel::PlaceOfShownPath() const {
  const timeline::PathArea* path = cards_.empty() ? nullptr : workspace_.view()->followed_path();
  for (size_t card = 0; path != nullptr && card < cards_.size(); ++card) {
    const std::vector<Summary::Occurrence>& all = workspace_.summary().cards[card].occurrences;
    const auto found =
        std::ranges::find_if(all, [&](const auto& each) { return IsPathOf(each, path->path.target); });
    if (found != all.end()) return Place{card, static_cast<size_t>(found - all.begin())};
  }
  return std::nullopt;
}

void FindingsPanel::Mark(std::optional<Place> place) {
  if (place == marked_) return;
  if (marked_) cards_[marked_->card]->Unmark();
  marked_ = place;
  const Summary::Card* card = place ? &workspace_.summary().cards[place->card] : nullptr;
  if (place) {
    cards_[place->card]->Mark(card->occurrences.empty() ? std::nullopt : std::optional(place->step));
    // Once a new page has been laid out.
    QTimer::singleShot(0, cards_[place->card],
                       [this, shown = cards_[place->card]] { ensureWidgetVisible(shown, 0, 0); });
  }
  workspace_.ChooseCard(card);
}

void FindingsPanel::Choose(Place place) {
  Mark(place);
  const std::vector<Summary::Occurrence>& all = workspace_.summary().cards[place.card].occurrences;
  if (!all.empty()) workspace_.show_occurrence(all[place.step]);
}

void FindingsPanel::Step(bool forward) {
  if (cards_.empty()) return;
  if (!marked_) return Choose({0, 0});
  const auto last_of = [&](size_t card) {
    return std::max<size_t>(workspace_.summary().cards[card].occurrences.size(), 1) - 1;
  };
  const auto [card, step] = *marked_;
  if (step != (forward ? last_of(card) : 0)) return Choose({card, forward ? step + 1 : step - 1});
  const size_t other = (card + (forward ? 1 : cards_.size() - 1)) % cards_.size();
  Choose({other, forward ? 0 : last_of(other)});
}

}  // namespace stallscope::viewer
