// Buffers, and the ops of a tile on one vector of its lanes.

#include "LaneEmitter.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tile::simd {

Buffer Storage::allocate(Type tile, Order order) {
  Type element = getElementType(tile);
  int64_t bytes = NumberFormat::of(element).getBytes();
  SmallVector<int64_t> lanes = getLanes(tile), strides(lanes.size());

  // Rows start at cache lines, and lie an odd number of them apart, so that a
  // column is spread over all sets of the cache.
  int64_t size = lanes[order.vectorAxis];
  if (size * bytes > LineBytes && countLanes(tile) > size) {
    int64_t lines = llvm::divideCeilSigned(size * bytes, LineBytes);
    size = (lines > 2 ? lines | 1 : lines) * LineBytes / bytes;
  }
  strides[order.vectorAxis] = 1;
  for (int64_t axis : llvm::reverse(order.axes))
    if (axis != order.vectorAxis)
      strides[axis] = std::exchange(size, size * lanes[axis]);

  auto type = ViewType::get(element, builder.expr(size));
  allocated.push_back(AddressOp::create(
      builder, DeclareOp::create(builder, type, Space::Register)));
  return {allocated.back(), strides, std::move(order)};
}

void Storage::eraseUnreadBuffers() {
  for (AddressOp address : allocated)
    if (llvm::all_of(address->getUsers(), llvm::IsaPred<WriteOp>))
      for (Operation *write : llvm::to_vector(address->getUsers()))
        write->erase();
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Values LaneEmitter::loop(Expr from, Expr to, int64_t step, ValueRange inits,
                         Body body) {
  std::optional<int64_t> length = (to - from).asConstant();
  if (length && *length <= 0)
    return inits;
  llvm::SaveAndRestore outerConditions(conditions);
  llvm::SaveAndRestore outerKnown(known);
  if (length && *length <= step)
    return body(from, inits);
  return builder
      .loop({{from, to, builder.expr(step)}, counters.indices}, inits,
            [&](Value counter, ValueRange carried) {
              return body(counters.getVariable(counter), carried);
            })
      .getResults();
}

Expr LaneEmitter::getLanes(Expr start, Expr extent) {
  if (width == 1)
    return start;
  Expr lanes = start + builder.axis(0);
  if (extent.asConstant().value_or(1) % width != 0)
    conditions.push_back(isLess(lanes, extent));
  return lanes;
}

Expr LaneEmitter::name(const Indexing &indexing) {
  return counters.getVariable(builder.index(indexing));
}

Values LaneEmitter::loopOverPart(Expr first, Expr count, ValueRange inits,
                                 Body body) {
  if (!first.is(0)) {
    first = name({{first}, counters.indices});
    count = name({{count}, counters.indices});
  }
  return loop(builder.expr(0), count, width, inits,
              [&](Expr start, ValueRange carried) {
                Expr lanes = first + getLanes(start, count);
                if (first.is(0) && width > 1)
                  alignedLanes = lanes;
                return body(lanes, carried);
              });
}

Values LaneEmitter::loopOverVectors(Expr extent, const Rows &rows,
                                    ValueRange inits, Body body) {
  if (!rows)
    return loopOverPart(builder.expr(0), extent, inits, body);
  auto import = [&](Expr expr) {
    return name(translate(storage.placement.getFacts().toIndexing(expr), {}));
  };
  Expr start = import(rows.start), length = import(rows.length);
  return loop(floorDiv(start, length), ceilDiv(start + extent, length), 1,
              inits, [&](Expr which, ValueRange outer) {
                Expr left = which * length - start, skipped = max(left, 0);
                return loopOverPart(
                    skipped, min(left + length, extent) - skipped, outer,
                    [&](Expr lanes, ValueRange carried) {
                      llvm::SaveAndRestore inside(row, {rows, which, lanes});
                      return body(lanes, carried);
                    });
              });
}

Value LaneEmitter::getExisting() {
  return conditions.empty() ? Value()
                            : builder.test({conditions, counters.indices},
                                           getVectorType(builder.getI1Type()));
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

static bool hasLanes(ArrayRef<Expr> exprs) {
  return llvm::any_of(exprs,
                      [](Expr expr) { return expr.contains(ExprKind::Axis); });
}

static Expr getOffset(const Buffer &buffer, ArrayRef<Expr> at) {
  Expr offset = constantLike(at.front(), 0);
  for (auto [stride, index] : llvm::zip(buffer.strides, at))
    offset = offset + index * stride;
  return offset;
}

Indexing LaneEmitter::translate(const Indexing &old, const Position &at) {
  Indexing indexing{old.exprs, counters.indices};
  SmallVector<Expr> values = llvm::map_to_vector(old.indices, [&](Value index) {
    return indexing.getVariable(get(index, at));
  });
  Expr rowSymbol = Rows::getSymbol(builder.getContext());
  for (Expr &expr : indexing.exprs)
    expr = expr.substitute([&](Expr atom) {
      return atom.is(ExprKind::Axis)       ? at[atom.getValue()]
             : atom.is(ExprKind::Variable) ? values[atom.getValue()]
             : atom == rowSymbol           ? row.number
                                           : Expr();
    });
  return indexing;
}

Indexing LaneEmitter::getIndexing(IndexedOpInterface op, const Position &at) {
  const Expr *lanes = llvm::find(at, row.lanes);
  if (lanes == at.end())
    return translate(Indexing::of(op), at);
  Facts &facts = storage.placement.getFacts();
  facts.setAxes(getShape(op.getLaneType()));
  SmallVector<Expr> exprs = facts.importExprs(op);
  for (Expr &expr : exprs)
    expr = row.rows.restrict(facts.simplify(expr), lanes - at.begin());
  return translate(facts.toIndexing(exprs), at);
}

Type LaneEmitter::getLaneType(Type element, const Indexing &indexing,
                              ValueRange operands) {
  auto isVector = [](Value value) {
    return value && isa<TileType>(value.getType());
  };
  return hasLanes(indexing.exprs) || llvm::any_of(indexing.indices, isVector) ||
                 llvm::any_of(operands, isVector)
             ? getVectorType(element)
             : element;
}

/// These go first: the others were simplified for real lanes alone. A number
/// stands for the first lane, which exists if any does.
Indexing LaneEmitter::addConditions(Indexing access, Type lanes) {
  SmallVector<Expr> needed = llvm::filter_to_vector(conditions, [&](Expr expr) {
    return isa<TileType>(lanes) || !hasLanes(expr);
  });
  access.exprs.insert(access.exprs.begin() + 1, needed.begin(), needed.end());
  return access;
}

Value LaneEmitter::read(Value pointer, const Indexing &access, Value mask,
                        Value other) {
  Type lanes =
      getLaneType(getElementType(pointer.getType()), access, {mask, other});
  return builder.read(lanes, pointer, addConditions(access, lanes), mask,
                      other);
}

void LaneEmitter::write(Value value, Value pointer, const Indexing &access,
                        Value mask, const Position &at) {
  Type lanes = getLaneType(getElementType(pointer.getType()), {at, {}});
  builder.write(builder.splat(value, lanes), pointer,
                addConditions(access, lanes), mask);
}

Value LaneEmitter::read(const Buffer &buffer, const Position &at) {
  return read(buffer.pointer, {{getOffset(buffer, at)}, counters.indices}, {},
              {});
}

void LaneEmitter::write(Value value, const Buffer &buffer, const Position &at) {
  write(builder.cast(value, getElementType(buffer.pointer.getType())),
        buffer.pointer, {{getOffset(buffer, at)}, counters.indices}, {}, at);
}

Value LaneEmitter::gather(GatherOp op, const Position &at) {
  if (Value swapped = swapLanes(op, at))
    return swapped;
  TileType input = op.getInput().getType();
  Indexing access = getIndexing(op, at);
  GatherOp::requireInside(access.exprs, input.getShape());
  Buffer buffer = storage.buffers.at(op.getInput());
  Expr offset = getOffset(buffer, access.exprs);
  access.exprs.erase(access.exprs.begin(),
                     access.exprs.begin() + input.getRank());
  access.exprs.insert(access.exprs.begin(), offset);
  return read(buffer.pointer, access, {}, get(op.getOther(), at));
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

Value LaneEmitter::get(Value value, const Position &at) {
  if (!value || !isa<TileType>(value.getType()))
    return value ? storage.scalars.lookupOrDefault(value) : value;
  if (Value lanes = known.lookup({value, toArrayAttr(value.getContext(), at)}))
    return lanes;
  auto found = storage.buffers.find(value);
  if (found == storage.buffers.end())
    return compute(value.getDefiningOp(), at);
  return known[{value, toArrayAttr(value.getContext(), at)}] =
             read(found->second, at);
}

void LaneEmitter::define(Value tile, const Position &at, Value lanes) {
  known[{tile, toArrayAttr(tile.getContext(), at)}] = lanes;
}

/// Any op whose lanes each do the same.
Value LaneEmitter::copy(Operation *op, const Position &at) {
  Values operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return get(operand, at); });
  auto atomic = dyn_cast<AtomicOp>(op);
  Indexing access = atomic ? getIndexing(atomic, at) : Indexing();
  Operation *made = builder.clone(*op);
  made->setOperands(operands);
  if (atomic)
    access.applyTo(cast<AtomicOp>(made));
  if (auto check = dyn_cast<AssertOp>(made)) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(made);
    builder.restrict(check, getExisting());
  }
  if (!made->getNumResults())
    return {};
  Value result = made->getResult(0);
  result.setType(getLaneType(getElementType(result.getType()), {}, operands));
  return result;
}

Value LaneEmitter::compute(Operation *op, const Position &at) {
  Location outer = builder.getLoc();
  builder.setLoc(op->getLoc());
  auto getLike = [&](const Indexing &indexing) {
    return getLaneType(builder.getIndexType(), indexing);
  };
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](ConstantOp constant) {
            return builder.constant(getElementType(constant.getType()),
                                    constant.getValue());
          })
          .Case([&](IndexOp index) {
            Indexing indexing = getIndexing(index, at);
            return builder.index(indexing, getLike(indexing));
          })
          .Case([&](TestOp test) {
            Indexing indexing = getIndexing(test, at);
            return builder.test(indexing, getLike(indexing));
          })
          .Case([&](BroadcastOp broadcast) {
            return get(broadcast.getInput(),
                       llvm::map_to_vector(
                           broadcast.getResultAxes(), [&](int64_t axis) {
                             return axis < 0 ? builder.expr(0) : at[axis];
                           }));
          })
          .Case([&](ExtractOp extract) {
            return get(extract.getInput(),
                       toExprs(op->getContext(), extract.getPosition()));
          })
          .Case([&](GatherOp from) { return gather(from, at); })
          .Case([&](ReadOp from) {
            prefetch(from, at);
            Indexing access = getIndexing(from, at);
            Value mask = get(from.getMask(), at);
            return read(get(from.getPointer(), at), access, mask,
                        get(from.getOther(), at));
          })
          .Case([&](WriteOp to) {
            Value value = get(to.getValue(), at);
            Indexing access = getIndexing(to, at);
            write(value, get(to.getPointer(), at), access,
                  get(to.getMask(), at), at);
            return Value();
          })
          .Default([&](Operation *) { return copy(op, at); });
  builder.setLoc(outer);
  if (result)
    define(op->getResult(0), at, result);
  return result;
}

} // namespace tile::simd
