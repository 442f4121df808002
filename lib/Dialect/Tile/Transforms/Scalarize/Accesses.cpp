// Reads, writes and atomics, as wide as the facts allow.

#include "Scalarizer.h"

#include "tile/Analysis/Memory.h"
#include "tile/Support/TargetDescription.h"

namespace tile::scalar {

/// Lanes that one aligned access serves: `width` of them, `step` apart.
struct Scalarizer::Run {
  int64_t width = 1, step = 1;

  bool startsAt(int64_t flat) const { return flat / step % width == 0; }
  SmallVector<int64_t> getLanes(int64_t first) const {
    return llvm::map_to_vector(llvm::seq(width),
                               [&](int64_t i) { return first + i * step; });
  }
};

Scalarizer::Run Scalarizer::chooseRun(IndexedOpInterface op, Value mask) {
  int64_t maxBytes = TargetDescription::of(op).vectorBytes;
  Point shape = getLanes(op.getLaneType());
  Run best;
  for (int64_t axis = int64_t(shape.size()) - 1, step = 1; axis >= 0;
       step *= shape[axis--]) {
    Run run{getVectorWidth(facts, op, axis, maxBytes), step};
    auto sharesMask = [&](int64_t flat) {
      return run.startsAt(flat) ||
             getLane(mask, flat) == getLane(mask, flat - step);
    };
    while (mask &&
           !llvm::all_of(llvm::seq(count(op.getLaneType())), sharesMask))
      run.width /= 2;
    if (run.width > best.width)
      best = run;
  }
  return best;
}

/// These lanes of `value` as a short vector, or the one lane as a number.
Value Scalarizer::pack(Value value, ArrayRef<int64_t> lanes, Type type) {
  Values elements = llvm::map_to_vector(
      lanes, [&](int64_t flat) { return getLane(value, flat); });
  return lanes.size() == 1 ? elements.front()
                           : builder.createOrFold<PackOp>(type, elements);
}

/// Whether lane `flat` of an access takes part; null if it always does.
Value Scalarizer::emitMask(IndexedOpInterface op, ArrayRef<Expr> exprs,
                           Value given, int64_t flat) {
  Value mask = emitConditions(exprs.drop_front(), op.getLaneType(), flat);
  if (given)
    mask = scalars.apply(Opcode::And, {mask, getLane(given, flat)});
  TypedAttr known = getConstant(mask);
  return known && toBits(known) ? Value() : mask;
}

/// Serves lanes that are near one another but no run, as those of a stencil
/// or of every second element are, from the vectors that hold them. Reads of
/// one vector are shared. Leaves null where a lane is alone in its vector.
Values Scalarizer::readFromVectors(ReadOp op, ArrayRef<Expr> exprs) {
  Type type = op.getType(), element = getElementType(type);
  Values results(count(type));
  auto [width, vectors] = findSharedVectors(facts, op, [&](int64_t flat) {
    return atLane(exprs.front(), type, flat);
  });
  if (vectors.empty())
    return results;

  Type unit = getDataType(element, {width});
  for (auto &[start, lanes] : vectors) {
    Values masks = llvm::map_to_vector(lanes, [&](auto lane) {
      return emitMask(op, exprs, op.getMask(), lane.first);
    });
    Value any = masks.front();
    for (Value mask : masks)
      if (any && mask != any)
        any = mask ? scalars.apply(Opcode::Or, {any, mask}) : Value();
    Expr constant = builder.expr(start.getConstantTerm());
    Value pointer = scalars.emitAdvance(getLane(op.getPointer(), 0),
                                        start - constant, op.getNarrow());
    // A number for the masked lanes can fill the whole vector.
    Value fill = any && op.getOther() && getConstant(op.getOther())
                     ? getLane(op.getOther(), 0)
                     : Value();
    Value vector = scalars.reuse(
        constant.getAsOpaquePointer(), unit, {pointer, any, fill},
        [&]() -> Value {
          ReadOp read = builder.read(
              unit, pointer, {{builder.axis(0) + constant}, {}}, any, fill);
          read.setAligned(true);
          return read;
        });
    for (auto [lane, mask] : llvm::zip_equal(lanes, masks)) {
      Value &result = results[lane.first] =
          ExtractOp::create(builder, element, vector, lane.second);
      if (mask && (mask != any || (op.getOther() && !fill)))
        result = scalars.apply(Opcode::Select,
                               {mask, result,
                                op.getOther()
                                    ? getLane(op.getOther(), lane.first)
                                    : scalars.constant(toAttr(0, element))});
    }
  }
  return results;
}

template <typename Op>
void Scalarizer::rewriteAccess(Op op) {
  Type type = op.getLaneType();
  Run run = chooseRun(op, op.getMask());
  Type unit = getElementType(type);
  if (run.width > 1)
    unit = getDataType(unit, {run.width});
  SmallVector<Expr> exprs = getExprs(op);
  Values results(count(type));

  if constexpr (std::is_same_v<Op, ReadOp>)
    if (run.width == 1)
      results = readFromVectors(op, exprs);

  for (int64_t first : llvm::seq(count(type))) {
    if (!run.startsAt(first) || results[first])
      continue;
    Value mask = emitMask(op, exprs, op.getMask(), first);
    // The constant part stays in the access, where it costs nothing.
    Expr offset = atLane(exprs.front(), type, first);
    Expr constant = builder.expr(offset.getConstantTerm());
    Value pointer = scalars.emitAdvance(getLane(op.getPointer(), 0),
                                        offset - constant, op.getNarrow());
    Indexing at{{run.width > 1 ? builder.axis(0) + constant : constant}, {}};

    SmallVector<int64_t> lanes = run.getLanes(first);
    if constexpr (std::is_same_v<Op, WriteOp>) {
      builder.write(pack(op.getValue(), lanes, unit), pointer, at, mask)
          .setAligned(run.width > 1);
    } else if constexpr (std::is_same_v<Op, AtomicOp>) {
      results[first] = builder.atomic(
          op, unit, getLane(op.getValue(), first),
          op.getExpected() ? getLane(op.getExpected(), first) : Value(),
          pointer, at, mask);
    } else {
      Value other =
          mask && op.getOther() ? pack(op.getOther(), lanes, unit) : Value();
      ReadOp read = builder.read(unit, pointer, at, mask, other);
      read.setAligned(run.width > 1);
      for (auto [position, flat] : llvm::enumerate(lanes))
        results[flat] = run.width == 1
                            ? read.getResult()
                            : ExtractOp::create(builder, getElementType(type),
                                                read, int64_t(position));
    }
  }
  define(op->getResults(), results);
}

template void Scalarizer::rewriteAccess(ReadOp);
template void Scalarizer::rewriteAccess(WriteOp);
template void Scalarizer::rewriteAccess(AtomicOp);

} // namespace tile::scalar
