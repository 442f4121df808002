// The instructions of the cube core. CubeOps.td defines the orders.

#include "Simulator.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace tile::interpreter {

constexpr int64_t BlockBytes = NPUDescription::BlockBytes,
                  FractalRows = NPUDescription::FractalRows,
                  FractalBytes = NPUDescription::FractalBytes, SumBytes = 4;

/// The element of (row, column) in NZ order, with `width` columns to a fractal.
static int64_t locateNZ(int64_t row, int64_t column, int64_t rows,
                        int64_t width) {
  return (column / width * rows + row) * width + column % width;
}

static Executor decode(Decoder &decoder, npu::CopyNZOp op) {
  return [from = GlobalPlace(decoder, op, 1)](const Call &call) {
    auto [length, rows, toRows, fromPitch] = call.get<4>();
    int64_t width = BlockBytes / from.bytes;
    for (int64_t row : llvm::seq(rows))
      for (int64_t column = 0; column < length; column += width) {
        Span to =
            call.spans[0] + locateNZ(row, column, toRows, width) * from.bytes;
        to.zero(BlockBytes);
        from.read(call, row * fromPitch + column,
                  std::min(width, length - column), to);
      }
  };
}

static Executor decode(Decoder &, npu::ClearOp op) {
  return [bytes = getPlaceFormat(op, 0).getBytes()](const Call &call) {
    auto [length, rows, pitch] = call.get<3>();
    for (int64_t row : llvm::seq(rows))
      (call.spans[0] + row * pitch * bytes).zero(length * bytes);
  };
}

static Executor decode(Decoder &, npu::LoadOp op) {
  return [bytes = int64_t(getPlaceFormat(op, 0).getBytes()),
          isTransposed = op.getTransposed()](const Call &call) {
    auto [repeats, toStride, fromStride, halfStride] = call.get<4>();
    int64_t width = BlockBytes / bytes, side = std::max(width, FractalRows);
    // The byte of (row, column) in a square of one or two fractals.
    auto locate = [&](int64_t row, int64_t column, int64_t stride) {
      return (row / FractalRows + column / width) * stride * FractalBytes +
             row % FractalRows * BlockBytes + column % width * bytes;
    };
    for (int64_t repeat : llvm::seq(repeats)) {
      Span to = call.spans[0] + repeat * toStride * FractalBytes,
           from = call.spans[1] + repeat * fromStride * FractalBytes;
      if (!isTransposed) {
        to.copyFrom(from, FractalBytes);
        continue;
      }
      for (int64_t i : llvm::seq(side))
        for (int64_t j : llvm::seq(side))
          (to + locate(j, i, halfStride))
              .store((from + locate(i, j, 1)).load(bytes), bytes);
    }
  };
}

namespace {
/// An operand of a product, as rows along k. A row with any uninitialized
/// element is as a whole.
struct Operand {
  Operand(Span from, NumberFormat format, int64_t rows, int64_t depth,
          function_ref<int64_t(int64_t, int64_t)> locate)
      : poison(rows) {
    int64_t bytes = format.getBytes();
    values.reserve(rows * depth);
    for (int64_t row : llvm::seq(rows))
      for (int64_t k : llvm::seq(depth)) {
        Lane lane = (from + locate(row, k) * bytes).load(bytes);
        values.push_back(toDouble(lane.bits, format));
        poison[row] |= lane.poison;
      }
  }

  std::vector<double> values;
  std::vector<uint64_t> poison;
};
} // namespace

static Executor decode(Decoder &, npu::MmadOp op) {
  return [sums = getPlaceFormat(op, 0),
          format = getPlaceFormat(op, 1)](const Call &call) {
    auto [m, n, k, accumulate] = call.get<4>();
    int64_t width = BlockBytes / format.getBytes();
    auto padded = [](int64_t size, int64_t to) {
      return int64_t(llvm::alignTo(size, to));
    };
    int64_t rows = padded(m, FractalRows), columns = padded(n, FractalRows);
    Operand a(call.spans[1], format, m, k, [&](int64_t row, int64_t depth) {
      return m == 1
                 ? depth
                 : row / FractalRows * FractalRows * padded(k, width) +
                       locateNZ(row % FractalRows, depth, FractalRows, width);
    });
    Operand b(call.spans[2], format, n, k, [&](int64_t column, int64_t depth) {
      return locateNZ(column, depth, columns, width);
    });
    for (int64_t i : llvm::seq(rows))
      for (int64_t j : llvm::seq(columns)) {
        Span to = call.spans[0] + locateNZ(i, j, rows, FractalRows) * SumBytes;
        Lane old = accumulate ? to.load(SumBytes) : Lane();
        if (i >= m || j >= n || old.poison || a.poison[i] || b.poison[j]) {
          to.forget(SumBytes);
          continue;
        }
        // The products are exact, and so are the sums of integers.
        double sum =
            std::inner_product(&a.values[i * k], &a.values[i * k] + k,
                               &b.values[j * k], toDouble(old.bits, sums));
        to.store({uint64_t(sums.isFloat() ? fromDouble(sum, sums)
                                          : fromInteger(int64_t(sum), sums))},
                 SumBytes);
      }
  };
}

static Executor decode(Decoder &decoder, npu::FixpipeOp op) {
  return [to = GlobalPlace(decoder, op, 0, op.getAtomic(), op.getRacy()),
          format = getPlaceFormat(op, 0),
          sums = getPlaceFormat(op, 1)](const Call &call) {
    auto [length, rows, toPitch, fromRows] = call.get<4>();
    for (int64_t row : llvm::seq(rows))
      for (int64_t column : llvm::seq(length)) {
        Span from = call.spans[1] +
                    locateNZ(row, column, fromRows, FractalRows) * SumBytes;
        if (!call.expectInitialized(1, from, SumBytes))
          return;
        Bits bits = convert(from.load(SumBytes).bits, sums, format);
        to.write(call, row * toPitch + column, 1,
                 {reinterpret_cast<uint8_t *>(&bits)});
      }
  };
}

Executor decodeCube(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, Executor>(op)
      .Case<npu::CopyNZOp, npu::ClearOp, npu::LoadOp, npu::MmadOp,
            npu::FixpipeOp>([&](auto known) { return decode(decoder, known); })
      .Default([](Operation *) { return nullptr; });
}

} // namespace tile::interpreter
