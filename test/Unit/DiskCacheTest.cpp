// The cache on disk, and compiling around a fork. A new Program stands for a
// new process where no test needs a real one.

#include "tile/Driver/Program.h"
#include "tile/Runtime/Encoding.h"

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sys/wait.h>
#include <thread>

using namespace tile;
using namespace tile::runtime;
namespace files = std::filesystem;

namespace {
class DiskCacheTest : public testing::TestWithParam<Target> {
protected:
  void SetUp() override {
    if (Status status = checkAvailable(GetParam()); status.failed())
      GTEST_SKIP() << status.getMessage();
    SmallString<128> made;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("tile-cache", made));
    root = made.c_str();
    options = {.target = GetParam(), .cacheFolder = root / "100%"};
  }
  void TearDown() override { files::remove_all(root); }

  /// Its kernel fills a view with what a helper gives.
  std::unique_ptr<Program> create(int value, StringRef name = "test.mlir") {
    auto source = std::make_unique<Source>();
    std::string text = "tile.func @helper() -> i32 { %c = tile.constant " +
                       std::to_string(value) + R"( : i32
        tile.return %c }
      tile.kernel @fill(%x: view<i32[N]>) {
        %c = tile.call @helper() : i32
        tile.store %c, %x })";
    EXPECT_EQ(source->readMemory(text, name).getMessage(), "");
    return std::move(*Program::create(std::move(source), options));
  }

  static bool fills(Program &program, int value, size_t size = 64) {
    std::vector<int32_t> values(size);
    View view =
        View::contiguous(ElementType::I32, values.data(), {{int64_t(size)}});
    return program.run("", {{view}}).succeeded() &&
           values == std::vector<int32_t>(size, value);
  }

  /// Whether a new program finds its variant on disk. It must work either way.
  bool hits(int value, size_t size = 64, StringRef name = "test.mlir") {
    std::unique_ptr<Program> program = create(value, name);
    EXPECT_TRUE(fills(*program, value, size));
    return program->getNumCachedVariants() == 1;
  }

  std::vector<files::path> list() const {
    std::vector<files::path> found;
    for (const auto &entry : files::recursive_directory_iterator(root))
      if (entry.is_regular_file())
        found.push_back(entry.path());
    return found;
  }

  files::path root;
  ProgramOptions options;
};

/// The CUDA driver does not work in a child of fork().
class ForkTest : public DiskCacheTest {
protected:
  static pid_t start(function_ref<bool()> body) {
    pid_t child = fork();
    if (child == 0) {
      alarm(300);
      _exit(!body());
    }
    return child;
  }
  static bool succeeds(pid_t child) {
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
  }
};
} // namespace

TEST_P(DiskCacheTest, FindsAVariantByItsGuard) {
  EXPECT_FALSE(hits(1, 776));
  EXPECT_TRUE(hits(1, 776));
  EXPECT_TRUE(hits(1, 800));
  EXPECT_FALSE(hits(1, 4001));
  EXPECT_TRUE(hits(1, 4001));
  EXPECT_TRUE(hits(1, 776));
  EXPECT_EQ(list().size(), 2U);
}

TEST_P(DiskCacheTest, ChecksAStoredVariant) {
  EXPECT_FALSE(hits(1));
  std::unique_ptr<Program> program = create(1);
  HostArguments arguments;
  ASSERT_TRUE(
      arguments.allocate(View::contiguous(ElementType::I32, nullptr, {{64}}))
          .succeeded());
  EXPECT_EQ(program->check("", arguments).getMessage(), "");
  EXPECT_EQ(program->getNumCachedVariants(), 1U);
}

TEST_P(DiskCacheTest, MissesIfTheSourceOrAnOptionChanges) {
  EXPECT_FALSE(hits(1));
  EXPECT_FALSE(hits(2));
  EXPECT_FALSE(hits(1, 64, "other.mlir"));
  options.isGeneral = true;
  EXPECT_FALSE(hits(1));
  EXPECT_TRUE(hits(1, 7));
  options.isGeneral = false;
  EXPECT_FALSE(hits(1, 7));
  options.arch = GetParam() == Target::CPU ? "cpu128" : "sm_80";
  EXPECT_FALSE(hits(1));
  EXPECT_TRUE(hits(1));
  options.pipeline = "cse";
  EXPECT_FALSE(hits(1));
  EXPECT_FALSE(hits(1));
}

TEST_P(DiskCacheTest, ReplacesADamagedFile) {
  EXPECT_FALSE(hits(1));
  files::path file = list().at(0);
  size_t size = files::file_size(file);
  for (size_t kept : {size_t(0), size_t(10), size / 2, size - 1}) {
    files::resize_file(file, kept);
    EXPECT_FALSE(hits(1));
    EXPECT_TRUE(hits(1));
  }
  std::fstream(file).seekp(std::streamoff(size) / 2) << "damage";
  EXPECT_FALSE(hits(1));
  EXPECT_TRUE(hits(1));
}

TEST_P(DiskCacheTest, WorksWithoutAFolder) {
  std::ofstream(root / "file") << "text";
  options.cacheFolder = root / "file" / "cache";
  EXPECT_FALSE(hits(1));
  EXPECT_FALSE(hits(1));
}

TEST_P(DiskCacheTest, KeepsToItsLimit) {
  EXPECT_FALSE(hits(1, 8));
  files::path first = list().at(0), foreign = first.parent_path() / "notes";
  std::ofstream(foreign) << std::string(100000, 'x');
  // One kernel's variants have a 64th of the limit: room for two files here.
  options.cacheBytes =
      64 * 2 * llvm::alignTo(files::file_size(first) * 11 / 10, 4096);
  auto age = [&] {
    for (const files::path &file : list())
      files::last_write_time(file, files::last_write_time(file) -
                                       std::chrono::seconds(1));
  };
  for (size_t size : {16, 32, 4}) {
    age();
    EXPECT_TRUE(hits(1, 8));
    age();
    EXPECT_FALSE(hits(1, size));
  }
  EXPECT_EQ(list().size(), 3U);
  EXPECT_FALSE(hits(1, 16));
  EXPECT_TRUE(files::exists(foreign));
}

TEST_P(ForkTest, ProcessesShareAnEmptyCache) {
  auto kernels = llvm::seq(1, 9);
  SmallVector<pid_t> children;
  while (children.size() < 16)
    children.push_back(start([&] {
      return llvm::all_of(
          kernels, [&](int value) { return fills(*create(value), value); });
    }));
  for (pid_t child : children)
    EXPECT_TRUE(succeeds(child));
  EXPECT_EQ(list().size(), 8U);
  for (int value : kernels)
    EXPECT_TRUE(hits(value));
}

TEST_P(ForkTest, UsesAReadOnlyFolder) {
  EXPECT_FALSE(hits(1));
  using enum files::perms;
  auto allow = [&](files::perms given) {
    files::permissions(root, given);
    for (const auto &entry : files::recursive_directory_iterator(root))
      files::permissions(entry, given);
  };
  allow(all & ~(owner_write | group_write | others_write));
  EXPECT_TRUE(succeeds(start([&] {
    // Permissions do not bind the superuser.
    constexpr uid_t Nobody = 65534;
    return (geteuid() != 0 || setuid(Nobody) == 0) && hits(1) && !hits(2) &&
           !hits(2) && !HasFailure();
  })));
  allow(owner_all);
}

TEST_P(ForkTest, AChildCompilesWhatItsParentWasCompiling) {
  options.cacheFolder.clear();
  std::unique_ptr<Program> program = create(1);
  std::atomic<bool> isDone = false;
  std::thread busy([&] {
    for (size_t size = 1; size < 3000; size += size / 2 + 1)
      EXPECT_TRUE(fills(*program, 1, size));
    isDone = true;
  });
  for (int forks = 0; forks < 3 || (forks < 20 && !isDone); ++forks)
    EXPECT_TRUE(succeeds(start([&] { return fills(*program, 1, 5001); })));
  busy.join();
}

INSTANTIATE_TEST_SUITE_P(CPU, DiskCacheTest, testing::Values(Target::CPU));
INSTANTIATE_TEST_SUITE_P(CUDA, DiskCacheTest, testing::Values(Target::CUDA));
INSTANTIATE_TEST_SUITE_P(CPU, ForkTest, testing::Values(Target::CPU));

TEST(EncodingTest, RefusesTooFewOrTooManyBytes) {
  HostCall call{"k",
                {HostCall::Forwarded{3}, Scalar::index(-5), Formula::slot(1)}};
  call.sharedBytes =
      Formula::binary(Formula::Op::Mul, Formula::slot(0), Formula::constant(4));
  std::string bytes = encode(call);
  HostCall back = decode<HostCall>(bytes).value();
  EXPECT_EQ(std::get<Scalar>(back.operands.at(1)).getIndex(), -5);
  EXPECT_EQ(back.sharedBytes.value().evaluate({{7}}), 28);
  EXPECT_EQ(encode(back), bytes);
  EXPECT_FALSE(decode<HostCall>(bytes + "x"));
  for (size_t size : llvm::seq(bytes.size()))
    EXPECT_FALSE(decode<HostCall>(bytes.substr(0, size)));
}
