#include "record/linux/probes/function_names.h"

#include <gmock/gmock.h>

#include "record/linux/probes/probed_function.h"

namespace stallscope::record {
namespace {

TEST(FunctionNames, AreTakenAsAProgrammerWritesThem) {
  const std::string step = "_ZNK4game5World4StepEif";  // game::World::Step(int, float) const
  for (const char* name : {"_ZNK4game5World4StepEif", "game::World::Step(int, float) const",
                           "World::Step(int,float)", "game::World::Step", "Step"})
    EXPECT_TRUE(IsNamed(step, name)) << name;
  for (const char* name : {"tep", "World", "Other::Step", "Step(int)", "rld::Step"})
    EXPECT_FALSE(IsNamed(step, name)) << name;
  EXPECT_TRUE(IsNamed("_Z4sortIiEvPT_", "sort"));  // void sort<int>(int*)
  EXPECT_TRUE(IsNamed("_Z4sortIiEvPT_", "sort<int>"));
  EXPECT_FALSE(IsNamed("_Z4sortIiEvPT_", "sort<long>"));
  EXPECT_TRUE(IsNamed("_ZN12_GLOBAL__N_14loadEv", "load"));
  EXPECT_TRUE(IsNamed("_ZN4game4nameB5cxx11Ev", "game::name"));
  EXPECT_TRUE(IsNamed("_ZN3VecltERKS_", "Vec::operator<"));
  EXPECT_TRUE(IsNamed("_ZN3JobclEv", "Job::operator()"));
  EXPECT_TRUE(IsNamed("_ZN4game4tick17h0123456789abcdefE", "game::tick"));  // Rust's.
  EXPECT_TRUE(
      IsNamed("_ZN40_$LT$game..World$u20$as$u20$game..Go$GT$4tick17h0123456789abcdefE", "World::tick"));
  EXPECT_TRUE(IsNamed("_RNvMCs1234_4gameNtB2_5World4step", "World::step"));
  EXPECT_TRUE(IsNamed("main.(*World).Step", "main.(*World).Step"));
  EXPECT_FALSE(IsNamed("_ZZ4loadvENKUlvE_clEv", "load"));  // A lambda in it.
}

TEST(FunctionNames, IncludeTheCompilersCopiesButNotItsFragments) {
  EXPECT_TRUE(IsNamed("load.isra.0", "load"));
  EXPECT_TRUE(IsNamed("_Z4loadi.constprop.0", "load"));
  for (const char* symbol :
       {"load.cold", "_Z4loadi.cold", "load.part.0", "load.isra.0.cold", "preload", "_ZThn8_N5World4loadEv"})
    EXPECT_FALSE(IsNamed(symbol, "load")) << symbol;
  EXPECT_FALSE(IsNamed("load.cold", "load.cold"));
}

TEST(FunctionNames, NearMissesAreSlipsAndThenParts) {
  EXPECT_EQ(NearMiss("game::LoadLevel", "loadlevel"), 0);
  EXPECT_EQ(NearMiss("load_level", "load_levle"), 1);
  EXPECT_GE(NearMiss("reload_level_now", "load_level"), kMistyped);
  EXPECT_EQ(NearMiss("save_world", "load_level"), std::nullopt);
  EXPECT_EQ(NearMiss("ab", "ac"), std::nullopt);
}

TEST(FunctionNames, OneColonSetsOffTheFile) {
  const auto split = [](const char* text) {
    const ProbedFunction function = FunctionsToProbe({text}).back();
    return function.file + " | " + function.name;
  };
  EXPECT_EQ(split("game::World::Step"), " | game::World::Step");
  EXPECT_EQ(split("./libgame.so:game::Step"), "./libgame.so | game::Step");
  EXPECT_EQ(split("name[abi:cxx11]()"), " | name[abi:cxx11]()");
}

}  // namespace
}  // namespace stallscope::record
