// Frequency, power, battery and heat, from sysfs (the kernel's Documentation/ABI gives each file's unit).
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "record/helper/outbox.h"

namespace stallscope::record {

struct Reading {
  std::string name;
  double value = 0;
};

class Sensors {
 public:
  // Reports the kinds that it does not find.
  Sensors(const std::filesystem::path& sysfs, Outbox& outbox);

  bool empty() const { return sensors_.empty(); }
  // A battery can take many milliseconds to answer.
  std::vector<Reading> Read(Time now);

 private:
  struct Sensor {
    std::string name;
    std::filesystem::path file;
    double scale = 1;
    std::filesystem::path times;     // A second factor.
    std::optional<double> wraps_at;  // It counts up, and the reading is its rate.
    std::optional<std::pair<Time, double>> last;
  };

  void Add(Sensor sensor);
  void FindFrequencies(const std::filesystem::path& sysfs);
  void FindPower(const std::filesystem::path& sysfs);
  void FindBatteries(const std::filesystem::path& sysfs);
  void FindHeat(const std::filesystem::path& sysfs);

  std::vector<Sensor> sensors_;
};

}  // namespace stallscope::record
