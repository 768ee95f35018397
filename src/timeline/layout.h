// What the placing of lanes, their painting and the mouse must agree on.
#pragma once

#include "timeline/view.h"

namespace stallscope::timeline {

// A lower lane has no room for text.
inline constexpr float kLineHeight = 12;

// With the rows that it has in `place`.
float NaturalHeightOf(const View& view, const Placed& place);

// Makes the lanes of `fixed` lower, until together they are as low as `room` if they can be. What is still
// higher than `most` is marked as scrolling.
void SqueezeFixedPart(const View& view, std::vector<Placed>& fixed, float room, float most);

// At the right of a process's heading: "12 more threads". Empty if there is no such button.
std::string TextOfThreadsButton(const View& view, const Area& area);
// At the label of a thread that has thin rows or hides its stacks, or was expanded.
std::optional<Box> BoxOfRowsButton(const View& view, const Placed& place);

}  // namespace stallscope::timeline
