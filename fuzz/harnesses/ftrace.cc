// ftrace text: plain, in a systrace page, or as atrace compressed it.
#include "formats/ftrace/document.h"
#include "formats/ftrace/fields.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  using namespace stallscope::ftrace;
  const Bytes bytes(data, size);
  const Result<Document> document =
      IsAtrace(bytes) || IsSystrace(bytes) || IsText(bytes) ? Open({"input", bytes}) : Error{};
  if (!document) return 0;
  for (const std::string_view block : document->blocks) {
    document->VisitLines(block, [](std::string_view text) {
      if (Line line; ParseLine(text, line)) {
        IsSurelyWhole(line);
        EventSyntax(line.event).Decode(line.body);
      } else if (!ParseLoss(text)) {
        IsRemark(text);
      }
    });
  }
  return 0;
}
