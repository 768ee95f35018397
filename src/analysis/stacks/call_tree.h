// One way to read a profile, as a tree whose rows are made when they are first asked for. Turned upside down
// a profile has many times its own nodes, of which a reader opens a few.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/stacks/profile.h"

namespace stallscope::stacks {

enum class Shape : uint8_t {
  kTopDown,    // Processes, then what each frame called.
  kBottomUp,   // Functions by their own time, then who called them for that time.
  kFunctions,  // A flat list.
  kCallers,    // Of one function. In recursion, time counts once, at the outermost call.
  kCallees,
};

class CallTree {
 public:
  struct Row {
    FunctionId function{};
    uint32_t parent = 0;
    uint32_t position = 0;  // Among its siblings, which are sorted by time, longest first.
    uint32_t depth = 0;
    Weight total;
    Duration self = 0;  // Not for callers.
  };
  struct Children {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  // Row 0 is the root: the whole profile, or for callers and callees `function`.
  CallTree(std::shared_ptr<const Profile> profile, Shape shape, FunctionId function = {});

  const Profile& profile() const { return *profile_; }
  const std::shared_ptr<const Profile>& shared_profile() const { return profile_; }
  Shape shape() const { return shape_; }
  bool goes_up() const { return shape_ == Shape::kBottomUp || shape_ == Shape::kCallers; }
  const Row& operator[](uint32_t row) const { return rows_[row].row; }
  const Function& FunctionAt(uint32_t row) const { return profile_->FunctionOf(rows_[row].row.function); }

  bool HasChildren(uint32_t row) const;
  Children ChildrenOf(uint32_t row);

  // The labels that lead from the root to a row; and back, as far as they lead. They outlast a profile.
  std::vector<std::string> PathTo(uint32_t row) const;
  uint32_t Follow(const std::vector<std::string>& labels);
  // Of the rows with one of these functions the `nth` longest, going round; 0 if there is none. Unless the
  // tree is top-down, only the outermost rows count.
  uint32_t FindMatch(const std::vector<bool>& functions, size_t nth);

  // Parents before children, without the root, and without rows shorter than `shortest`.
  void Walk(Duration shortest, uint32_t deepest, const std::function<void(uint32_t row)>& visit);

 private:
  // A node of the profile that a row stands for, and how much of its time.
  struct Share {
    uint32_t node;
    Weight weight;
  };
  struct Entry {
    Row row;
    std::vector<Share> shares;  // Until the children are made.
    std::optional<Children> children;
  };

  std::vector<Share> Neighbours(const std::vector<Share>& shares) const;
  void AddChildren(uint32_t parent, const std::vector<Share>& shares);
  void ListFunctions();

  std::shared_ptr<const Profile> profile_;
  Shape shape_;
  std::deque<Entry> rows_;
};

// The function whose label, or name without the module, is `text`; or else the only one whose label holds it.
Result<FunctionId> FindFunction(const std::shared_ptr<const Profile>& profile, std::string_view text);

}  // namespace stallscope::stacks
