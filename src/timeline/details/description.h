// What the details pane shows: a title, a line of facts, and sections whose words may be links. All text is
// plain, and holds names from the trace as they are.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/objects/object_ref.h"
#include "timeline/lanes.h"

namespace stallscope::details {

// An item in one of the timeline's lanes.
struct Spot {
  timeline::LaneKey lane;
  timeline::Item item = timeline::Item::kRun;
  uint32_t id = 0;
  TimeRange range;
  Time at = kNoTime;  // The moment of it that is meant, if one is.

  bool operator==(const Spot&) const = default;
};

struct FrameNumber {
  size_t number = 0;
  bool operator==(const FrameNumber&) const = default;
};

// Into Summary::cards, and that card's occurrences.
struct CaseOfFinding {
  size_t card = 0;
  size_t number = 0;
  bool operator==(const CaseOfFinding&) const = default;
};

// A packet, a job or a flip is to be looked up in the Object Viewer, and not in the timeline.
struct InObjectViewer {
  ObjectRef object;
  bool operator==(const InObjectViewer&) const = default;
};

enum class Action : uint8_t { kBack, kShowCaveats, kUnfoldStacks, kFoldStacks };

// A range is zoomed to, and the path of a target or a frame is drawn.
using Link = std::variant<Spot, ObjectRef, InObjectViewer, DiskRequestId, TimeRange, PathTarget, FrameNumber,
                          CaseOfFinding, Action>;

struct Phrase {
  std::string text;
  std::optional<Link> link;
  bool is_faint = false;
};

struct Text {
  Text() = default;
  explicit Text(std::string text, std::optional<Link> link = {}) { Add(std::move(text), std::move(link)); }

  Text& Add(std::string text, std::optional<Link> link = {});
  Text& AddFaint(std::string text);
  Text& Append(const Text& more);
  // Makes a link of the first place where `name` stands as whole words. False if there is none.
  bool LinkName(std::string_view name, const Link& link);
  std::string Plain() const;

  std::vector<Phrase> phrases;
};

struct Row {
  Text label;  // A name, a step's number, a time or a share. May be empty.
  Text text;
};

struct Section {
  enum class Kind : uint8_t { kSentences, kSteps, kStack, kTable, kNotes };

  std::string heading;
  Kind kind = Kind::kSentences;
  std::vector<Row> rows;
  std::optional<Link> link;  // Of the heading.

  void Say(Text text) { rows.push_back({{}, std::move(text)}); }
};

struct Description {
  // Leaves out one that has no rows.
  void Add(Section section);
  // What the trace cannot tell. The notes are the last section.
  void Note(std::string text);
  // Leaves out an empty value, and a label that is there already.
  void AddFact(std::string label, Text value);

  std::string title;
  std::vector<Phrase> actions;
  std::string lead;
  std::vector<Row> facts;
  std::vector<Section> sections;  // The most useful first.
  Section closing;                // Under the others, and as wide as them all. May have no rows.
  // Whose steps AddPathSteps has yet to put in the section of that kind.
  std::optional<PathTarget> pending_path;
};

}  // namespace stallscope::details
