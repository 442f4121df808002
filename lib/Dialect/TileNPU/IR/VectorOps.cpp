// The instructions of the vector pipe.

#include "OpSupport.h"

namespace tile::npu {

constexpr int64_t RepeatBytes = NPUDescription::RepeatBytes;
constexpr StringLiteral Floats = "f16 f32", Arithmetic = "f16 f32 i16 i32",
                        Words = "f16 bf16 f32 i16 ui16 i32 ui32";

//===----------------------------------------------------------------------===//
// Repeats
//===----------------------------------------------------------------------===//

bool holdsBits(Repeated op, unsigned number) {
  return (isa<CompareOp>(op) && number == 0) ||
         (isa<SelectOp>(op) && number == 1);
}

/// Whether a place gets one number from each repeat.
static bool holdsTotals(Repeated op, unsigned number) {
  return isa<ReduceOp>(op) && number == 0;
}

int64_t getRepeatLanes(Repeated op) {
  int64_t widest = 1;
  for (Value place : op.getPlaces())
    widest = std::max(widest, getNumberBytes(place));
  return RepeatBytes / widest;
}

int64_t getBlockStride(Repeated op, unsigned number) {
  DenseI64ArrayAttr strides = op.getBlockStridesAttr();
  return strides ? strides[number] : 1;
}

int64_t getRepeatStride(Repeated op, unsigned number) {
  if (DenseI64ArrayAttr strides = op.getRepeatStridesAttr())
    return strides[number];
  if (holdsTotals(op, number))
    return 1;
  return getRepeatLanes(op) * getNumberBytes(op.getPlaces()[number]) /
         BlockBytes;
}

static void describeRepeats(Repeated op, Behavior &b,
                            NPUDescription::Speed speed) {
  int64_t lanes = getRepeatLanes(op);
  Expr mask = op.getMask(), repeats = op.getRepeats();
  b.count("'mask'", mask, lanes);
  b.count("'repeats'", repeats, b.machine.maxRepeats);
  b.take(repeats, speed);
  for (auto [number, place] : llvm::enumerate(op.getPlaces())) {
    Footprint::Kind kind = number ? Footprint::Read : Footprint::Write;
    int64_t bytes = getNumberBytes(place), gap = getBlockStride(op, number),
            step = getRepeatStride(op, number);
    if (holdsBits(op, number)) {
      b.touch(kind, number, (repeats - 1) * (lanes / 8) + ceilDiv(mask, 8));
      continue;
    }
    b.limit("a block stride", b.constant(gap), b.constant(number ? 0 : 1),
            b.machine.maxStride);
    b.limit("a repeat stride", b.constant(step), b.constant(0),
            b.machine.maxStride);
    if (holdsTotals(op, number)) {
      b.allowUnaligned(number);
      b.write(number, b.constant(bytes), {{repeats, b.constant(step) * bytes}});
      continue;
    }
    Footprint::Stride each{repeats, b.constant(step) * BlockBytes};
    if (gap == 1) {
      b.touch(kind, number, mask * bytes, {each});
      continue;
    }
    // The whole blocks, and then the rest.
    Expr blocks = floorDiv(mask * bytes, BlockBytes);
    if (!blocks.is(0))
      b.touch(kind, number, b.constant(BlockBytes),
              {each, {blocks, b.constant(gap) * BlockBytes}});
    if (Expr rest = mod(mask * bytes, BlockBytes); !rest.is(0))
      b.touch(kind, number, rest, {each}).start =
          b.getStart(number) + blocks * gap * BlockBytes;
  }
}

/// Starts the checks of an op with `count` places.
template <typename Op>
static Checker checkRepeats(Op op, unsigned count) {
  Checker checker(op, SmallVector<Level>(count, Level::UB));
  checker.that(
      [&](ArrayRef<Type>) {
        return llvm::all_of(
            std::array{op.getBlockStridesAttr(), op.getRepeatStridesAttr()},
            [&](DenseI64ArrayAttr list) {
              return !list || list.size() == count;
            });
      },
      "a stride for each place");
  return checker;
}

//===----------------------------------------------------------------------===//
// Lane by lane
//===----------------------------------------------------------------------===//

LogicalResult UnaryOp::verify() {
  return checkRepeats(*this, 2)
      .type(0, getKind() == UnaryKind::Not ? "i16 ui16" : Floats)
      .sameType()
      .finish();
}

void UnaryOp::describe(Behavior &b) {
  bool isPlain = getKind() == UnaryKind::Abs || getKind() == UnaryKind::Not;
  describeRepeats(*this, b, isPlain ? b.machine.lanes : b.machine.functions);
}

Opcode getOpcode(BinaryKind kind) {
  static constexpr Opcode Opcodes[] = {Opcode::Add, Opcode::Sub, Opcode::Mul,
                                       Opcode::Div, Opcode::Max, Opcode::Min,
                                       Opcode::And, Opcode::Or,  Opcode::Shl,
                                       Opcode::Shr, Opcode::Fma};
  return Opcodes[unsigned(kind)];
}

Opcode getOpcode(Predicate predicate) {
  static constexpr Opcode Opcodes[] = {Opcode::Eq, Opcode::Ne, Opcode::Lt,
                                       Opcode::Le, Opcode::Gt, Opcode::Ge};
  return Opcodes[unsigned(predicate)];
}

Opcode getOpcode(Reduction reduction) {
  static constexpr Opcode Opcodes[] = {Opcode::Add, Opcode::Max, Opcode::Min};
  return Opcodes[unsigned(reduction)];
}

bool hasBinary(BinaryKind kind, Type element, bool withScalar) {
  switch (kind) {
  case BinaryKind::Sub:
    return !withScalar && isOneOf(element, Arithmetic);
  case BinaryKind::Div:
  case BinaryKind::Fma:
    return !withScalar && isOneOf(element, Floats);
  case BinaryKind::And:
  case BinaryKind::Or:
    return !withScalar && isOneOf(element, "i16 ui16");
  case BinaryKind::Shl:
  case BinaryKind::Shr:
    return withScalar && isOneOf(element, "i16 ui16 i32 ui32");
  default:
    return isOneOf(element, Arithmetic);
  }
}

LogicalResult BinaryOp::verify() {
  return checkRepeats(*this, getScalar() ? 2 : 3)
      .sameType()
      .scalar(getScalar(), 0)
      .that(
          [&](ArrayRef<Type> types) {
            return hasBinary(getKind(), types[0], bool(getScalar()));
          },
          "a type on which the hardware has '" + stringifyEnum(getKind()) +
              (getScalar() ? "' with a scalar" : "' of two places"))
      .finish();
}

void BinaryOp::describe(Behavior &b) {
  describeRepeats(*this, b,
                  getKind() == BinaryKind::Div ? b.machine.functions
                                               : b.machine.lanes);
}

LogicalResult DuplicateOp::verify() {
  if (!getScalar())
    return emitOpError("expected a scalar");
  return checkRepeats(*this, 1).type(0, Words).scalar(getScalar(), 0).finish();
}

void DuplicateOp::describe(Behavior &b) {
  describeRepeats(*this, b, b.machine.lanes);
}

LogicalResult CompareOp::verify() {
  return checkRepeats(*this, getScalar() ? 2 : 3)
      .type(0, "ui8")
      .type(1, getKind() == Predicate::Eq ? "f16 f32 i32" : Floats)
      .that([](ArrayRef<Type> types) { return types[1] == types.back(); },
            "operands of one type")
      .scalar(getScalar(), 1)
      .finish();
}

void CompareOp::describe(Behavior &b) {
  describeRepeats(*this, b, b.machine.lanes);
  int64_t lanes = getRepeatLanes(*this);
  b.limit("'mask'", getMask(), b.constant(lanes), lanes);
}

LogicalResult SelectOp::verify() {
  return checkRepeats(*this, getScalar() ? 3 : 4)
      .type(0, Floats)
      .type(1, "ui8")
      .sameType(2)
      .scalar(getScalar(), 0)
      .finish();
}

void SelectOp::describe(Behavior &b) {
  describeRepeats(*this, b, b.machine.lanes);
}

bool hasCast(Type from, Type to, Rounding rounding) {
  static constexpr struct {
    StringLiteral from, exact, rounded;
  } Casts[] = {{"f32", "-", "f32 f16 bf16 i16 i32 i64"},
               {"f16", "f32", "i8 ui8 i16 i32"},
               {"bf16", "f32", "i32"},
               {"i8 ui8", "f16", "-"},
               {"i16", "f32", "f16"},
               {"i32", "i16 i64", "f32"},
               {"i64", "i32", "f32"}};
  return llvm::any_of(Casts, [&](auto row) {
    return isOneOf(from, row.from) &&
           isOneOf(to, rounding == Rounding::None ? row.exact : row.rounded);
  });
}

LogicalResult CastOp::verify() {
  return checkRepeats(*this, 2)
      .that(
          [&](ArrayRef<Type> types) {
            return hasCast(types[1], types[0], getKind());
          },
          "a cast that the hardware has with '" + stringifyEnum(getKind()) +
              "'")
      .finish();
}

void CastOp::describe(Behavior &b) {
  describeRepeats(*this, b, b.machine.lanes);
}

//===----------------------------------------------------------------------===//
// Across lanes
//===----------------------------------------------------------------------===//

LogicalResult ReduceOp::verify() {
  return checkRepeats(*this, 2).type(0, Floats).sameType().finish();
}

void ReduceOp::describe(Behavior &b) {
  if (getKind() != Reduction::Sum)
    b.limit("the offset of place 0", cast<Expr>(getExprs()[0]),
            b.constant(INT64_MIN), INT64_MAX, 2);
  describeRepeats(*this, b, b.machine.crossLanes);
}

LogicalResult BroadcastOp::verify() {
  return Checker(*this, {Level::UB, Level::UB})
      .type(0, Words)
      .sameType()
      .finish();
}

void BroadcastOp::describe(Behavior &b) {
  b.count("'repeats'", getRepeats(), b.machine.maxRepeats);
  b.write(0, getRepeats() * RepeatBytes);
  b.read(1, getRepeats() * NPUDescription::RepeatBlocks *
                getNumberBytes(getPlaces()[1]));
  b.take(getRepeats(), b.machine.lanes);
}

/// Describes the destination of an op on `count` dense lanes.
static void describeCount(Behavior &b, Value to, Expr count,
                          NPUDescription::Speed speed) {
  int64_t bytes = getNumberBytes(to);
  b.count("'count'", count, b.machine.maxRepeats * RepeatBytes / bytes);
  b.write(0, count * bytes);
  b.take(ceilDiv(count * bytes, RepeatBytes), speed);
}

LogicalResult IotaOp::verify() {
  return Checker(*this, {Level::UB})
      .type(0, Arithmetic)
      .scalar(getFirst(), 0)
      .finish();
}

void IotaOp::describe(Behavior &b) {
  describeCount(b, getPlaces()[0], getCount(), b.machine.functions);
}

LogicalResult GatherOp::verify() {
  return Checker(*this, {Level::UB, Level::UB, Level::UB})
      .type(0, Words)
      .sameType(1, 2)
      .type(2, "ui32")
      .finish();
}

void GatherOp::describe(Behavior &b) {
  describeCount(b, getPlaces()[0], getCount(), b.machine.crossLanes);
  int64_t bytes = cast<BufferType>(getPlaces()[1].getType()).getBytes();
  b.read(1, max(b.constant(bytes) - b.getStart(1), 1));
  b.read(2, getCount() * sizeof(uint32_t));
}

LogicalResult TransposeOp::verify() {
  return Checker(*this, {Level::UB, Level::UB})
      .type(0, "f16 i16 ui16")
      .sameType()
      .finish();
}

void TransposeOp::describe(Behavior &b) {
  Expr square = b.constant(NPUDescription::FractalBytes);
  b.write(0, square);
  b.read(1, square);
  b.take(floorDiv(square, RepeatBytes), b.machine.lanes);
}

LogicalResult SortOp::verify() {
  return Checker(*this, {Level::UB, Level::UB, Level::UB})
      .type(0, "f32")
      .sameType(1, 2)
      .type(2, "ui32")
      .finish();
}

void SortOp::describe(Behavior &b) {
  Expr pairs = getRepeats() * RepeatBytes;
  b.count("'repeats'", getRepeats(), b.machine.maxRepeats);
  b.write(0, pairs);
  b.read(1, floorDiv(pairs, 2));
  b.read(2, floorDiv(pairs, 2));
  b.take(getRepeats(), b.machine.crossLanes);
}

LogicalResult MergeOp::verify() {
  size_t count = std::clamp<size_t>(getPlaces().size(), 3, 5);
  return Checker(*this, SmallVector<Level>(count, Level::UB))
      .type(0, "f32")
      .sameType()
      .finish();
}

void MergeOp::describe(Behavior &b) {
  auto lists = int64_t(getPlaces().size() - 1);
  Expr list = getLength() * (2 * sizeof(float));
  b.count("'length'", getLength(), b.machine.maxCount);
  b.write(0, list * lists);
  for (int64_t place : llvm::seq_inclusive<int64_t>(1, lists))
    b.read(place, list);
  b.take(ceilDiv(list * lists, RepeatBytes), b.machine.crossLanes);
}

} // namespace tile::npu
