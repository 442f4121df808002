// The JIT: when it compiles, what it checks first, and its use from threads.

#include "tile/Driver/Program.h"
#include "tile-c/Tile.h"

#include "mlir/Pass/Pass.h"
#include "tile/Dialect/Tile/IR/Ops.h"
#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

#include <thread>

using namespace tile;
using namespace tile::runtime;

namespace {
/// Makes each size a class of its own.
struct PinSizePass : PassWrapper<PinSizePass, OperationPass<KernelOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PinSizePass)
  StringRef getArgument() const override { return "test-pin-size"; }
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (!kernel.getExample())
      return;
    Expr excess = Expr::getSymbol(&getContext(), "N") -
                  kernel.getExample()->getAs<IntegerAttr>("N").getInt();
    kernel.addFact(excess);
    kernel.addFact(-excess);
  }
};

/// A miscompilation.
struct DropStoresPass : PassWrapper<DropStoresPass, OperationPass<KernelOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DropStoresPass)
  StringRef getArgument() const override { return "test-drop-stores"; }
  void runOnOperation() override {
    getOperation().walk([](StoreOp store) { store.erase(); });
  }
};
} // namespace

static constexpr const char *PinSize = "tile.kernel(test-pin-size)";
static constexpr const char *DropStores = "tile.kernel(test-drop-stores)";

static std::string fill(StringRef name, int value, StringRef clauses = "") {
  return ("tile.kernel @" + name + "(%x: view<i32[N]>) " + clauses +
          " {\n %c = tile.constant " + Twine(value) +
          "\n tile.store %c, %x\n}\n")
      .str();
}

static Result<std::unique_ptr<Program>> create(StringRef text,
                                               ProgramOptions options = {}) {
  static PassRegistration<PinSizePass> pinSize;
  static PassRegistration<DropStoresPass> dropStores;
  auto source = std::make_unique<Source>();
  TILE_RETURN_IF_FAILED(source->readMemory(text, "test.mlir"));
  return Program::create(std::move(source), std::move(options));
}

static Argument viewOf(std::vector<int32_t> &values) {
  return View::contiguous(ElementType::I32, values.data(),
                          {{int64_t(values.size())}});
}

/// The last element after a launch on `size` zeros.
static int32_t launch(Program &program, size_t size) {
  std::vector<int32_t> values(size);
  EXPECT_EQ(program.launch("", {{viewOf(values)}}).getMessage(), "");
  return values.back();
}

TEST(ProgramTest, CompilesOnlyWhenNoGuardHolds) {
  auto program = create(fill("k", 7), {.pipeline = PinSize});
  ASSERT_EQ(program.getMessage(), "");
  for (size_t size : {3, 5, 3, 5})
    EXPECT_EQ(launch(**program, size), 7);
  EXPECT_EQ((*program)->getNumVariants(), 2U);
}

TEST(ProgramTest, BoundsItsVariantsAcrossThreads) {
  auto program = create(fill("k", 7), {.pipeline = PinSize});
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (size_t size = 1; size < 2 * Program::MaxVariants; ++size)
        EXPECT_EQ(launch(**program, size), 7);
    });
  threads.clear();
  EXPECT_EQ((*program)->getNumVariants(), Program::MaxVariants + 1);
}

TEST(ProgramTest, SmallLaunchesLeaveVariantsForLargeOnes) {
  auto program = create(fill("k", 7), {.pipeline = PinSize});
  for (size_t size = 1; size < 2 * Program::MaxVariants; ++size)
    launch(**program, size);
  EXPECT_EQ(launch(**program, 1 << 15), 7);
  EXPECT_EQ((*program)->getNumVariants(), Program::MaxVariants + 2);
}

TEST(ProgramTest, GeneralVariantServesAllSizes) {
  auto program = create(fill("k", 7), {.pipeline = PinSize, .isGeneral = true});
  for (size_t size : {3, 5})
    EXPECT_EQ(launch(**program, size), 7);
  EXPECT_EQ((*program)->getNumVariants(), 1U);
}

TEST(ProgramTest, TakesTheFirstKernelWhoseFactsHold) {
  auto program = create(fill("even", 2, "variant_of @k where [N mod 2 == 0]") +
                        fill("k", 1));
  EXPECT_EQ(launch(**program, 3), 1);
  EXPECT_EQ(launch(**program, 4), 2);
}

TEST(ProgramTest, ChecksEveryLaunchOfAHostBeforeTheFirst) {
  auto program = create(fill("first", 1) + fill("second", 2, "where [N >= 4]") +
                        "tile.host @both(%x: view<i32[N]>) {\n"
                        "  tile.launch @first(%x)\n"
                        "  tile.launch @second(%x)\n"
                        "}");
  EXPECT_EQ(launch(**program, 4), 2);
  std::vector<int32_t> values(3);
  EXPECT_EQ((*program)->launch("", {{viewOf(values)}}).getMessage(),
            "cannot launch 'second': condition 'N >= 4' does not hold: N is 3 "
            "in argument 'x'");
  EXPECT_EQ(values[0], 0);
}

TEST(ProgramTest, CheckFindsAMiscompilation) {
  std::vector<int32_t> values(3);
  for (std::string pipeline : {PinSize, DropStores}) {
    auto program = create(fill("k", 7), {.pipeline = pipeline});
    auto arguments = HostArguments::copyOf({{viewOf(values)}});
    EXPECT_EQ((*program)->check("", *arguments).failed(),
              pipeline == DropStores);
  }
}

TEST(ProgramTest, RefusesABadPipelineAtOnce) {
  EXPECT_EQ(create("", {.pipeline = "cse,nope"}).getMessage(),
            "bad pipeline 'cse,nope': 'nope' does not refer to a registered "
            "pass or pass pipeline");
}

/// The message of `error`, which is destroyed.
static std::string take(TileError *error) {
  std::string message = tileErrorGetMessage(error);
  tileErrorDestroy(error);
  return message;
}

TEST(CAPITest, BuildsALibrary) {
  llvm::SmallString<128> folder;
  ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("tile-library", folder));
  std::string text = fill("k", 7), path = folder.str().str() + "/fill";
  TileProgramOptions options{};
  options.target = "cpu";
  TileProgram *program = nullptr;
  ASSERT_EQ(
      take(tileProgramCreate(text.data(), text.size(), &options, &program)),
      "");
  EXPECT_EQ(take(tileProgramBuildLibrary(program, nullptr)), "'path' is NULL");
  EXPECT_EQ(take(tileProgramBuildLibrary(program, path.c_str())), "");
  EXPECT_TRUE(llvm::sys::fs::exists(path + ".h"));
  EXPECT_TRUE(llvm::sys::fs::exists(folder + "/libfill.a"));
  tileProgramDestroy(program);
  EXPECT_FALSE(llvm::sys::fs::remove_directories(folder));
}

TEST(CAPITest, RefusesMalformedCalls) {
  std::string text = fill("k", 7);
  TileProgram *program = nullptr;
  ASSERT_EQ(
      take(tileProgramCreate(text.data(), text.size(), nullptr, &program)), "");
  auto run = [&](TileElementType type, int32_t rank) {
    TileArgument argument = {type, rank, nullptr, nullptr, nullptr, false};
    return take(tileProgramRun(program, nullptr, &argument, 1));
  };
  TileElementType i32 = tileLookupElementType("i32");
  EXPECT_EQ(run(tileLookupElementType(nullptr), 0),
            "argument 0: unknown element type -1");
  EXPECT_EQ(run(i32, 9), "argument 0: expected a rank from 0 to 8, found 9");
  EXPECT_EQ(run(i32, 1), "argument 0: 'sizes' is NULL");
  EXPECT_EQ(run(i32, TILE_SCALAR_RANK), "argument 0: 'data' is NULL");
  EXPECT_EQ(run(i32, 0), "argument 'x': expected rank 1, found 0");
  EXPECT_EQ(take(tileProgramRun(nullptr, nullptr, nullptr, 0)),
            "'program' is NULL");

  TileBuffer *output = nullptr;
  EXPECT_EQ(
      take(tileProgramTranslate(program, "sass", nullptr, nullptr, 0, &output)),
      "unknown format 'sass'; expected 'ptx', 'cubin' or 'llvmir'");
  tileProgramDestroy(program);
}
