// What the parts of the HTML report share: the page that is being written, and the way of text into it.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "report/summary.h"

namespace stallscope::html {

inline constexpr size_t kLongestSentence = 1500;
inline constexpr size_t kLongestName = 120;
// So many of the summary's cards get a section, whose id is "finding-" and its rank.
inline constexpr size_t kMostFindings = 20;

// All text reaches the page through here.
std::string Escaped(std::string_view text, size_t longest = kLongestSentence);
// With the names between back quotes set as code.
std::string Prose(std::string_view text);

// It stays well-formed XML too.
class Page {
 public:
  // `title` is text.
  explicit Page(std::string_view title);

  template <typename... Values>
  void Add(fmt::format_string<Values...> format, Values&&... values) {
    markup_ += fmt::format(format, std::forward<Values>(values)...) + "\n";
  }
  // `alignment` has an 'l' or an 'r' for each cell. The cells are markup.
  void AddRow(const char* tag, std::string_view alignment, const std::vector<std::string>& cells);
  void AddRest(size_t count, size_t shown, std::string_view noun);
  // Nothing if there are no items, which are text.
  void AddList(const char* heading, const std::vector<std::string>& items);

  std::string Finish() &&;

 private:
  std::string markup_;
};

inline constexpr size_t kMostRows = 100;  // Of any table or list.

// By frame, the place of its card among the summary's; or SIZE_MAX. `frames` are the explanation's or its
// stalls'.
std::vector<size_t> CardsOfFrames(const Summary& summary, const Frames& frames);

void AddFirstScreen(const Trace& trace, const Explanation& explanation, const Summary& summary,
                    std::string_view version, Page& page);
// A bar for each frame or stall, and a late one leads to its finding. Nothing if there are none.
void AddChart(const Trace& trace, const Explanation& explanation, const Summary& summary, Page& page);

}  // namespace stallscope::html
