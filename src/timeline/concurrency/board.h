// How the user has arranged the Threads view: which lanes are hidden, pinned and selected, and their order.
// A lane is known by its index in Channels::all.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "timeline/concurrency/channels.h"

namespace stallscope::concurrency {

// By the channels' keys. The order is empty if it is the usual one.
struct Arrangement {
  std::vector<std::string> order;
  std::vector<std::string> hidden;
  std::vector<std::string> pinned;

  bool operator==(const Arrangement&) const = default;
};

struct BoardLayout {
  struct Row {
    size_t lane;
    float top;
    float bottom;
  };

  std::vector<Row> rows;  // Those in sight, from the top.
  size_t fixed = 0;       // So many of them do not scroll.
  size_t most_scroll = 0;

  const Row* At(float y) const;
  const Row* Find(size_t lane) const;
};

class Board {
 public:
  enum class Selecting : uint8_t { kOnly, kToggle, kThrough };

  // Keys that name no lane are ignored.
  explicit Board(std::shared_ptr<const Channels> channels, const Arrangement& saved = {});
  Arrangement Save() const;
  // To the same subject's, built again.
  void Rebind(std::shared_ptr<const Channels> channels) { channels_ = std::move(channels); }

  const Channels& channels() const { return *channels_; }
  const Channel& operator[](size_t lane) const { return channels_->all[lane]; }
  std::optional<size_t> LaneOf(ThreadId thread) const;

  // From the top: the pinned ones first.
  std::vector<size_t> Shown() const;
  std::vector<size_t> Hidden() const;
  std::vector<ThreadId> ShownThreads() const;  // Sorted.
  // It scrolls by whole lanes. Pinned ones that would take more than 60% of the height scroll too.
  BoardLayout Arrange(float height, size_t scroll) const;

  bool is_pinned(size_t lane) const { return lanes_[lane].pinned; }
  bool is_selected(size_t lane) const { return lanes_[lane].selected; }
  bool has_selection() const;
  bool is_selection_pinned() const;
  void Select(size_t lane, Selecting how);
  void ClearSelection();

  void HideSelected();
  void HideOthers();
  void Show(size_t lane) { lanes_[lane].hidden = false; }
  void ShowAll();
  void PinSelected(bool pinned);
  void MoveSelected(bool up);
  // Just above or below `target`, and pinned if that is.
  void MoveSelectedTo(size_t target, bool below);
  // Reorders the threads among themselves: by their time in a state, or without one by their start.
  void SortThreads(std::optional<State> state, TimeRange range);

 private:
  struct Lane {
    bool hidden = false;
    bool pinned = false;
    bool selected = false;
  };

  std::shared_ptr<const Channels> channels_;
  std::vector<Lane> lanes_;
  std::vector<size_t> order_;
  size_t anchor_ = 0;  // Where a kThrough selection starts.
};

}  // namespace stallscope::concurrency
