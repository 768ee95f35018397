#include "timeline/concurrency/board.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

namespace stallscope::concurrency {

const BoardLayout::Row* BoardLayout::At(float y) const {
  const auto row =
      std::ranges::find_if(rows, [=](const Row& each) { return each.top <= y && y < each.bottom; });
  return row == rows.end() ? nullptr : &*row;
}

const BoardLayout::Row* BoardLayout::Find(size_t lane) const {
  const auto row = std::ranges::find(rows, lane, &Row::lane);
  return row == rows.end() ? nullptr : &*row;
}

Board::Board(std::shared_ptr<const Channels> channels, const Arrangement& saved)
    : channels_(std::move(channels)), lanes_(channels_->all.size()), order_(lanes_.size()) {
  std::unordered_map<std::string_view, size_t> by_key;
  for (size_t lane = 0; lane < lanes_.size(); ++lane) by_key.emplace((*this)[lane].key, lane);
  const auto for_each = [&](const std::vector<std::string>& keys, auto visit) {
    for (const std::string& key : keys) {
      if (const auto found = by_key.find(key); found != by_key.end()) visit(found->second);
    }
  };
  for_each(saved.hidden, [&](size_t lane) { lanes_[lane].hidden = true; });
  for_each(saved.pinned, [&](size_t lane) { lanes_[lane].pinned = true; });
  std::vector<size_t> places(lanes_.size(), SIZE_MAX);
  size_t next = 0;
  for_each(saved.order, [&](size_t lane) { places[lane] = next++; });
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](size_t lane) { return places[lane]; });
}

Arrangement Board::Save() const {
  Arrangement saved;
  const bool is_usual = std::ranges::is_sorted(order_);
  for (const size_t lane : order_) {
    if (!is_usual) saved.order.push_back((*this)[lane].key);
    if (lanes_[lane].hidden) saved.hidden.push_back((*this)[lane].key);
    if (lanes_[lane].pinned) saved.pinned.push_back((*this)[lane].key);
  }
  return saved;
}

std::optional<size_t> Board::LaneOf(ThreadId thread) const {
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    if ((*this)[lane].thread != nullptr && (*this)[lane].thread->thread == thread) return lane;
  }
  return std::nullopt;
}

std::vector<size_t> Board::Shown() const {
  std::vector<size_t> shown;
  for (const bool pinned : {true, false}) {
    for (const size_t lane : order_) {
      if (!lanes_[lane].hidden && lanes_[lane].pinned == pinned) shown.push_back(lane);
    }
  }
  return shown;
}

std::vector<size_t> Board::Hidden() const {
  std::vector<size_t> hidden = order_;
  std::erase_if(hidden, [this](size_t lane) { return !lanes_[lane].hidden; });
  return hidden;
}

std::vector<ThreadId> Board::ShownThreads() const {
  std::vector<ThreadId> threads;
  for (const size_t lane : Shown()) {
    if (const ThreadActivity* thread = (*this)[lane].thread) threads.push_back(thread->thread);
  }
  std::ranges::sort(threads);
  return threads;
}

BoardLayout Board::Arrange(float height, size_t scroll) const {
  const std::vector<size_t> shown = Shown();
  BoardLayout layout;
  float top = 0;
  const auto place = [&](size_t lane) {
    layout.rows.push_back({lane, top, top + (*this)[lane].height()});
    top = layout.rows.back().bottom;
  };
  while (layout.fixed < shown.size() && is_pinned(shown[layout.fixed]) &&
         top + (*this)[shown[layout.fixed]].height() <= height * 0.6F)
    place(shown[layout.fixed++]);
  size_t last_page = shown.size();
  for (float room = height - top; last_page > layout.fixed; --last_page) {
    room -= (*this)[shown[last_page - 1]].height();
    if (room < 0 && last_page < shown.size()) break;
  }
  layout.most_scroll = last_page - layout.fixed;
  for (size_t next = layout.fixed + std::min(scroll, layout.most_scroll); next < shown.size() && top < height;
       ++next)
    place(shown[next]);
  return layout;
}

bool Board::has_selection() const { return std::ranges::any_of(lanes_, &Lane::selected); }

bool Board::is_selection_pinned() const {
  return has_selection() &&
         std::ranges::all_of(lanes_, [](const Lane& lane) { return lane.pinned || !lane.selected; });
}

void Board::Select(size_t lane, Selecting how) {
  if (how != Selecting::kToggle) ClearSelection();
  lanes_[lane].selected = !lanes_[lane].selected;
  const std::vector<size_t> shown = Shown();
  const auto from = std::ranges::find(shown, anchor_);
  const auto to = std::ranges::find(shown, lane);
  if (how != Selecting::kThrough || from == shown.end() || to == shown.end()) {
    anchor_ = lane;
    return;
  }
  for (auto each = std::min(from, to); each <= std::max(from, to); ++each) lanes_[*each].selected = true;
}

void Board::ClearSelection() {
  for (Lane& lane : lanes_) lane.selected = false;
}

void Board::HideSelected() {
  for (Lane& lane : lanes_) lane.hidden = lane.hidden || lane.selected;
  ClearSelection();
}

void Board::HideOthers() {
  for (Lane& lane : lanes_) lane.hidden = !lane.selected;
  ClearSelection();
}

void Board::ShowAll() {
  for (Lane& lane : lanes_) lane.hidden = false;
}

void Board::PinSelected(bool pinned) {
  for (Lane& lane : lanes_) lane.pinned = lane.selected ? pinned : lane.pinned;
}

void Board::MoveSelected(bool up) {
  std::vector<size_t> places(order_.size());
  for (size_t place = 0; place < order_.size(); ++place) places[order_[place]] = place;
  std::vector<size_t> shown = Shown();
  if (!up) std::ranges::reverse(shown);
  for (size_t next = 1; next < shown.size(); ++next) {
    const size_t lane = shown[next];
    const size_t passed = shown[next - 1];
    if (!is_selected(lane) || is_selected(passed) || is_pinned(lane) != is_pinned(passed)) continue;
    std::swap(order_[places[lane]], order_[places[passed]]);
    std::swap(places[lane], places[passed]);
    std::swap(shown[next], shown[next - 1]);
  }
}

void Board::MoveSelectedTo(size_t target, bool below) {
  if (is_selected(target)) return;
  PinSelected(is_pinned(target));
  const auto split = std::ranges::find(order_, target) + (below ? 1 : 0);
  std::stable_partition(order_.begin(), split, [this](size_t lane) { return !is_selected(lane); });
  std::stable_partition(split, order_.end(), [this](size_t lane) { return is_selected(lane); });
}

void Board::SortThreads(std::optional<State> state, TimeRange range) {
  std::vector<size_t*> places;
  std::vector<std::tuple<int64_t, ThreadId, size_t>> sorted;
  for (size_t& lane : order_) {
    const ThreadActivity* thread = (*this)[lane].thread;
    if (thread == nullptr) continue;
    places.push_back(&lane);
    sorted.emplace_back(state ? -thread->states.Within(range)[*state]
                              : channels_->activity->trace->threads[thread->thread].start,
                        thread->thread, lane);
  }
  std::ranges::sort(sorted);
  for (size_t index = 0; index < places.size(); ++index) *places[index] = std::get<2>(sorted[index]);
}

}  // namespace stallscope::concurrency
