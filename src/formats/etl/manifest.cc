// Instrumentation manifests: the XML schema at schemas.microsoft.com/win/2004/08/events.
#include <pugixml.hpp>

#include "base/text.h"
#include "formats/etl/schema_sources.h"

namespace stallscope::etl {
namespace {

// In the order of InType, from 1.
constexpr std::string_view kManifestTypeNames[] = {"UnicodeString",
                                                   "AnsiString",
                                                   "Int8",
                                                   "UInt8",
                                                   "Int16",
                                                   "UInt16",
                                                   "Int32",
                                                   "UInt32",
                                                   "Int64",
                                                   "UInt64",
                                                   "Float",
                                                   "Double",
                                                   "Boolean",
                                                   "Binary",
                                                   "GUID",
                                                   "Pointer",
                                                   "FILETIME",
                                                   "SYSTEMTIME",
                                                   "SID",
                                                   "HexInt32",
                                                   "HexInt64",
                                                   "CountedUnicodeString",
                                                   "CountedAnsiString",
                                                   "Struct",
                                                   "CountedBinary"};

// Events may share a template, so a small manifest could otherwise ask for much memory.
constexpr size_t kMaxProperties = 1'000'000;

std::string Attribute(pugi::xml_node node, const char* name) {
  return ValidUtf8(node.attribute(name).value());
}

Extent ExtentOf(const std::string& text) {
  if (text.empty()) return {};
  if (const auto fixed = ParseNumber<uint32_t>(text)) return {Extent::From::kLayout, *fixed};
  return {.from = Extent::From::kField, .field = text};
}

class ManifestReader {
 public:
  ManifestReader(pugi::xml_node root, Schemas& schemas) : schemas_(schemas) {
    for (const pugi::xml_node text : root.child("localization").child("resources").child("stringTable")) {
      strings_["$(string." + Attribute(text, "id") + ")"] = Attribute(text, "value");
    }
  }

  void ReadProvider(pugi::xml_node provider) {
    const Guid guid = Guid::Parse(provider.attribute("guid").value());
    const std::string name = Attribute(provider, "name");
    schemas_.provider_names.emplace(guid, name);
    for (const pugi::xml_node map : provider.child("maps")) {
      schemas_.maps.emplace(std::pair(guid, Attribute(map, "name")), ReadMap(map));
    }
    std::map<std::string, pugi::xml_node> templates;
    for (const pugi::xml_node node : provider.child("templates")) templates[Attribute(node, "tid")] = node;
    for (const pugi::xml_node event : provider.child("events").children("event")) {
      const Schemas::Key key{guid, static_cast<uint16_t>(event.attribute("value").as_uint()),
                             static_cast<uint16_t>(event.attribute("version").as_uint())};
      std::string event_name = JoinEventName(Attribute(event, "task"), Attribute(event, "opcode"));
      if (event_name.empty()) event_name = Attribute(event, "symbol");
      schemas_.layouts.emplace(
          key, Layout{name, event_name, ReadProperties(templates[Attribute(event, "template")], 0)});
    }
  }

 private:
  ValueMap ReadMap(pugi::xml_node node) {
    ValueMap map{.is_bit_flags = std::string_view(node.name()) == "bitMap"};
    for (const pugi::xml_node entry : node.children("map")) {
      map.names[entry.attribute("value").as_uint()] = strings_[Attribute(entry, "message")];
    }
    return map;
  }

  std::vector<Property> ReadProperties(pugi::xml_node parent, int depth) {
    std::vector<Property> properties;
    for (const pugi::xml_node node : parent) {
      if (++nodes_read_ > kMaxProperties) break;
      Property property{.name = Attribute(node, "name"),
                        .count = ExtentOf(Attribute(node, "count")),
                        .length = ExtentOf(Attribute(node, "length")),
                        .map = Attribute(node, "map")};
      if (std::string_view(node.name()) == "struct" && depth < kMaxStructDepth) {
        property.type = InType::kStruct;
        property.members = ReadProperties(node, depth + 1);
      } else if (std::string_view(node.name()) == "data") {
        const auto* type =
            std::ranges::find(kManifestTypeNames, SplitOnce(node.attribute("inType").value(), ':').second);
        property.type = static_cast<InType>(type - kManifestTypeNames + 1);
      } else {
        continue;
      }
      properties.push_back(std::move(property));
    }
    return properties;
  }

  Schemas& schemas_;
  std::map<std::string, std::string> strings_;
  size_t nodes_read_ = 0;
};

}  // namespace

void AddManifest(std::string_view xml, Schemas& schemas) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());  // After an error the document holds what came before it.
  const pugi::xml_node root = document.document_element();
  ManifestReader reader(root, schemas);
  for (const pugi::xml_node provider : root.child("instrumentation").child("events").children("provider")) {
    reader.ReadProvider(provider);
  }
}

}  // namespace stallscope::etl
