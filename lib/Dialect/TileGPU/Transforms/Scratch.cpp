// Tiles that pass through shared memory, from some threads to others.

#include "Distributor.h"

namespace tile::gpu {

Distributor::Buffer Distributor::declare(Type element,
                                         ArrayRef<int64_t> shape) {
  Value view = DeclareOp::create(
      builder, ViewType::get(element, toExprs(builder.getContext(), shape)),
      Space::Shared);
  return {view, AddressOp::create(builder, view)};
}

WriteOp Distributor::write(Value value, Value pointer, Indexing at) {
  WriteOp op = builder.write(value, pointer, std::move(at));
  op.setNarrow(true);
  return op;
}

ReadOp Distributor::read(ArrayRef<int64_t> shape, Value pointer, Indexing at,
                         Value other) {
  ReadOp op =
      builder.read(getDataType(getElementType(pointer.getType()), shape),
                   pointer, std::move(at), /*mask=*/{}, other);
  op.setNarrow(true);
  notes.sharedReads.insert(op);
  return op;
}

Distributor::Buffer Distributor::gatherBlocks(Buffer part, int64_t size) {
  Buffer all =
      declare(getElementType(part.view.getType()), {owners.blocks, size});
  AllGatherOp::create(builder, part.view, all.view);
  return all;
}

Distributor::Scratch Distributor::sharePart(Value local, const Layout &layout,
                                            const Arrangement &arrangement,
                                            std::optional<Band> band) {
  Layout part = getBlockPart(layout);
  SmallVector<Expr> coordinates = owners.getCoordinates(part), conditions;
  if (band && band->size < part.getShape()[band->axis]) {
    Expr at = coordinates[band->axis] = coordinates[band->axis] - band->start;
    conditions = {at, isLess(at, builder.expr(band->size))};
  }
  Buffer buffer =
      declare(getElementType(local.getType()), arrangement.getSize());
  Indexing at{{arrangement.getOffset(builder.getContext(), coordinates)}, {}};
  at.exprs.append(conditions);
  owners.requireFirst(part.getReplicas(), at.exprs);
  write(local, buffer.pointer, at);
  return {buffer, arrangement};
}

Distributor::Scratch Distributor::shareWhole(Value local, const Layout &layout,
                                             bool fromFirst) {
  SmallVector<int64_t> shape = getBlockPart(layout).getShape();
  Scratch own = sharePart(local, layout, Arrangement(shape));
  if (owners.blocks == 1 || (shape == layout.getShape() && !fromFirst))
    return own;
  return {gatherBlocks(own.buffer, own.part.getSize()), own.part,
          getBlocks(layout)};
}

Value Distributor::fetch(const Scratch &scratch, ArrayRef<int64_t> shape,
                         Indexing at, Value other) {
  ArrayRef<int64_t> part = scratch.part.getShape();
  auto coordinates = MutableArrayRef(at.exprs).take_front(part.size());
  Expr block = builder.expr(0);
  if (scratch.blocks)
    for (auto [coordinate, size, factors] :
         llvm::zip_equal(coordinates, part, scratch.blocks->getAxes()))
      if (!factors.empty()) {
        block = block + floorDiv(coordinate, size) * factors.front().stride;
        coordinate = mod(coordinate, size);
      }
  Expr offset = block * scratch.part.getSize() +
                scratch.part.getOffset(builder.getContext(), coordinates);
  at.exprs.erase(at.exprs.begin(), at.exprs.begin() + part.size());
  at.exprs.insert(at.exprs.begin(), offset);
  return read(shape, scratch.buffer.pointer, at, other);
}

Value Distributor::pick(Value local, ArrayRef<Expr> at, ArrayRef<int64_t> shape,
                        Value other) {
  return builder.gather(local, {SmallVector<Expr>(at), {}},
                        getDataType(getElementType(local.getType()), shape),
                        other);
}

} // namespace tile::gpu
