#include "analysis/basics/process_labels.h"

#include <cctype>
#include <set>

#include "analysis/basics/names.h"
#include "base/text.h"

namespace stallscope {
namespace {

using CommandWords = std::vector<std::string_view>;

// Linux keeps so much of a program's name.
constexpr size_t kCutName = 15;
// A longer word that is no file's name may be a key.
constexpr size_t kLongestPlainWord = 16;
constexpr size_t kLongestFileName = 80;
constexpr size_t kLongestExtension = 7;
constexpr size_t kLongestNumber = 6;

constexpr std::string_view kCompiled =
    " c cc cpp cxx c++ m mm cu s asm rs go java kt swift f f90 zig d hs ml ";
constexpr std::string_view kInterpreted = " py sh bash pl rb js mjs ts lua php cmake ";
// These are followed by what a program works on, and the next by a file that only comes with that.
constexpr std::string_view kSubjectOptions = " --crate-name -C --directory ";
constexpr std::string_view kSideOptions = " -o -MF -MT -MQ -include -dumpbase -dumpbase-ext -plugin ";

bool IsAmong(std::string_view list, std::string_view word) {
  return !word.empty() && list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

CommandWords WordsOf(const Trace& trace, ProcessId process) {
  CommandWords words;
  std::string_view rest = Trim(trace.strings[trace.processes[process].command_line]);
  while (!rest.empty()) {
    const bool is_quoted = rest.front() == '"';
    const auto [word, after] = is_quoted ? SplitOnce(rest.substr(1), '"') : SplitOnce(rest, ' ');
    if (!word.empty()) words.push_back(word);
    rest = Trim(after);
  }
  return words;
}

bool HasOnly(std::string_view word, std::string_view others) {
  return std::ranges::all_of(word, [&](uint8_t c) {
    return c >= 0x80 || std::isalnum(c) != 0 || others.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

std::string ExtensionOf(std::string_view word) {
  const std::string_view name = BaseName(word);
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || dot == 0) return {};
  const std::string_view extension = name.substr(dot + 1);
  const bool fits = !extension.empty() && extension.size() <= kLongestExtension && HasOnly(extension, "+") &&
                    std::isalpha(static_cast<uint8_t>(extension.front())) != 0;
  return fits ? LowerCase(extension) : "";
}

// A compiler's files between its stages, and those of mktemp, have another name in each run.
bool IsTemporary(std::string_view word) {
  const std::string_view name = BaseName(word);
  return name.starts_with("tmp.") || (word.substr(0, word.size() - name.size()).ends_with("/tmp/") &&
                                      IsAmong(" s o res ld le ", ExtensionOf(word)));
}

class ProcessArguments {
 public:
  ProcessArguments(const Trace& trace, ProcessId process)
      : program_(ProgramOf(trace, process)), words_(WordsOf(trace, process)) {
    // A script comes after its interpreter.
    const auto own = std::ranges::find(words_, std::string_view(program_), BaseName);
    if (!words_.empty())
      words_.erase(words_.begin(),
                   (own - words_.begin() <= 2 && own != words_.end() ? own : words_.begin()) + 1);
  }

  const std::string& program() const { return program_; }
  const CommandWords& words() const { return words_; }

  // The first of the words that may be shown and that `fits(word, word before)`.
  template <typename Test>
  std::string_view Find(Test fits) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      const std::string_view before = i == 0 ? "" : words_[i - 1];
      if (MayShow(words_[i], before) && fits(words_[i], before)) return words_[i];
    }
    return {};
  }

  std::string_view FindSource(std::string_view extensions) const {
    return Find([&](std::string_view word, std::string_view before) {
      return IsAmong(extensions, ExtensionOf(word)) && !IsAmong(kSideOptions, before);
    });
  }

  std::string_view FindNamed() const {
    return Find([this](std::string_view, std::string_view before) {
      return IsAmong(kSubjectOptions, before) && (before != "-C" || IsAmong(" make gmake ninja ", program_));
    });
  }

  // Its script, its output, any file, or else its verb or number: "git status", "sleep 5".
  std::string_view FindOther() const {
    // The words of a script on the command line are those of other programs.
    if (words_.empty() || words_.front() == "-c") {
      if (program_.ends_with("sh") || program_.starts_with("python")) return {};
    }
    for (const std::string_view found :
         {FindSource(kInterpreted), Find([](auto, std::string_view before) { return before == "-o"; }),
          Find([](std::string_view word, auto) { return !ExtensionOf(word).empty(); })}) {
      if (!found.empty()) return found;
    }
    return Find([](std::string_view word, std::string_view before) {
      const bool is_number = word.size() <= kLongestNumber && ParseNumber<double>(word);
      const bool is_verb =
          word.size() > 1 && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos;
      return before.empty() && (is_number || is_verb);
    });
  }

  // Options keep their names. A plain word is shown only as a program or as its verb.
  std::string ToShare() const {
    std::string text = program_;
    size_t place = 1;  // In the latest command of a script, whose program is 0.
    for (size_t i = 0; i < words_.size(); ++i) {
      const std::string_view word = words_[i];
      const std::string_view before = i == 0 ? "" : words_[i - 1];
      const bool begins_script =
          IsAmong(" | || && ; ", word) || (i == 0 && word == "-c" && program_.ends_with("sh"));
      const std::string shown =
          begins_script || word == ">" ? std::string(word) : ToShare(word, before, place);
      place = begins_script ? 0 : place + 1;
      if (!shown.empty()) text += " " + shown;
      if (shown.empty() && !text.ends_with(" …")) text += " …";
    }
    return text;
  }

 private:
  static std::string ToShare(std::string_view word, std::string_view before, size_t place) {
    constexpr size_t kLongestShortOption = 3;
    constexpr size_t kLongestCount = 3;
    constexpr std::string_view kOfNames = "abcdefghijklmnopqrstuvwxyz-";
    if (word.starts_with('-')) {
      if (FollowsSecret(before)) return {};
      const std::string_view name = word.substr(0, word.find('='));
      // A value may follow a single letter without a gap, as in -psecret.
      const bool is_name = name.starts_with("--") ? name.find_first_not_of(kOfNames) == std::string_view::npos
                                                  : name.size() <= kLongestShortOption && HasOnly(name, "-");
      if (!is_name) return {};
      return std::string(name) + (name == word ? "" : "=…");
    }
    const bool is_count = word.size() <= kLongestCount && ParseNumber<double>(word);
    const bool is_verb = place == 1 && word.find_first_not_of(kOfNames) == std::string_view::npos;
    return MayShow(word, before) && (place == 0 || is_verb || is_count || !ExtensionOf(word).empty())
               ? std::string(BaseName(word))
               : "";
  }

  static bool FollowsSecret(std::string_view before) {
    return before == "-p" || (ExtensionOf(before).empty() &&
                              Mentions(before, {"pass", "token", "secret", "key", "auth", "bearer"}));
  }

  static bool MayShow(std::string_view word, std::string_view before) {
    const bool has_drive = word.size() > 2 && word[1] == ':' && word[2] == '\\';
    const size_t length = BaseName(word).size();
    return !word.starts_with('-') && HasOnly(word.substr(has_drive ? 2 : 0), "._-+~/\\ ") &&
           !FollowsSecret(before) && !IsTemporary(word) && length > 0 &&
           length <= (ExtensionOf(word).empty() ? kLongestPlainWord : kLongestFileName);
  }

  std::string program_;
  CommandWords words_;  // After the program.
};

// The file's name and its folder's.
std::string_view WithFolder(std::string_view path) {
  const size_t name = path.size() - BaseName(path).size();
  return name < 2 ? path : path.substr(name - 1 - BaseName(path.substr(0, name - 1)).size());
}

// Those of one label get the first word that not all of them have.
void TellApart(const Trace& trace, const std::vector<ProcessId>& alike,
               std::map<ProcessId, ProgramLabel>& labels) {
  std::map<std::string_view, size_t> counts;
  size_t known = 0;
  for (const ProcessId process : alike) {
    const CommandWords words = ProcessArguments(trace, process).words();
    known += words.empty() ? 0 : 1;
    for (const std::string_view word : std::set(words.begin(), words.end())) ++counts[word];
  }
  for (const ProcessId process : alike) {
    std::string& subject = labels[process].subject;
    const std::string_view word = ProcessArguments(trace, process).Find([&](std::string_view each, auto) {
      return counts[each] < known;
    });
    if (word.empty()) continue;
    if (BaseName(word) == subject) {
      subject = WithFolder(word);
    } else {
      subject.append(subject.empty() ? "" : " ").append(BaseName(word));
    }
  }
}

// A recursive make compiles files of one name in several folders.
void AddFolders(const std::map<ProcessId, std::string_view>& folders,
                std::map<ProcessId, ProgramLabel>& labels) {
  std::map<std::string, std::set<std::string_view>> by_subject;
  for (const auto& [process, folder] : folders) by_subject[labels[process].subject].insert(folder);
  for (const auto& [process, folder] : folders) {
    std::string& subject = labels[process].subject;
    if (!folder.empty() && !ExtensionOf(subject).empty() && by_subject[subject].size() > 1)
      subject.insert(0, "/").insert(0, BaseName(folder));
  }
}

}  // namespace

std::string ProgramOf(const Trace& trace, ProcessId process) {
  std::string name = trace.ProcessName(process);
  if (process == kNone<ProcessId> || name.size() != kCutName) return name;
  for (const std::string_view word : WordsOf(trace, process)) {
    if (BaseName(word).starts_with(name)) return std::string(BaseName(word));
  }
  return name;
}

std::string CommandLineToShare(const Trace& trace, ProcessId process) {
  return ProcessArguments(trace, process).ToShare();
}

std::map<ProcessId, ProgramLabel> LabelProcesses(const Trace& trace,
                                                 const std::map<ProcessId, ProcessId>& parents) {
  std::map<ProcessId, ProgramLabel> labels;
  std::map<ProcessId, std::string_view> compiled;
  std::map<ProcessId, std::string_view> folders;
  std::map<std::string, std::vector<ProcessId>> by_text;
  for (const auto& [process, parent] : parents) {
    const ProcessArguments arguments(trace, process);
    std::string_view subject = arguments.FindNamed();
    folders[process] = subject.empty() && folders.contains(parent) ? folders[parent] : subject;
    if (subject.empty()) subject = compiled[process] = arguments.FindSource(kCompiled);
    // An assembler's own arguments name only temporary files and its output.
    const bool inherits = subject.empty() && IsAmong(" as cc1 cc1plus ", arguments.program());
    if (inherits) subject = compiled[parent];
    if (subject.empty()) subject = arguments.FindOther();
    labels[process] = {arguments.program(), std::string(BaseName(subject))};
    if (!inherits && parent != kNone<ProcessId>) by_text[labels[process].Text()].push_back(process);
  }
  for (const auto& [text, alike] : by_text) {
    if (alike.size() > 1) TellApart(trace, alike, labels);
  }
  AddFolders(folders, labels);
  return labels;
}

}  // namespace stallscope
