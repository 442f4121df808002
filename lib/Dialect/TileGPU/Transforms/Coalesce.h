// The last step of --tile-assign-layouts, for single accesses.

#pragma once

#include "ChooseLayout.h"

namespace tile::gpu {

/// The tile in another layout, with a remark.
Value convertLayout(TileBuilder &builder, Value tile, const Layout &layout);

/// Finds a better way for each access that the layout of its group serves
/// badly. A layout that is `stated` stays that of its accesses.
LogicalResult coalesce(Facts &facts, ArrayRef<LaneGroup> groups,
                       ArrayRef<Wishes> wishes, ArrayRef<bool> stated);

} // namespace tile::gpu
