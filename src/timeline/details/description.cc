#include "timeline/details/description.h"

#include <cctype>

namespace stallscope::details {
namespace {

size_t FindWholeWords(std::string_view text, std::string_view name) {
  const auto is_in_word = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  size_t at = text.find(name);
  // A name in back quotes is that of a function, and cutting there would part the quotes.
  while (at != std::string_view::npos && (is_in_word(at - 1) || is_in_word(at + name.size()) ||
                                          std::ranges::count(text.substr(0, at), '`') % 2 != 0))
    at = text.find(name, at + 1);
  return at;
}

}  // namespace

Text& Text::Add(std::string text, std::optional<Link> link) {
  if (!text.empty()) phrases.push_back({std::move(text), std::move(link)});
  return *this;
}

Text& Text::AddFaint(std::string text) {
  if (!text.empty()) phrases.push_back({.text = std::move(text), .is_faint = true});
  return *this;
}

Text& Text::Append(const Text& more) {
  phrases.insert(phrases.end(), more.phrases.begin(), more.phrases.end());
  return *this;
}

bool Text::LinkName(std::string_view name, const Link& link) {
  for (auto phrase = phrases.begin(); phrase != phrases.end() && !name.empty(); ++phrase) {
    const size_t at = phrase->link ? std::string_view::npos : FindWholeWords(phrase->text, name);
    if (at == std::string_view::npos) continue;
    Text parts(phrase->text.substr(0, at));
    parts.Add(std::string(name), link).Add(phrase->text.substr(at + name.size()));
    phrases.insert(phrases.erase(phrase), parts.phrases.begin(), parts.phrases.end());
    return true;
  }
  return false;
}

std::string Text::Plain() const {
  std::string plain;
  for (const Phrase& phrase : phrases) plain += phrase.text;
  return plain;
}

void Description::Add(Section section) {
  if (section.rows.empty()) return;
  sections.insert(std::ranges::find(sections, Section::Kind::kNotes, &Section::kind), std::move(section));
}

void Description::Note(std::string text) {
  if (sections.empty() || sections.back().kind != Section::Kind::kNotes)
    sections.push_back({"What the trace does not tell", Section::Kind::kNotes});
  if (std::ranges::none_of(sections.back().rows, [&](const Row& row) { return row.text.Plain() == text; }))
    sections.back().Say(Text(std::move(text)));
}

void Description::AddFact(std::string label, Text value) {
  if (!value.phrases.empty() &&
      std::ranges::none_of(facts, [&](const Row& fact) { return fact.label.Plain() == label; }))
    facts.push_back({Text(std::move(label)), std::move(value)});
}

}  // namespace stallscope::details
