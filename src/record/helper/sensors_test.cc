#include "record/helper/sensors.h"

#include <fcntl.h>

#include "support/traces.h"

namespace stallscope::record {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

class SensorsTest : public ::testing::Test {
 protected:
  void Put(const std::string& folder, const std::map<std::string, std::string>& files) const {
    std::filesystem::create_directories(sysfs.PathOf(folder));
    for (const auto& [name, text] : files)
      sysfs.Write((std::filesystem::path(folder) / name).string(), text + "\n");
  }
  std::multimap<std::string, double> Read(Time now = 0) {
    if (!sensors) sensors.emplace(sysfs.PathOf(""), outbox);
    std::multimap<std::string, double> values;
    for (const Reading& reading : sensors->Read(now)) values.emplace(reading.name, reading.value);
    return values;
  }

  testing::ScratchFolder sysfs;
  Outbox outbox{Descriptor(open(sysfs.Write("messages", "").c_str(), O_WRONLY | O_CLOEXEC))};
  std::optional<Sensors> sensors;
};

TEST_F(SensorsTest, EachKindThatIsNotThereIsReportedWithWhatWouldProvideIt) {
  EXPECT_THAT(Read(), IsEmpty());
  outbox.Flush();
  EXPECT_THAT(ReadText(sysfs.PathOf("messages")),
              AllOf(HasSubstr("acpi-cpufreq"), HasSubstr("intel_rapl_msr"), HasSubstr("battery"),
                    HasSubstr("k10temp")));
}

TEST_F(SensorsTest, ReadingsComeInTheUnitsThatTheirNamesGive) {
  Put("devices/system/cpu/cpu12/cpufreq", {{"scaling_cur_freq", "3400000"}});
  Put("devices/system/cpu/cpuidle/cpufreq", {{"scaling_cur_freq", "1"}});
  Put("class/power_supply/BAT0", {{"type", "Battery"}, {"capacity", "87"}, {"power_now", "12500000"}});
  Put("class/power_supply/BAT1",
      {{"type", "Battery"}, {"current_now", "1500000"}, {"voltage_now", "11000000"}});
  Put("class/power_supply/mouse", {{"type", "Battery"}, {"scope", "Device"}, {"capacity", "5"}});
  Put("class/power_supply/AC", {{"type", "Mains"}, {"power_now", "1"}});
  Put("class/thermal/thermal_zone0", {{"type", "acpitz"}, {"temp", "-1500"}});
  Put("class/thermal/cooling_device0", {{"type", "Fan"}});
  Put("class/hwmon/hwmon0", {{"name", "k10temp"}, {"temp1_label", "Tctl"}, {"temp1_input", "61250"}});
  Put("class/hwmon/hwmon1", {{"name", "drivetemp"}, {"temp1_input", "30000"}});
  EXPECT_THAT(Read(), UnorderedElementsAre(
                          Pair("CPU 12 frequency (kHz)", 3'400'000), Pair("BAT0 charge (%)", 87),
                          Pair("BAT0 power (W)", 12.5), Pair("BAT1 power (W)", 16.5),
                          Pair("thermal_zone0 acpitz (°C)", -1.5), Pair("k10temp Tctl (°C)", 61.25)));
}

TEST_F(SensorsTest, PowerIsTheRateOfAnEnergyCounterThatWraps) {
  const std::string zone = "class/powercap/intel-rapl:0";
  const auto watts = [](double value) {
    return UnorderedElementsAre(Pair("intel-rapl:0 package-0 power (W)", value));
  };
  Put(zone, {{"name", "package-0"}, {"max_energy_range_uj", "100000000"}, {"energy_uj", "80000000"}});
  EXPECT_THAT(Read(kSecond), IsEmpty());
  Put(zone, {{"energy_uj", "95000000"}});
  EXPECT_THAT(Read(1500 * kMillisecond), watts(30));
  Put(zone, {{"energy_uj", "5000000"}});
  EXPECT_THAT(Read(2 * kSecond), watts(20));
}

TEST_F(SensorsTest, OneThatStopsAnsweringGivesNothingUntilItIsBack) {
  Put("class/thermal/thermal_zone0", {{"temp", "1000"}});
  EXPECT_EQ(Read().size(), 1);
  Put("class/thermal/thermal_zone0", {{"temp", "<unknown>"}});
  EXPECT_THAT(Read(), IsEmpty());
  Put("class/thermal/thermal_zone0", {{"temp", "2000"}});
  EXPECT_EQ(Read().size(), 1);
}

}  // namespace
}  // namespace stallscope::record
