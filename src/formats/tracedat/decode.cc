#include "formats/tracedat/decode.h"

#include <fmt/core.h>

#include <cctype>
#include <tuple>

#include "base/printf.h"
#include "base/text.h"

namespace stallscope::tracedat {
namespace {

// The layout of vbin_printf (lib/vsprintf.c): numbers aligned to their size, but to at most 4.
class BinaryArguments : public PrintfArguments {
 public:
  BinaryArguments(Bytes bytes, const File& file, const Decoder& decoder)
      : reader_(bytes, file.big_endian), long_size_(file.long_size), decoder_(decoder) {}

  uint64_t NextNumber(size_t size) override {
    const size_t alignment = std::min<size_t>(size, 4);
    reader_.Skip((alignment - reader_.position() % alignment) % alignment);
    if (size == 1) return reader_.U8();
    return size == 2 ? reader_.U16() : reader_.Word(size);
  }
  std::string NextText() override { return std::string(reader_.Text()); }
  std::string NextPointer(std::string_view& format) override {
    const auto extension = std::ranges::find_if_not(format, [](uint8_t c) { return std::isalnum(c) != 0; });
    const char kind = extension == format.begin() ? 'x' : format.front();
    format.remove_prefix(extension - format.begin());
    const bool is_symbol = std::string_view("sSfF").find(kind) != std::string_view::npos;
    // Kinds that read through the pointer are formatted as the event is logged.
    if (!is_symbol && std::string_view("xKe").find(kind) == std::string_view::npos) return NextText();
    const uint64_t address = NextNumber(long_size_);
    const std::string_view symbol = is_symbol ? decoder_.SymbolAt(address) : "";
    return symbol.empty() ? fmt::format("{:#x}", address) : std::string(symbol);
  }

 private:
  ByteReader reader_;
  size_t long_size_;
  const Decoder& decoder_;
};

// printk_formats escapes only these.
std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t escape = text[i] == '\\' && i + 1 < text.size() ? std::string_view("nt\"").find(text[i + 1])
                                                                 : std::string_view::npos;
    plain += escape == std::string_view::npos ? text[i] : (++i, "\n\t\""[escape]);
  }
  return plain;
}

bool IsMessage(const EventFormat& format) {
  return format.system == "ftrace" &&
         (format.name == "print" || format.name == "bprint" || format.name == "bputs");
}

}  // namespace

Decoder::Decoder(const File& file) : file_(file) {
  for (const EventFormat& format : file.formats) {
    if (format.id >= by_type_.size()) by_type_.resize(format.id + 1);
    by_type_[format.id] = &format;
  }
}

std::string_view Decoder::SymbolAt(uint64_t address) const {
  std::call_once(symbols_parsed_, [this] {
    std::string_view line;
    const size_t size_bytes = file_.kernel_symbols.compression == Compression::kNone ? 0 : sizeof(uint32_t);
    for (std::string_view text = AsText(Slice(Expand(file_.kernel_symbols, symbol_text_), size_bytes));
         !text.empty();) {
      std::tie(line, text) = SplitOnce(text, '\n');  // "ADDRESS TYPE NAME\t[MODULE]"
      uint64_t start = 0;
      std::from_chars(line.data(), line.data() + line.size(), start, 16);
      const std::string_view name = SplitOnce(SplitOnce(SplitOnce(line, ' ').second, ' ').second, '\t').first;
      if (start != 0) symbols_.emplace_back(start, name);
    }
    std::ranges::stable_sort(symbols_, {}, [](const auto& symbol) { return symbol.first; });
  });
  constexpr uint64_t kLargestFunction = 1 << 20;
  const auto after =
      std::ranges::upper_bound(symbols_, address, {}, [](const auto& symbol) { return symbol.first; });
  if (after == symbols_.begin() || address - std::prev(after)->first > kLargestFunction) return {};
  return std::prev(after)->second;
}

const std::string* Decoder::ConstantTextAt(uint64_t address) const {
  std::call_once(constants_parsed_, [this] {
    std::string_view line;
    for (std::string_view text = file_.printk_formats; !text.empty();) {
      std::tie(line, text) = SplitOnce(text, '\n');  // 0xADDRESS : "TEXT"
      const auto [number, quoted] = SplitOnce(line, '"');
      if (const auto start = ParseNumber<uint64_t>(SplitOnce(number, ' ').first)) {
        constants_[*start] = Unescape(quoted.substr(0, quoted.rfind('"')));
      }
    }
  });
  const auto found = constants_.find(address);
  return found == constants_.end() ? nullptr : &found->second;
}

std::string Decoder::Message(const EventFormat& format, Payload payload) const {
  std::string text;
  if (format.name == "print") {
    text = payload.Text(format.Find("buf"));
  } else {
    const auto address =
        static_cast<uint64_t>(payload.Int(format.Find(format.name == "bputs" ? "str" : "fmt")));
    const std::string* constant = ConstantTextAt(address);
    if (constant == nullptr) return fmt::format("(the file lacks the text at {:#x})", address);
    BinaryArguments arguments(payload.Content(format.Find("buf")), file_, *this);
    text = format.name == "bputs" ? *constant
                                  : FormatPrintf(*constant, file_.long_size, file_.long_size, arguments);
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

Field Decoder::DecodeField(const FieldFormat& field, Payload payload) const {
  Field decoded{.name = ValidUtf8(field.name)};
  const bool is_pointer = field.type.ends_with('*');
  const bool is_text = field.type.find("char") != std::string_view::npos &&
                       field.type.find("unsigned") == std::string_view::npos;
  if (field.shape == FieldFormat::Shape::kScalar && std::has_single_bit(field.size) && field.size <= 8) {
    const int64_t number = payload.Int(field);
    const auto bits = static_cast<uint64_t>(number);
    if (is_pointer || field.name == "ip") {
      decoded.value = Field::Address{bits};
      const std::string* constant = is_text ? ConstantTextAt(bits) : nullptr;
      if (constant != nullptr) decoded.meaning = ValidUtf8(*constant);
      if (field.name == "ip" || field.name == "function") decoded.meaning = ValidUtf8(SymbolAt(bits));
    } else if (field.is_signed) {
      decoded.value = number;
    } else {
      decoded.value = bits;
    }
  } else if (field.shape == FieldFormat::Shape::kScalar) {
    decoded.value = Hex(Slice(payload.bytes, field.offset, field.size));
  } else if (is_text && !is_pointer) {
    decoded.value = ValidUtf8(payload.Text(field));
  } else if (field.item_size > 1) {
    Field::Group array{.is_array = true};
    const Payload items{payload.Content(field), payload.big_endian};
    FieldFormat item{.type = field.type, .size = field.item_size, .is_signed = field.is_signed};
    for (size_t left = items.bytes.size() / item.size; left > 0; --left, item.offset += item.size) {
      array.items.push_back(DecodeField(item, items));
    }
    decoded.value = std::move(array);
  } else {
    decoded.value = Hex(payload.Content(field));
  }
  return decoded;
}

Fields Decoder::Decode(Payload payload) const {
  const EventFormat* format = FormatOf(payload.type());
  if (format == nullptr) return {{"data", Hex(payload.bytes.subspan(Payload::kCommonSize))}};
  if (IsMessage(*format)) {
    Field ip = DecodeField(format->Find("ip"), payload);
    return {std::move(ip), {"buf", ValidUtf8(Message(*format, payload))}};
  }
  Fields fields;
  for (const FieldFormat& field : format->fields) {
    if (!field.name.starts_with("common_")) fields.push_back(DecodeField(field, payload));
  }
  return fields;
}

}  // namespace stallscope::tracedat
