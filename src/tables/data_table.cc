#include "tables/data_table.h"

#include <bit>
#include <cmath>

#include "base/parallel.h"

namespace stallscope::tables {
namespace {

// The bits of a negative real grow as it shrinks.
Code FlipIfNegative(Code bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

}  // namespace

Code CodeOfReal(double real) { return std::isnan(real) ? kNull : FlipIfNegative(std::bit_cast<Code>(real)); }
double RealOf(Code code) { return std::bit_cast<double>(FlipIfNegative(code)); }

bool Preparation::Finish(const Watcher& watcher) {
  const size_t at_once = in_order_ ? 1 : 4 * WorkerCount();
  while (true) {
    const std::lock_guard lock(mutex_);
    if (done_ == steps_) return true;
    if (!watcher(static_cast<double>(done_) / static_cast<double>(steps_))) return false;
    const size_t count = done_ == 0 ? 1 : std::min(at_once, steps_ - done_);
    ParallelFor(count, [&](size_t index) { step_(done_ + index); });
    done_ += count;
  }
}

std::string TableColumn::TextOf(Code code) const {
  if (unit != Unit::kStack) return label(code);
  std::vector<Code> frames;
  for (; code != kNull; code = caller(code)) frames.push_back(code);
  std::string text;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
    text += (frame == frames.rbegin() ? "" : ";") + label(*frame);
  return text;
}

Aggregate TableColumn::UsualAggregate() const {
  if (unit == Unit::kReal) return Aggregate::kAverage;
  if (unit == Unit::kTime) return Aggregate::kMin;
  return Allows(Aggregate::kSum) ? Aggregate::kSum : Aggregate::kSame;
}

bool TableColumn::Allows(Aggregate aggregate) const {
  if (unit == Unit::kCount) return aggregate == Aggregate::kSum;
  if (aggregate == Aggregate::kSame) return true;
  if (is_text()) return aggregate == Aggregate::kUnique && unit != Unit::kDetail;
  if (unit == Unit::kTime && aggregate == Aggregate::kAverage) return false;
  return aggregate != Aggregate::kSum || (unit != Unit::kId && unit != Unit::kTime);
}

const TableColumn* DataTable::Find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &TableColumn::name);
  return found == columns.end() ? nullptr : &*found;
}

TimeRange DataTable::SpanOf(RowRef row) const {
  TimeRange span;
  read_spans(row.part, {&row.row, 1}, &span);
  return span;
}

Code DataTable::Read(const TableColumn& column, RowRef row, TimeRange range) const {
  const TimeRange span = SpanOf(row);
  Code code = kNull;
  column.read({row.part, {&row.row, 1}, &span, range}, &code);
  return code;
}

}  // namespace stallscope::tables
