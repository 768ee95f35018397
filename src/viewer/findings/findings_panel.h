// The workspace's findings as a ranked list, with caveats and problems under it. It marks the finding whose
// frame or stall the timeline shows.
#pragma once

#include <QScrollArea>

#include "viewer/findings/finding_card.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class FindingsPanel : public QScrollArea {
 public:
  explicit FindingsPanel(Workspace& workspace);

  // To the next late frame or stall, or the one before, through one finding after another.
  void Step(bool forward);

 private:
  struct Place {
    size_t card;
    size_t step;
    bool operator==(const Place&) const = default;
  };

  void Fill();
  std::optional<Place> PlaceOfShownPath() const;
  void Mark(std::optional<Place> place);
  void Choose(Place place);

  Workspace& workspace_;
  std::vector<FindingCard*> cards_;
  std::optional<Place> marked_;
};

}  // namespace stallscope::viewer
