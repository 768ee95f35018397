// Typed row numbers: a table can be indexed only by its own kind of id.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace stallscope {

// The id of no row.
template <typename Id>
inline constexpr Id kNone = static_cast<Id>(UINT32_MAX);

template <typename Id>
constexpr uint32_t Index(Id id) {
  return static_cast<uint32_t>(id);
}

template <typename Id, typename Row>
class Table {
 public:
  Table() = default;
  explicit Table(std::vector<Row> rows) : rows_(std::move(rows)) {}

  Id Add(Row row) {
    rows_.push_back(std::move(row));
    return static_cast<Id>(rows_.size() - 1);
  }
  Row& operator[](Id id) { return rows_[Index(id)]; }
  const Row& operator[](Id id) const { return rows_[Index(id)]; }
  // `row` must be a reference into this table.
  Id IdOf(const Row& row) const { return static_cast<Id>(&row - rows_.data()); }

  std::vector<Row>& rows() { return rows_; }
  size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  auto begin() { return rows_.begin(); }
  auto end() { return rows_.end(); }
  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }

 private:
  std::vector<Row> rows_;
};

}  // namespace stallscope
