#include "base/system.h"

#include "base/mapped_file.h"
#include "base/pages.h"
#include "base/process.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

TEST(Files, HaveNamesInAnyScriptAndKeepEveryByte) {
  const ScratchFolder scratch;
  const std::string path = scratch.PathOf("trace é 渲染 🎮.etl");
  ASSERT_TRUE(WriteWholeFile(path, "old"));
  const std::string content("a\r\nb\n\x1a\0c", 8);
  ASSERT_TRUE(WriteWholeFile(path, content));
  std::vector<std::u16string> names;
  for (const auto& entry : std::filesystem::directory_iterator(scratch.PathOf("")))
    names.push_back(entry.path().filename().u16string());
  EXPECT_TRUE(names == std::vector<std::u16string>{u"trace \u00e9 \u6e32\u67d3 \U0001F3AE.etl"});
  const auto file = MappedFile::Open(path);
  ASSERT_TRUE(file) << file.error().message;
  ForgetPages((*file)->bytes());
  EXPECT_EQ(AsText((*file)->bytes()), content);
}

TEST(Files, ThatCannotBeMappedSayWhy) {
  const ScratchFolder scratch;
  EXPECT_EQ(MappedFile::Open(scratch.PathOf("")).error().message, "it is a folder, not a file");
  EXPECT_EQ(MappedFile::Open(scratch.Write("empty", "")).error().message, "the file is empty");
  EXPECT_FALSE(MappedFile::Open(scratch.PathOf("absent")));
}

TEST(Files, ATemporaryOneStaysMappedOnceClosed) {
  Result<OwnedFile> file = OpenTemporaryFile();
  ASSERT_TRUE(file) << file.error().message;
  std::fputs("one\ntwo\n", file->get());
  const auto mapped = MappedFile::Map(file->get());
  ASSERT_TRUE(mapped) << mapped.error().message;
  file->reset();
  EXPECT_EQ(AsText((*mapped)->bytes()), "one\ntwo\n");
}

}  // namespace
}  // namespace stallscope::testing
