#include "record/windows/sensors.h"

#include <fmt/core.h>
#include <pdhmsg.h>

#include <cmath>
#include <set>

namespace stallscope::record {

struct Sensors::Counter {
  const char* kind;
  const wchar_t* path;
  const char* name;  // Of its readings; {} is the instance.
  double scale = 1;
  double offset = 0;
};

Sensors::Sensors(std::function<void(Note)> take, const SensorCalls& calls)
    : take_(std::move(take)), calls_(calls) {
  static constexpr Counter kCounters[] = {
      {"CPU speed", LR"(\Processor Information(_Total)\% Processor Performance)", "CPU speed (% of nominal)"},
      {"power", LR"(\Energy Meter(*)\Power)", "{} power (W)", 1e-3},
      {"power", LR"(\Power Meter(*)\Power)", "{} power (W)", 1e-3},
      {"heat", LR"(\Thermal Zone Information(*)\Temperature)", "{} (°C)", 1, -273.15},
  };
  PdhOpenQueryW(nullptr, 0, &query_);
  for (const Counter& counter : kCounters) {
    PDH_HCOUNTER handle = nullptr;
    if (calls_.add_counter(query_, counter.path, 0, &handle) == ERROR_SUCCESS)
      counters_.emplace_back(&counter, handle);
  }
  // A rate needs two collections.
  calls_.collect(query_);
  Sleep(50);
  calls_.collect(query_);
  std::set<std::string_view> lacking{"CPU speed", "power", "heat"};
  for (const auto& [counter, handle] : counters_) {
    if (!ValuesOf(*counter, handle).empty()) lacking.erase(counter->kind);
  }
  for (const std::string_view kind : lacking)
    take_(Note::Missing(kind, "Windows has no performance counter for it here",
                        "record on a machine whose firmware reports it"));
  if (!ReadBattery())
    take_(Note::Missing("battery", "this machine shows none", "record on one that has a battery"));
}

Sensors::~Sensors() { PdhCloseQuery(query_); }

std::vector<std::pair<std::string, double>> Sensors::ValuesOf(const Counter& kind,
                                                              PDH_HCOUNTER counter) const {
  constexpr DWORD kFormat = PDH_FMT_DOUBLE | PDH_FMT_NOCAP100;
  const bool is_list = std::wstring_view(kind.path).find(L"(*)") != std::wstring_view::npos;
  DWORD size = 0;
  DWORD count = 0;
  if (static_cast<DWORD>(calls_.get_values(counter, kFormat, &size, &count, nullptr)) !=
      static_cast<DWORD>(PDH_MORE_DATA))
    return {};
  // The instances' names follow the items.
  std::vector<PDH_FMT_COUNTERVALUE_ITEM_W> items(size / sizeof(PDH_FMT_COUNTERVALUE_ITEM_W) + 1);
  if (calls_.get_values(counter, kFormat, &size, &count, items.data()) != ERROR_SUCCESS) return {};
  std::vector<std::pair<std::string, double>> values;
  for (const auto& [instance, value] : std::span(items).first(count)) {
    const bool is_valid = value.CStatus == PDH_CSTATUS_VALID_DATA || value.CStatus == PDH_CSTATUS_NEW_DATA;
    // The total of meters counts their parts twice, and is there even without any.
    if (is_valid && (std::wstring_view(instance) != L"_Total" || !is_list))
      values.emplace_back(Narrow(instance), value.doubleValue);
  }
  return values;
}

bool Sensors::ReadBattery() {
  constexpr LONG kUnknownRate = LONG_MIN;
  SYSTEM_BATTERY_STATE battery{};
  if (calls_.power_information(SystemBatteryState, nullptr, 0, &battery, sizeof battery) != 0 ||
      battery.BatteryPresent == 0 || battery.MaxCapacity == 0) {
    return false;
  }
  take_(Note::Reading("Battery charge (%)",
                      std::round(1000.0 * battery.RemainingCapacity / battery.MaxCapacity) / 10));
  if (const auto milliwatts = static_cast<LONG>(battery.Rate); milliwatts != kUnknownRate)
    take_(Note::Reading("Battery power (W)", std::abs(milliwatts) / 1000.0));
  return true;
}

void Sensors::Read() {
  ReadBattery();
  if (calls_.collect(query_) != ERROR_SUCCESS) return;
  for (const auto& [counter, handle] : counters_) {
    for (const auto& [instance, value] : ValuesOf(*counter, handle)) {
      take_(Note::Reading(fmt::format(fmt::runtime(counter->name), instance),
                          std::round((value * counter->scale + counter->offset) * 1000) / 1000));
    }
  }
}

}  // namespace stallscope::record
