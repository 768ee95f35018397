// GPUView's Event Listing: the trace's raw events by type, time, thread and field. The index behind it is
// built when it first opens, and until then it lists the first events from its Start Time.
#pragma once

#include <QLabel>
#include <QListWidget>
#include <QTabWidget>
#include <QToolButton>

#include "analysis/listing/event_filter.h"
#include "viewer/listing/condition_editor.h"
#include "viewer/listing/event_data.h"
#include "viewer/listing/glitch_pane.h"
#include "viewer/listing/marked_events.h"
#include "viewer/listing/vsync_boxes.h"

namespace stallscope::viewer {

class EventListing : public QWidget {
 public:
  explicit EventListing(Workspace& workspace);
  ~EventListing() override;

  // Selects the event, and loosens whichever filters would hide it.
  void Locate(const Event& event);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  using Rows = std::shared_ptr<const std::vector<uint32_t>>;
  enum class Search : uint8_t { kBegun, kShowingSome, kStopped, kDone };

  // In listing_layout.cc.
  void LayOut();
  void AddTimes(QBoxLayout& row);
  void AddThreadFilter(QBoxLayout& row);
  void AddGeneralButtons(QBoxLayout& row);
  QWidget* MakeLists();
  QWidget* MakeEventPane();
  QWidget* MakeGuidPane();
  QWidget* MakeDataPane();
  QWidget* MakeMarkPane();
  QToolButton* AddButton(QBoxLayout& row, const char* text, const char* tip,
                         const std::function<void()>& act);

  // In event_listing.cc: from the controls to the Event List.
  void OnNewTrace();
  void Start();
  void OnIndexed(std::shared_ptr<const listing::EventIndex> index);
  void ShowFirstEvents(const listing::EventFilter& filter);
  bool has_whole_index() const { return index_ && index_->is_whole; }
  void NarrowGuids();
  void SetTimes(TimeRange range);
  void ResetControls();
  Result<listing::EventFilter> ReadFilter() const;
  // Does nothing if the filter is as it was, unless `anyway`.
  void Refresh(bool anyway = false, std::optional<uint32_t> wanted_row = {});
  void ShowRows(Rows rows, listing::RowSet selection, const QString& why_empty,
                Search search = Search::kDone);
  void ShowCount();
  void OfferFields();

  // In listing_actions.cc: what is done with the selected events.
  std::vector<std::string> CellsOfEvent(uint32_t place) const;
  std::vector<std::string> CellsOfMark(uint32_t place) const;
  void OnEventsSelected();
  void OnMarksSelected();
  void DrawSelected();
  void DrawMarks();
  void ShowMarks();
  void MarkSelected();
  void ZoomToSelected();
  void AddToBag();
  void ShowBag();
  void LocateObject();
  void ExportStatistics();

  Workspace& workspace_;
  TimelineLink link_{workspace_};
  MarkedEvents marked_{workspace_.sidecar()};
  GlitchPane glitches_{workspace_, link_};
  std::shared_ptr<const listing::EventIndex> index_;
  Rows rows_;                                    // The Event List, as rows of the index.
  std::optional<listing::EventFilter> applied_;  // What gave, or is about to give, `rows_`.
  Search search_ = Search::kDone;
  std::set<std::string> bag_;
  std::optional<Event> to_locate_;  // Once the index is whole.
  bool has_opened_ = false;         // With this trace.
  bool is_indexing_ = false;
  bool is_setting_controls_ = false;

  QLineEdit* start_ = new QLineEdit;
  QLineEdit* end_ = new QLineEdit;
  QLineEdit* pid_ = new QLineEdit;
  QLineEdit* tid_ = new QLineEdit;
  QLineEdit* guid_search_ = new QLineEdit;
  VsyncBoxes* vsyncs_ = new VsyncBoxes(workspace_);
  QListWidget* guids_ = new QListWidget;
  QTabWidget* lists_ = new QTabWidget;
  ListingRows* events_ = nullptr;
  ListingRows* marks_ = nullptr;
  EventDataTree* data_ = new EventDataTree;
  ConditionEditor* conditions_ = new ConditionEditor([this] { Refresh(); });
  QLabel* count_ = new QLabel;
  QToolButton* advanced_ = nullptr;
  QToolButton* clear_bag_ = nullptr;
  QToolButton* locate_ = nullptr;
  QToolButton* unmark_ = nullptr;
  QToolButton* export_ = nullptr;
  std::vector<QToolButton*> need_selection_;

  BackgroundJob indexing_;
  BackgroundJob filtering_;
  BackgroundJob drawing_;
};

}  // namespace stallscope::viewer
