#include "record/etw/sources.h"

#include <fmt/format.h>

#include <pugixml.hpp>

#include "support/traces.h"

namespace stallscope::record {
namespace {

std::vector<std::string> ValuesOf(pugi::xml_node node, const char* path) {
  std::vector<std::string> values;
  for (const pugi::xpath_node& found : node.select_nodes(path))
    values.emplace_back(found.node().attribute("Value").value());
  return values;
}

TEST(WprProfile, AsksForWhatTheRecorderDoes) {
  using Texts = std::vector<std::string>;
  pugi::xml_document document;
  ASSERT_TRUE(document.load_file(testing::SourcePath("packaging/stallscope.wprp").c_str()));
  const pugi::xml_node profiles = document.document_element().child("Profiles");
  Texts kernel;
  for (const KernelKeyword& keyword : kKernelKeywords) kernel.emplace_back(keyword.name);
  EXPECT_EQ(ValuesOf(profiles, "SystemProvider/Keywords/Keyword"), kernel);
  EXPECT_EQ(ValuesOf(profiles, "SystemProvider/Stacks/Stack"), Texts{"SampledProfile"});

  Texts names;
  for (const Provider& provider : DefaultProviders()) {
    SCOPED_TRACE(names.emplace_back(provider.name));
    const pugi::xml_node node = profiles.find_child_by_attribute("EventProvider", "Id", names.back().c_str());
    const Texts keywords{fmt::format("0x{:X}", provider.keywords)};
    Texts ids;
    for (const uint16_t id : provider.only) ids.push_back(std::to_string(id));
    EXPECT_EQ(node.attribute("Name").value(), provider.guid.Text());
    EXPECT_EQ(node.attribute("Level").as_uint(), provider.level);
    EXPECT_EQ(ValuesOf(node, "Keywords/Keyword"), keywords);
    EXPECT_EQ(ValuesOf(node, "EventFilters[@FilterIn='true']/EventId"), ids);
    EXPECT_EQ(ValuesOf(node, "CaptureStateOnStart/Keyword"),
              provider.state == Provider::State::kObjects ? keywords : Texts());
    EXPECT_EQ(ValuesOf(node, "CaptureStateOnSave/Keyword"),
              provider.state != Provider::State::kNone ? keywords : Texts());
  }
  EXPECT_EQ(ValuesOf(profiles, "Profile//EventProviderId"), names);
}

}  // namespace
}  // namespace stallscope::record
