// Decides whether arguments share memory in a way that could change a result.

#pragma once

#include "tile/Runtime/Argument.h"
#include "tile/Runtime/Signature.h"
#include "tile/Runtime/Status.h"

#include <span>

namespace tile::runtime {

// The exact questions are NP-complete, so the tests below search for a bounded
// number of steps. "No" is a proof; "yes" can mean that they gave up.

/// Whether some byte may belong to an element of both views.
bool mayOverlap(const View &lhs, const View &rhs);

/// Whether two different indices of `view` may name the same element.
bool mayOverlapItself(const View &view);

/// A written view must not overlap itself, and every other view that is read
/// or written must be either disjoint from it or the same view. Views that
/// only atomics touch may overlap themselves and each other.
Status checkOverlap(std::span<const Parameter> parameters, Arguments arguments);

} // namespace tile::runtime
