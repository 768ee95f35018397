// Kinds of option that several commands have.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "record/recorder.h"

namespace stallscope::cli {

inline Duration ParseTimeOption(const std::string& name, const std::string& text) {
  if (const std::optional<Duration> time = ParseDuration(text)) return *time;
  throw CLI::ValidationError(
      name, fmt::format("\"{}\" is not a time; give a unit, as in 1.5s, 20ms, 300us or 7ns", text));
}

inline CLI::Option* AddTime(CLI::App& command, const char* name, std::optional<Duration>& time,
                            const char* description) {
  const auto parse = [&time, name](const std::string& text) { time = ParseTimeOption(name, text); };
  return command.add_option_function<std::string>(name, parse, description)->type_name("TIME");
}

template <typename T>
CLI::Option* AddCount(CLI::App& command, const char* name, std::optional<T>& count, const char* description) {
  const auto parse = [&count, name](const std::string& text) {
    count = text.starts_with('-') ? std::nullopt : ParseNumber<T>(text);
    if (!count)
      throw CLI::ValidationError(name, fmt::format("\"{}\" is not a whole number of 0 or more", text));
  };
  return command.add_option_function<std::string>(name, parse, description)->type_name("N");
}

// `words` are the program's own, to advise running them again with sudo.
void AddRecordOptions(CLI::App& command, const std::vector<std::string>& words, record::Options& options,
                      bool& self_test);

}  // namespace stallscope::cli
