// A table over the model, in the manner of WPA's. It holds no rows: a column is a function that reads a batch
// of them in place. What the model lacks, such as a wait's length, is worked out when it is first asked for.
// Any thread may use a table.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "model/cell.h"
#include "model/trace.h"

namespace stallscope {
struct Explanation;
}

namespace stallscope::tables {

// Every value is 64 bits: a number, or for text a key that the column can put into words.
using Code = int64_t;
inline constexpr Code kNull = kNoTime;
// Codes keep the order of the reals.
Code CodeOfReal(double real);
double RealOf(Code code);

// Hears how far the work is, from any thread. If it returns false, the work stops and gives nothing.
using Watcher = std::function<bool(double share)>;
inline bool NeverStop(double /*share*/) { return true; }

inline constexpr size_t kBatchRows = 512;

struct Batch {
  uint32_t part;
  std::span<const uint32_t> rows;  // At most kBatchRows.
  const TimeRange* spans;          // Of each row. An instant has no length.
  TimeRange range;                 // What is in view.
};

struct RowRef {
  uint32_t part = 0;
  uint32_t row = 0;
};

// Work that is done once. Whoever stops waiting for it leaves the finished steps to the next.
class Preparation {
 public:
  // Step 0 runs first and alone. The others run on all cores, unless they must be `in_order`.
  Preparation(size_t steps, bool in_order, std::function<void(size_t)> step)
      : steps_(steps), in_order_(in_order), step_(std::move(step)) {}
  bool Finish(const Watcher& watcher);

 private:
  std::mutex mutex_;
  size_t done_ = 0;
  size_t steps_;
  bool in_order_;
  std::function<void(size_t)> step_;
};

enum class Unit : uint8_t {
  kCount,  // 1 in every row.
  kId,
  kNumber,
  kReal,
  kBytes,
  kTime,
  kDuration,
  kShare,  // Read as a duration, and shown as a percentage of the time in view.
  kText,
  kStack,   // Text; a group of it opens frame by frame.
  kDetail,  // Text that is decoded row by row, so it can only be shown and searched.
};

enum class Aggregate : uint8_t { kSame, kSum, kAverage, kMin, kMax, kUnique };

struct TableColumn {
  std::string name;
  std::string title;
  Unit unit = Unit::kNumber;
  std::function<void(const Batch&, Code*)> read;
  std::function<std::string(Code)> label;  // For text. For a stack, the innermost frame's name.
  std::function<Code(Code)> caller;        // For a stack; kNull at the outermost frame.
  std::shared_ptr<Preparation> preparation;
  std::function<TableColumn()> remake;        // If it names addresses: the same with the names known now.
  std::string same_as;                        // Another column that reads the same codes.
  size_t capacity = 1;                        // For a load and its share: how many CPUs, say, make 100%.
  std::function<ProcessId(Code)> process_of;  // Where a group of it belongs to one process.
  std::string about;                          // What it means, where its title cannot say so.

  bool is_text() const { return unit >= Unit::kText; }
  // A stack's frames are joined by ";", outermost first.
  std::string TextOf(Code code) const;
  Aggregate UsualAggregate() const;
  bool Allows(Aggregate aggregate) const;
};

struct DataTable {
  std::shared_ptr<const Trace> trace;
  std::shared_ptr<const Explanation> explanation;  // Only for a table of frames, and once there is one.
  std::string noun;                                // "request", where that is what its frames are.
  std::string why_empty;  // Set if it is known to have no rows at all; says what to do.
  std::vector<TableColumn> columns;
  std::shared_ptr<Preparation> preparation;

  // The rows lie in parts, such as one for each CPU. `candidates` gives the first and the end of a part's
  // rows that may touch a range.
  size_t parts = 1;
  std::function<std::pair<size_t, size_t>(uint32_t part, TimeRange)> candidates;
  std::function<void(uint32_t part, std::span<const uint32_t> rows, TimeRange*)> read_spans;

  // The columns that graphs read. Each may be empty.
  std::string load;       // The CPU or GPU time that a row stands for. That of an instant lies before it.
  std::string lane_load;  // The same as a part of one CPU or engine.
  std::string value;
  std::string alarm;  // Not 0 in a row that went wrong.

  // Null if there is none.
  const TableColumn* Find(std::string_view name) const;
  TimeRange SpanOf(RowRef row) const;
  Code Read(const TableColumn& column, RowRef row, TimeRange range) const;
};

}  // namespace stallscope::tables
