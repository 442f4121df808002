// Tests of host arguments, their generation and their comparison.

#include "KernelFixture.h"

#include "tile/Check/Check.h"
#include "tile/Target/LaunchPlan.h"

#include "mlir/AsmParser/AsmParser.h"

namespace tile {

using runtime::View;

namespace {
class CheckTest : public KernelFixture {
protected:
  runtime::Signature getSignature(const std::string &text) {
    KernelOp kernel = parse("tile.kernel @f" + text + " {}");
    EXPECT_EQ(takeLog(), "");
    return kernel ? buildSignature(kernel) : runtime::Signature();
  }
  static const View &getView(const HostArguments &arguments,
                             unsigned position = 0) {
    return std::get<View>(arguments.get()[position]);
  }
};
} // namespace

TEST_F(CheckTest, KnowsEveryFormat) {
  for (unsigned number : llvm::seq(runtime::NumElementTypes)) {
    auto type = runtime::ElementType(number);
    EXPECT_TRUE(getFormat(type) ==
                NumberFormat::of(parseType(getName(type), &context)))
        << getName(type);
  }
}

TEST_F(CheckTest, CopiesKeepStridesAlignmentAndAliasing) {
  Floats memory = {0, 1, 2, 3, 4, 5, 6, 7}, other(1);
  auto strided = [&](int start, int64_t stride) {
    return View::strided(runtime::ElementType::F32, &memory[start], Indices{4},
                         Indices{stride});
  };
  std::vector<runtime::Argument> arguments = {
      strided(7, -2), view(other), strided(0, 2), runtime::Scalar::index(5)};
  auto copy = HostArguments::copyOf(arguments);
  ASSERT_TRUE(copy.succeeded());
  auto *odd = static_cast<float *>(getView(*copy, 0).data);
  EXPECT_NE(odd, &memory[7]);
  EXPECT_EQ(odd - 7, getView(*copy, 2).data);
  EXPECT_EQ(odd[-2], 5);
  EXPECT_EQ(getView(*copy).getAddress() % 256,
            strided(7, 1).getAddress() % 256);
  EXPECT_EQ(std::get<runtime::Scalar>(copy->get()[3]).getIndex(), 5);
}

TEST_F(CheckTest, GeneratesArgumentsForAnyFacts) {
  const std::string matrices =
      "(%x: view<f16[M, N]>, %y: view<f16[M, N]>, %eps: f32) where ";
  for (const std::string &text :
       {matrices + "[N <= 4096, N >= 4096, x.stride1 == 1, M <= 1048576]",
        matrices + "[N >= 769, N <= 1024, N mod 8 == 0, x.stride0 mod 4 == 0, "
                   "x.stride1 == 1,"
                   " x.address mod 16 == 0, x.address ne y.address]",
        matrices + "[x.stride0 == 1, y.stride0 mod 64 == 0, y.stride0 >= 0, "
                   "y.stride1 == 1]",
        matrices + "[N >= 100001, N mod 8 == 0, M * N <= 2147483647]",
        matrices + "[M == 2 * N, x.stride0 == 0]", matrices + "[N == 1]",
        matrices + "[N == 0]",
        std::string("(%x: view<i8[n + 2]>, %n: index, %k: index) where [k >= "
                    "70, k < n]")})
    for (uint64_t seed : llvm::seq(24)) {
      runtime::Signature signature = getSignature(text);
      auto arguments = generateArguments(signature, seed);
      ASSERT_EQ(arguments.getMessage(), "") << text << ", seed " << seed;
      runtime::Slots slots;
      EXPECT_EQ(signature.bind(arguments->get(), slots).getMessage(), "");
    }
}

TEST_F(CheckTest, GeneratesSmallAndLargeButBoundedSizes) {
  runtime::Signature matrix = getSignature("(%x: view<f32[M, N]>)");
  auto getSizes = [&](uint64_t seed) {
    auto sizes = getView(*generateArguments(matrix, seed)).sizes;
    return std::pair(std::min(sizes[0], sizes[1]),
                     std::max(sizes[0], sizes[1]));
  };
  EXPECT_LE(getSizes(0).second, 13);
  EXPECT_EQ(getSizes(0).first % 2, 1);
  EXPECT_GT(getSizes(1).first, 128);
  EXPECT_GT(getSizes(2).second, 4096);
  EXPECT_EQ(getSizes(1), getSizes(1));

  runtime::Signature conv =
      getSignature("(%x: view<f32[N, C, H, W]>, %w: view<f32[K, C, R, S]>,"
                   " %y: view<f32[N, K, H - R + 1, W - S + 1]>)");
  for (uint64_t seed : llvm::seq(24)) {
    auto arguments = generateArguments(conv, seed);
    ASSERT_TRUE(arguments.succeeded());
    const View &y = getView(*arguments, 2);
    EXPECT_FALSE(y.empty());
    EXPECT_LE(llvm::product_of(ArrayRef(y.sizes).take_front(4)), 1 << 16);
  }
}

TEST_F(CheckTest, KeepsFixedSizesAndExplainsFailure) {
  runtime::Signature signature =
      getSignature("(%x: view<f32[M, N]>) where [N <= 1000]");
  EXPECT_EQ(getView(*generateArguments(signature, 1, {{"N", 1000}})).sizes[1],
            1000);
  EXPECT_TRUE(getView(*generateArguments(signature, 1, {{"M", 0}})).empty());
  EXPECT_EQ(
      generateArguments(signature, 0, {{"N", 1001}}).getMessage(),
      "cannot generate arguments: found no sizes that satisfy the conditions");
  EXPECT_EQ(generateArguments(signature, 0, {{"K", 1}}).getMessage(),
            "there is no size or index argument named 'K'");
  EXPECT_EQ(
      generateArguments(
          getSignature("(%x: view<f32[N]>) where [N >= 4000000000]"), 0)
          .getMessage(),
      "cannot generate arguments: 'x' would span more than 16777216 elements");
  EXPECT_EQ(generateArguments(
                getSignature("(%x: view<f32[N]>) where [x.address < 0]"), 0)
                .getMessage(),
            "cannot generate arguments: found no layout of 'x' that satisfies "
            "the conditions");
}

TEST_F(CheckTest, ComparesElementsGapsAndCanaries) {
  runtime::Signature signature = getSignature("(%y: view<f32[M, N]>)");
  Floats memory = {0, NAN, 9, 1, 2};
  std::vector<runtime::Argument> arguments = {View::strided(
      runtime::ElementType::F32, memory.data(), Indices{2, 2}, Indices{3, 1})};
  auto expected = HostArguments::copyOf(arguments);
  ErrorBounds bounds;
  bounds.getOrCreate(getView(*expected).locate(4)) = 0.25;
  auto compareWith = [&](int offset, float value) {
    auto actual = HostArguments::copyOf(arguments);
    static_cast<float *>(getView(*actual).data)[offset] = value;
    return std::string(
        compareResults(signature, *expected, *actual, bounds).getMessage());
  };
  EXPECT_EQ(compareWith(1, -NAN), "");
  EXPECT_EQ(compareWith(4, 2.25), "");
  EXPECT_EQ(compareWith(0, -0.0),
            "argument 'y': element [0, 0] is -0, expected 0 (1 of 4 differ)");
  EXPECT_EQ(compareWith(4, 2.5), "argument 'y': element [1, 1] is 2.5, "
                                 "expected 2 within 0.25 (1 of 4 differ)");
  EXPECT_NE(compareWith(4, NAN), "");
  EXPECT_EQ(compareWith(2, 0),
            "argument 'y': memory between its elements was written");
  for (int offset : {-1, 5})
    EXPECT_EQ(compareWith(offset, 0),
              "argument 'y': memory before or after it was written");
}

} // namespace tile
