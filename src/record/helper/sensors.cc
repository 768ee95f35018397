#include "record/helper/sensors.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"

namespace stallscope::record {
namespace {

namespace fs = std::filesystem;

std::string Word(const fs::path& file) { return std::string(Trim(ReadText(file))); }
std::optional<double> Number(const fs::path& file) { return ParseNumber<double>(Word(file)); }

}  // namespace

Sensors::Sensors(const fs::path& sysfs, Outbox& outbox) {
  const auto find = [&](void (Sensors::*search)(const fs::path&), const char* what, const char* why,
                        const char* fix) {
    const size_t before = sensors_.size();
    (this->*search)(sysfs);
    if (sensors_.size() == before) outbox.SendMissing(what, why, fix);
  };
  find(&Sensors::FindFrequencies, "CPU frequency", "no cpufreq driver is loaded, as in most virtual machines",
       "load one, such as intel_pstate, amd_pstate or acpi-cpufreq");
  find(&Sensors::FindPower, "power", "the kernel shows no RAPL energy counter",
       "load intel_rapl_msr, on an Intel or AMD CPU");
  find(&Sensors::FindBatteries, "battery", "this machine shows none", "record on one that has a battery");
  find(&Sensors::FindHeat, "heat", "the kernel shows no thermal zone or CPU sensor",
       "load coretemp or k10temp");
}

void Sensors::Add(Sensor sensor) {
  if (Number(sensor.file)) sensors_.push_back(std::move(sensor));
}

// Where the hardware chooses its own speed, the cpu_frequency event stays silent.
void Sensors::FindFrequencies(const fs::path& sysfs) {
  const fs::path cpus = sysfs / "devices/system/cpu";
  for (const std::string& name : NamesIn(cpus)) {
    if (name.starts_with("cpu") && ParseNumber<int>(name.substr(3)))
      Add({fmt::format("CPU {} frequency (kHz)", name.substr(3)), cpus / name / "cpufreq/scaling_cur_freq"});
  }
}

void Sensors::FindPower(const fs::path& sysfs) {
  for (const std::string& name : NamesIn(sysfs / "class/powercap")) {
    const fs::path zone = sysfs / "class/powercap" / name;
    Add({.name = fmt::format("{} {} power (W)", name, Word(zone / "name")),
         .file = zone / "energy_uj",
         .scale = 1e-6,
         .wraps_at = Number(zone / "max_energy_range_uj").value_or(0)});
  }
}

void Sensors::FindBatteries(const fs::path& sysfs) {
  for (const std::string& name : NamesIn(sysfs / "class/power_supply")) {
    const fs::path supply = sysfs / "class/power_supply" / name;
    // Asking a mouse for its charge is radio traffic.
    if (Word(supply / "type") != "Battery" || Word(supply / "scope") == "Device") continue;
    Add({name + " charge (%)", supply / "capacity"});
    if (Number(supply / "power_now")) {
      Add({name + " power (W)", supply / "power_now", 1e-6});
    } else {
      Add({name + " power (W)", supply / "current_now", 1e-12, supply / "voltage_now"});
    }
  }
}

// Other hwmon chips are left alone: a reading can wake a disk or a sleeping GPU.
void Sensors::FindHeat(const fs::path& sysfs) {
  for (const std::string& name : NamesIn(sysfs / "class/thermal")) {
    const fs::path zone = sysfs / "class/thermal" / name;
    Add({fmt::format("{} {} (°C)", name, Word(zone / "type")), zone / "temp", 1e-3});
  }
  for (const std::string& name : NamesIn(sysfs / "class/hwmon")) {
    const fs::path chip = sysfs / "class/hwmon" / name;
    const std::string driver = Word(chip / "name");
    if (driver == "coretemp" || driver == "k10temp" || driver == "zenpower")
      Add({fmt::format("{} {} (°C)", driver, Word(chip / "temp1_label")), chip / "temp1_input", 1e-3});
  }
}

std::vector<Reading> Sensors::Read(Time now) {
  std::vector<Reading> readings;
  for (Sensor& sensor : sensors_) {
    std::optional<double> value = Number(sensor.file);
    const std::optional<double> factor = sensor.times.empty() ? 1 : Number(sensor.times);
    if (!value || !factor) continue;
    if (sensor.wraps_at) {
      const auto last = std::exchange(sensor.last, std::pair(now, *value));
      if (!last || now <= last->first) continue;
      const double gained = *value - last->second + (*value < last->second ? *sensor.wraps_at : 0);
      value = gained * kSecond / static_cast<double>(now - last->first);
    }
    readings.push_back({sensor.name, std::round(*value * *factor * sensor.scale * 1000) / 1000});
  }
  return readings;
}

}  // namespace stallscope::record
