// Tests of each fault that the interpreter reports.

#include "KernelFixture.h"

namespace tile {

namespace {
class InterpreterFaultTest : public KernelFixture {
protected:
  /// Runs `body`, which starts on line 1, with `%x` and `%one` defined.
  std::string runBody(StringRef clauses, StringRef body) {
    return run(("tile.kernel @f(%x: view<f32[N]>) " + clauses +
                " { %one = tile.constant 1.0 : f32 %p = tile.address %x " +
                body + "\n}")
                   .str(),
               {x});
  }

  alignas(16) float memory[64] = {};
  runtime::View x =
      runtime::View::contiguous(runtime::ElementType::F32, memory, Indices{8});
};
} // namespace

TEST_F(InterpreterFaultTest, RefusesWhatItCannotRun) {
  EXPECT_EQ(runBody("threads [1]", R"(tile.asm "exit;" volatile)"),
            "1: the interpreter cannot run 'tile.asm', whose text only its own "
            "target understands");
  EXPECT_EQ(run("tile.kernel @f(%n: index) {}"),
            "1: expected 1 argument, found 0");
  EXPECT_EQ(run("tile.kernel @f() threads {}", {},
                runtime::Geometry{{1, 1, 1}, {64, 32, 1}}),
            "1: expected at most 1024 threads in a program, found (64, 32, 1)");
  EXPECT_EQ(run("tile.kernel @f(%n: index) grid [n] {}",
                {runtime::Scalar::index(-1)}),
            "1: cannot launch 'f': the grid has negative size -1 on axis 0");
}

TEST_F(InterpreterFaultTest, RefusesBadExtentsOnlyWhereTheyRun) {
  EXPECT_EQ(
      runBody("", "%v = tile.index d0 : index[N pad 4]"),
      "1: 'tile.index' gives 'index[N pad 4]', whose extent 8 exceeds its "
      "padding, in program 0");
  EXPECT_EQ(
      runBody("", "%v = tile.index d0 : index[N - 9]"),
      "1: 'tile.index' gives 'index[N - 9]', whose extent -1 is negative, in "
      "program 0");
  EXPECT_EQ(
      runBody("", "%v = tile.index d0 : index[4000000000, 4000000000]"),
      "1: 'tile.index' gives 'index[4000000000, 4000000000]', which is past "
      "the "
      "interpreter's limit of 67108864 numbers in one program, in program 0");
  EXPECT_EQ(
      runBody("threads [1]",
              "%b = tile.declare shared : view<f32[4000000000]>"),
      "1: 'tile.declare' is past the interpreter's limit of 67108864 elements "
      "in one buffer, in program 0");
  EXPECT_EQ(runBody("", R"(%fits = tile.test [N <= 4]
    tile.if %fits {
      %v = tile.read %p[d0] : f32[N pad 4]
      tile.write %v, %p[d0]
    })"),
            "");
}

TEST_F(InterpreterFaultTest, FindsIndicesOutOfBounds) {
  EXPECT_EQ(
      runBody("grid [9]", "tile.buffer_store %one, %x[program.x]"),
      "1: 'tile.buffer_store' is out of bounds: index 8 in a view of size 8, "
      "in program 8");
  EXPECT_EQ(
      runBody("grid [9]", "tile.buffer_store %one, %x[program.x] protected"),
      "");
  EXPECT_EQ(memory[8], 0);
}

TEST_F(InterpreterFaultTest, FindsPointersOutOfBoundsAndInGaps) {
  auto read = [&](int offset) {
    return runBody("",
                   "%v = tile.read %p[" + std::to_string(offset) + "] : f32");
  };
  EXPECT_EQ(read(-1),
            "1: 'tile.read' is out of bounds: offset -1 is not an element "
            "of argument 'x', in program 0");
  EXPECT_NE(read(8), "");
  x.data = memory + 32;
  x.strides[0] = -3;
  for (int offset : llvm::seq(-26, 4))
    EXPECT_EQ(read(offset).empty(),
              offset <= 0 && offset >= -21 && offset % 3 == 0);
  EXPECT_EQ(runBody("threads [1]", R"(%b = tile.declare shared : view<f32[4]>
    %q = tile.address %b
    tile.write %one, %q[4])"),
            "3: 'tile.write' is out of bounds: offset 4 is not an element of a "
            "shared "
            "buffer, in program 0\n1: declared here");
}

TEST_F(InterpreterFaultTest, ChecksFlags) {
  EXPECT_EQ(runBody("", R"(%q = tile.advance %p by -4294967296
    %v = tile.read %q[4294967296] narrow : f32)"),
            "2: 'tile.read' is marked narrow, but its offset is 4294967296, in "
            "program 0");
  EXPECT_EQ(runBody("", "%v = tile.read %p[d0 + 4] narrow aligned : f32[4]"),
            "");
  EXPECT_EQ(
      runBody("", "%v = tile.read %p[d0 + 2] aligned : f32[4]"),
      "1: 'tile.read' is marked aligned, but starts 8 bytes past a multiple of "
      "16, in program 0");
  EXPECT_EQ(
      runBody("", "%v = tile.read %p[d0 * 2] aligned : f32[4]"),
      "1: 'tile.read' is marked aligned, but lane 1 is not next to the lanes "
      "before it, in program 0");
}

TEST_F(InterpreterFaultTest, FindsUninitializedReads) {
  // What one program or thread wrote does not count for the next.
  EXPECT_EQ(
      runBody("grid [2] threads [1]", R"(%b = tile.declare shared : view<f32[2]>
    tile.buffer_store %one, %b[program.x]
    %v = tile.buffer_load %b[0])"),
      "3: 'tile.buffer_load' reads uninitialized memory at offset 0 of a "
      "shared "
      "buffer, in program 1\n1: declared here");
  EXPECT_EQ(runBody("threads [2]", R"(%b = tile.declare register : view<f32[2]>
    tile.buffer_store %one, %b[thread.x]
    %v = tile.buffer_load %b[0])"),
            "3: 'tile.buffer_load' reads uninitialized memory at offset 0 of a "
            "register "
            "buffer, in program 0, thread 1\n1: declared here");
}

TEST_F(InterpreterFaultTest, NamesAMissingBarrierAsARace) {
  auto exchange = [&](const std::string &between) {
    return runBody("threads [64]", R"(%b = tile.declare shared : view<f32[64]>
      tile.buffer_store %one, %b[thread.x]
      )" + between + R"(
      %v = tile.buffer_load %b[63 - thread.x])");
  };
  EXPECT_EQ(exchange("tile_gpu.barrier"), "");
  for (const char *between : {"", "%w = tile_gpu.shuffle %one xor 1"})
    EXPECT_EQ(exchange(between),
              "2: 'tile.buffer_store' races with another thread as it writes "
              "offset 32 "
              "of a shared buffer, in program 0, thread 32\n"
              "4: program 0, thread 31 reads it here, with no barrier between");
}

TEST_F(InterpreterFaultTest, RemembersMoreThanTheLastReader) {
  EXPECT_EQ(runBody("threads [3]", R"(%v = tile.buffer_load %x[0]
    %w = tile_gpu.shuffle %v xor 0
    %first = tile.test [thread.x == 0]
    tile.if %first { tile.buffer_store %one, %x[0] })"),
            "4: 'tile.buffer_store' races with another thread as it writes "
            "offset 0 of "
            "argument 'x', in program 0, thread 0\n"
            "1: program 0, thread 2 reads it here, with no barrier between");
}

TEST_F(InterpreterFaultTest, RemembersEveryReaderWhereAtomicsOrder) {
  // Each program reads, and the last one then writes. All release but `silent`.
  auto write = [&](const std::string &silent) {
    return runBody("grid [6]", R"(%v = tile.buffer_load %x[0]
      %speaks = tile.test [program.x ne )" +
                                   silent + R"(]
      %old = tile.buffer_atomic add %one, %x[1] mask %speaks
      %last = tile.test [program.x == 5]
      tile.if %last { tile.buffer_store %one, %x[0] })");
  };
  EXPECT_EQ(write("9"), "");
  for (std::string silent : {"0", "1", "2", "3", "4"})
    EXPECT_EQ(write(silent),
              "5: 'tile.buffer_store' races with another program as it writes "
              "offset 0 of argument 'x', in program 5\n1: program " +
                  silent + " reads it here");
}

TEST_F(InterpreterFaultTest, RemembersEveryAtomicWhereAtomicsOrder) {
  EXPECT_EQ(
      runBody("grid [6]",
              R"(%a = tile.buffer_atomic add %one, %x[0] order relaxed
      %speaks = tile.test [program.x ne 2]
      %old = tile.buffer_atomic add %one, %x[1] mask %speaks
      %last = tile.test [program.x == 5]
      %v = tile.buffer_load %x[0] mask %last)"),
      "5: 'tile.buffer_load' races with another program as it reads offset 0 "
      "of argument 'x', in program 5\n1: program 2 updates it here");
}

TEST_F(InterpreterFaultTest, FindsLanesThatMeet) {
  std::string ones = "%ones = tile.constant 1.0 : f32[4] ";
  EXPECT_EQ(
      runBody("", ones + "tile.for %i = 0 to 2 { tile.write %ones, %p[d0] }"),
      "");
  EXPECT_EQ(runBody("", ones + "tile.write %ones, %p[d0 mod 3]"),
            "1: 'tile.write' races with itself, as two of its lanes write "
            "offset 0 of argument 'x', in program 0");
  EXPECT_EQ(runBody("", ones + "tile.buffer_store %ones, %x[5]"),
            "1: 'tile.buffer_store' races with itself, as two of its lanes "
            "write offset 5 of argument 'x', in program 0");
}

TEST_F(InterpreterFaultTest, FindsAFalsePromiseOfParallel) {
  auto copy = [&](const std::string &from, const std::string &to) {
    return runBody("threads [1]",
                   R"(tile.for %pass = 0 to 2 { tile.for %i = 0 to 4 parallel {
      %own = tile.declare init %one : view<f32[2]>
      %count = tile.buffer_atomic add %one, %x[7]
      %v = tile.buffer_load %x[)" +
                       from + R"(]
      tile.buffer_store %v, %x[)" +
                       to + "] } }");
  };
  EXPECT_EQ(copy("%i", "%i"), "");
  EXPECT_EQ(copy("5", "%i"), "");
  std::string race = "5: 'tile.buffer_store' races with another iteration of a "
                     "parallel loop as it writes ";
  EXPECT_EQ(copy("5", "0"), race + "offset 0 of argument 'x', in program 0\n5: "
                                   "an earlier iteration writes it here");
  EXPECT_EQ(copy("3", "%i"), race + "offset 3 of argument 'x', in program "
                                    "0\n4: an earlier iteration reads it here");
}

TEST_F(InterpreterFaultTest, FindsASpinThatCountsItsTries) {
  auto spin = [&](const std::string &limit) {
    return runBody("threads [2]", R"(%yes = tile.constant true
      %done, %tries = tile.while (%go = %yes, %n = %one) {
        %v = tile.buffer_load %x[0]
        %next = tile.add %n, %one
        %limit = tile.constant 20000.0
        %again = tile.lt )" + limit + R"(
        tile.yield %again, %next
      })");
  };
  EXPECT_EQ(spin("%n, %limit"), "");
  EXPECT_EQ(
      spin("%v, %limit"),
      "2: 'tile.while' deadlocks: it waits for a change that no running thread "
      "will make, in program 0, thread 0\n3: it reads memory here");
}

TEST_F(InterpreterFaultTest, FindsTheRaceInASpinLoop) {
  EXPECT_EQ(runBody("threads [2]", R"(%first = tile.test [thread.x == 0]
    %done = tile.while (%go = %first) {
      %v = tile.buffer_load %x[0]
      %again = tile.ne %v, %one
      tile.yield %again
    }
    tile.buffer_store %one, %x[0])"),
            "7: 'tile.buffer_store' races with another thread as it writes "
            "offset 0 of "
            "argument 'x', in program 0, thread 1\n"
            "3: program 0, thread 0 reads it here, with no barrier between");
}

TEST_F(InterpreterFaultTest, FindsRacesBetweenProgramsThroughAliases) {
  constexpr StringLiteral Reverse = R"(
    tile.kernel @f(%x: view<f32[N]>, %y: view<f32[N]>) grid [1, N] {
      %v = tile.buffer_load %x[program.y]
      tile.buffer_store %v, %y[N - 1 - program.y]
    })";
  Floats y(8);
  EXPECT_EQ(run(Reverse, {x, view(y)}), "");
  EXPECT_EQ(
      run(Reverse, {x, x}),
      "3: 'tile.buffer_load' races with another program as it reads offset 4 "
      "of "
      "argument 'x', in program (0, 4)\n4: program (0, 3) writes it here");
}

TEST_F(InterpreterFaultTest, FindsDivergenceAndDeadlock) {
  auto branch = [&](const std::string &first, const std::string &second) {
    return runBody("threads [64]",
                   "%low = tile.test [thread.x < 40]\ntile.if %low { " + first +
                       " }\nelse { " + second + " }");
  };
  std::string barrier = "tile_gpu.barrier",
              shuffle = "%v = tile_gpu.shuffle %one xor 1";
  EXPECT_EQ(
      branch(barrier, barrier),
      "2: 'tile_gpu.barrier' is divergent: thread 40 never reaches it, in "
      "program 0, thread 0\n3: thread 40 waits here");
  EXPECT_EQ(
      branch(shuffle, "tile.return"),
      "2: 'tile_gpu.shuffle' is divergent: thread 40 never reaches it, in "
      "program 0, thread 32\n3: thread 40 has ended here");
  EXPECT_EQ(branch(barrier, shuffle),
            "3: 'tile_gpu.shuffle' deadlocks: thread 32 never reaches it, in "
            "program 0, thread 40\n2: thread 32 waits here");
  EXPECT_EQ(runBody("threads [3]", shuffle),
            "1: 'tile_gpu.shuffle' reads thread 3, which does not exist, in "
            "program 0, "
            "thread 2");
}

} // namespace tile
