// The instructions of the vector pipe.

#include "Stream.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile::interpreter {

constexpr int64_t BlockBytes = Stream::BlockBytes;
constexpr Lane Uninitialized = {0, Lane::AllBits};

//===----------------------------------------------------------------------===//
// Repeats
//===----------------------------------------------------------------------===//

namespace {
/// The lanes of one repeat, of the narrowest type that fills one.
using Lanes = std::array<Lane, NPUDescription::RepeatBytes / 2>;

/// One operation of the shared evaluator, on initialized lanes.
struct Function {
  Function(Opcode opcode, NumberFormat format)
      : opcode(opcode), format(format), fast(getEvaluator(opcode, format)) {}

  uint64_t operator()(uint64_t a, uint64_t b = 0, uint64_t c = 0) const {
    return fast ? fast(a, b, c) : uint64_t(evaluate(opcode, format, a, b, c));
  }
  Lane operator()(Lane a, Lane b = {}, Lane c = {}) const {
    return a.poison | b.poison | c.poison
               ? Uninitialized
               : Lane{(*this)(a.bits, b.bits, c.bits)};
  }

  Opcode opcode;
  NumberFormat format;
  Evaluator fast;
};
} // namespace

/// `compute` gets a lane of each source, and then the scalar or, for an fma,
/// the destination's.
template <typename Compute>
static Executor forEachLane(Decoder &decoder, npu::Repeated op, Value scalar,
                            Compute compute) {
  auto streams =
      llvm::map_to_vector(llvm::seq<unsigned>(op.getPlaces().size()),
                          [&](unsigned place) { return Stream(op, place); });
  bool isFma = readsDestination(op);
  return [=, slot = decoder.use(scalar)](const Call &call) {
    auto [mask, repeats] = call.get<2>();
    if (!checkOverlap(call, streams))
      return;
    std::array<Lanes, 4> lanes;
    if (streams.size() < lanes.size())
      lanes[streams.size()].fill({uint64_t(call.thread.get(slot))});
    for (int64_t repeat : llvm::seq(repeats)) {
      for (size_t place = 1; place < streams.size(); ++place)
        streams[place].load(call.spans[place], repeat,
                            {lanes[place].data(), size_t(mask)});
      if (isFma)
        streams[0].load(call.spans[0], repeat, {lanes[3].data(), size_t(mask)});
      for (int64_t lane = 0; lane < mask; ++lane)
        lanes[0][lane] =
            compute(lanes[1][lane], lanes[2][lane], lanes[3][lane]);
      streams[0].store(call.spans[0], repeat, {lanes[0].data(), size_t(mask)});
    }
  };
}

//===----------------------------------------------------------------------===//
// Lane by lane
//===----------------------------------------------------------------------===//

static Executor decode(Decoder &decoder, npu::UnaryOp op) {
  NumberFormat format = getPlaceFormat(op, 0);
  npu::UnaryKind kind = op.getKind();
  if (kind == npu::UnaryKind::Not)
    return forEachLane(decoder, op, {}, [](Lane a, Lane, Lane) {
      return Lane{~a.bits, a.poison};
    });
  if (kind == npu::UnaryKind::Rsqrt || kind == npu::UnaryKind::Reciprocal)
    return forEachLane(decoder, op, {}, [=](Lane a, Lane, Lane) {
      constexpr int KeptBits = 8;
      double value = toDouble(a.bits, format);
      int exponent = 0;
      double fraction = std::frexp(
          1 / (kind == npu::UnaryKind::Rsqrt ? std::sqrt(value) : value),
          &exponent);
      value = std::ldexp(std::round(std::ldexp(fraction, KeptBits)),
                         exponent - KeptBits);
      return a.poison ? Uninitialized
                      : Lane{uint64_t(fromDouble(value, format))};
    });
  Function function(kind == npu::UnaryKind::Abs   ? Opcode::Abs
                    : kind == npu::UnaryKind::Exp ? Opcode::Exp
                    : kind == npu::UnaryKind::Ln  ? Opcode::Log
                                                  : Opcode::Sqrt,
                    format);
  return forEachLane(decoder, op, {},
                     [=](Lane a, Lane, Lane) { return function(a); });
}

static Executor decode(Decoder &decoder, npu::BinaryOp op) {
  Function function(getOpcode(op.getKind()), getPlaceFormat(op, 0));
  // Masks are bits, so each bit of these has its own fate.
  switch (op.getKind()) {
  case npu::BinaryKind::And:
    return forEachLane(decoder, op, {}, [](Lane a, Lane b, Lane) {
      return Lane{a.bits & b.bits,
                  (a.poison & (b.poison | b.bits)) | (b.poison & a.bits)};
    });
  case npu::BinaryKind::Or:
    return forEachLane(decoder, op, {}, [](Lane a, Lane b, Lane) {
      return Lane{a.bits | b.bits,
                  (a.poison & (b.poison | ~b.bits)) | (b.poison & ~a.bits)};
    });
  case npu::BinaryKind::Shl:
  case npu::BinaryKind::Shr:
    return forEachLane(decoder, op, op.getScalar(), [=](Lane a, Lane b, Lane) {
      return Lane{function(a.bits, b.bits), function(a.poison, b.bits)};
    });
  case npu::BinaryKind::Fma:
    return forEachLane(decoder, op, {}, function);
  default:
    return forEachLane(decoder, op, op.getScalar(),
                       [=](Lane a, Lane b, Lane) { return function(a, b); });
  }
}

static Executor decode(Decoder &decoder, npu::DuplicateOp op) {
  return forEachLane(decoder, op, op.getScalar(),
                     [](Lane scalar, Lane, Lane) { return scalar; });
}

static Executor decode(Decoder &decoder, npu::CompareOp op) {
  Function function(getOpcode(op.getKind()), getPlaceFormat(op, 1));
  return forEachLane(decoder, op, op.getScalar(),
                     [=](Lane a, Lane b, Lane) { return function(a, b); });
}

static Executor decode(Decoder &decoder, npu::SelectOp op) {
  return forEachLane(decoder, op, op.getScalar(), [](Lane bit, Lane a, Lane b) {
    return bit.poison ? Uninitialized : bit.bits ? a : b;
  });
}

static Executor decode(Decoder &decoder, npu::CastOp op) {
  NumberFormat to = getPlaceFormat(op, 0), from = getPlaceFormat(op, 1);
  constexpr llvm::RoundingMode Modes[] = {
      APFloat::rmNearestTiesToEven, APFloat::rmNearestTiesToEven,
      APFloat::rmTowardNegative, APFloat::rmTowardPositive,
      APFloat::rmTowardZero};
  constexpr Opcode Wholes[] = {Opcode::Round, Opcode::Round, Opcode::Floor,
                               Opcode::Ceil, Opcode::Trunc};
  llvm::RoundingMode mode = Modes[unsigned(op.getKind())];
  Function makeWhole(Wholes[unsigned(op.getKind())], from);
  auto cast = [=](uint64_t bits) -> Bits {
    if (from.isFloat() && (!to.isFloat() || to == from))
      return convert(makeWhole(bits), from, to);
    if (!to.isFloat())
      return fromInteger(std::clamp(toInteger(bits, from),
                                    toInteger(getLowest(to), to),
                                    toInteger(getHighest(to), to)),
                         to);
    if (mode == APFloat::rmNearestTiesToEven)
      return convert(bits, from, to);
    APFloat value =
        from.isFloat() ? toAPFloat(bits, from) : APFloat(*to.semantics);
    bool isInexact = false;
    if (from.isFloat())
      value.convert(*to.semantics, mode, &isInexact);
    else
      value.convertFromAPInt(APInt(from.width, bits), from.isSigned(), mode);
    return fromAPFloat(value);
  };
  return forEachLane(decoder, op, {}, [=](Lane a, Lane, Lane) {
    return a.poison ? Uninitialized : Lane{uint64_t(cast(a.bits))};
  });
}

//===----------------------------------------------------------------------===//
// Across lanes
//===----------------------------------------------------------------------===//

static Executor decode(Decoder &, npu::ReduceOp op) {
  return [from = Stream(op, 1), step = getRepeatStride(op, 0),
          combine = Function(getOpcode(op.getKind()), getPlaceFormat(op, 0))](
             const Call &call) {
    auto [mask, repeats] = call.get<2>();
    Lanes lanes;
    for (int64_t repeat : llvm::seq(repeats)) {
      from.load(call.spans[1], repeat, {lanes.data(), size_t(mask)});
      for (int64_t distance = 1; distance < mask; distance *= 2)
        for (int64_t lane = 0; lane + distance < mask; lane += 2 * distance)
          lanes[lane] = combine(lanes[lane], lanes[lane + distance]);
      (call.spans[0] + repeat * step * from.bytes).store(lanes[0], from.bytes);
    }
  };
}

/// Stores what has been read in full, so that the places may overlap.
static void storeAll(Span to, ArrayRef<Lane> lanes, int64_t bytes) {
  for (auto [number, lane] : llvm::enumerate(lanes))
    (to + int64_t(number) * bytes).store(lane, bytes);
}

/// Writes `count` lanes, each of which `source` picks from the second place.
static void permute(const Call &call, int64_t count, int64_t bytes,
                    function_ref<int64_t(int64_t)> source) {
  storeAll(call.spans[0],
           llvm::map_to_vector(
               llvm::seq(count),
               [&](int64_t lane) {
                 return (call.spans[1] + source(lane) * bytes).load(bytes);
               }),
           bytes);
}

static Executor decode(Decoder &, npu::BroadcastOp op) {
  return [bytes = int64_t(getPlaceFormat(op, 0).getBytes())](const Call &call) {
    permute(call, call.parameters[0] * NPUDescription::RepeatBytes / bytes,
            bytes, [&](int64_t lane) { return lane * bytes / BlockBytes; });
  };
}

static Executor decode(Decoder &, npu::TransposeOp) {
  return [](const Call &call) {
    constexpr int64_t Side = NPUDescription::FractalRows;
    permute(call, Side * Side, 2,
            [](int64_t lane) { return lane % Side * Side + lane / Side; });
  };
}

static Executor decode(Decoder &decoder, npu::IotaOp op) {
  NumberFormat format = getPlaceFormat(op, 0);
  return [=, add = Function(Opcode::Add, format),
          first = decoder.use(op.getFirst())](const Call &call) {
    int64_t bytes = format.getBytes();
    for (int64_t lane : llvm::seq(call.parameters[0])) {
      Bits step = format.isFloat() ? fromDouble(double(lane), format)
                                   : fromInteger(lane, format);
      (call.spans[0] + lane * bytes)
          .store({add(uint64_t(call.thread.get(first)), uint64_t(step))},
                 bytes);
    }
  };
}

static Executor decode(Decoder &, npu::GatherOp op) {
  auto source = cast<npu::BufferType>(op.getPlaces()[1].getType());
  return [=,
          bytes = int64_t(getPlaceFormat(op, 0).getBytes())](const Call &call) {
    constexpr int64_t OffsetBytes = 4;
    int64_t count = call.parameters[0], start = call.offsets[1] * bytes;
    if (!call.expectInitialized(2, call.spans[2], count * OffsetBytes))
      return;
    auto getOffset = [&](int64_t lane) {
      return int64_t(
          (call.spans[2] + lane * OffsetBytes).load(OffsetBytes).bits);
    };
    for (int64_t offset : llvm::map_range(llvm::seq(count), getOffset))
      if (offset % bytes || start + offset + bytes > source.getBytes())
        return call.simulator.machine.fail(
            call.thread,
            {offset % bytes
                 ? llvm::formatv("is misaligned: the offset {0} is no multiple "
                                 "of {1}",
                                 offset, bytes)
                       .str()
                 : describeOverflow(start + offset, start + offset + bytes,
                                    source)});
    permute(call, count, bytes,
            [&](int64_t lane) { return getOffset(lane) / bytes; });
  };
}

/// A key in the low half, and its tag in the high one.
constexpr int64_t PairBytes = 8;

static float getKey(Lane pair) {
  return std::bit_cast<float>(uint32_t(pair.bits));
}

static void sortPairs(const Call &call, Span to, ArrayRef<Lane> pairs) {
  if (llvm::any_of(pairs, [](Lane pair) { return uint32_t(pair.poison); }))
    return to.forget(int64_t(pairs.size()) * PairBytes);
  if (llvm::any_of(pairs, [](Lane pair) { return std::isnan(getKey(pair)); }))
    return call.simulator.machine.fail(call.thread,
                                       {"is given a key that is NaN"});
  auto order = llvm::to_vector(llvm::seq(pairs.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(getKey(pairs[b]), a) < std::pair(getKey(pairs[a]), b);
  });
  storeAll(to,
           llvm::map_to_vector(order, [&](size_t one) { return pairs[one]; }),
           PairBytes);
}

static Executor decode(Decoder &, npu::SortOp) {
  return [](const Call &call) {
    constexpr int64_t Run = NPUDescription::RepeatBytes / PairBytes,
                      Half = PairBytes / 2;
    for (int64_t repeat : llvm::seq(call.parameters[0])) {
      std::array<Lane, Run> pairs;
      for (int64_t byte = repeat * Run * Half; Lane &pair : pairs) {
        Lane key = (call.spans[1] + byte).load(Half),
             tag = (call.spans[2] + byte).load(Half);
        pair = {key.bits | tag.bits << 32, key.poison | tag.poison << 32};
        byte += Half;
      }
      sortPairs(call, call.spans[0] + repeat * Run * PairBytes, pairs);
    }
  };
}

static Executor decode(Decoder &, npu::MergeOp) {
  return [](const Call &call) {
    SmallVector<Lane> pairs;
    for (Span list : call.spans.drop_front())
      for (int64_t number : llvm::seq(call.parameters[0])) {
        Lane pair = (list + number * PairBytes).load(PairBytes);
        if (number && !uint32_t(pair.poison | pairs.back().poison) &&
            getKey(pair) > getKey(pairs.back()))
          return call.simulator.machine.fail(
              call.thread, {"is given a list that is not sorted"});
        pairs.push_back(pair);
      }
    sortPairs(call, call.spans[0], pairs);
  };
}

Executor decodeVector(Decoder &decoder, Operation *op) {
  return TypeSwitch<Operation *, Executor>(op)
      .Case<npu::UnaryOp, npu::BinaryOp, npu::DuplicateOp, npu::CompareOp,
            npu::SelectOp, npu::CastOp, npu::ReduceOp, npu::BroadcastOp,
            npu::TransposeOp, npu::IotaOp, npu::GatherOp, npu::SortOp,
            npu::MergeOp>([&](auto known) { return decode(decoder, known); })
      .Default([](Operation *) { return nullptr; });
}

} // namespace tile::interpreter
