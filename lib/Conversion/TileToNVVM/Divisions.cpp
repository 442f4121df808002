// ptxas expands each div.rn into a range check, a branch and a call, which take
// most of its time on a kernel like softmax. A run of them needs only one
// check.
//
// With y the correctly rounded 1 / b, and q = a * y, the quotient a / b is
// correctly rounded by fma(fma(-b, q, a), y, q) as long as nothing underflows
// or overflows. A run that fails that check goes through a short loop in f64.
// It is all one statement of assembly, as LLVM would fill the branches with
// copies.

#include "Divisions.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile {

using Run = SmallVector<LLVM::FDivOp>;

/// A shorter run does not repay the check and the reciprocal.
constexpr size_t ShortestRun = 8;
/// The loop takes time with the square of its length.
constexpr size_t LongestRun = 48;

/// Leaves the reciprocal of the divisor {0} in wy. The approximation is good to
/// 20 bits, and one step of third order gives all 53; but that step makes NaN
/// of the right answers for 0 and infinity.
constexpr const char *Reciprocal = R"(
  .reg .b32 t, u, v, y, least, most;
  .reg .f64 wa, wb, wq, wr, wy;
  .reg .pred p;
  cvt.f64.f32 wb, {0};
  rcp.approx.ftz.f64 wq, wb;
  neg.f64 wb, wb;
  fma.rn.f64 wr, wb, wq, 1.0;
  fma.rn.f64 wr, wr, wr, wr;
  fma.rn.f64 wy, wr, wq, wq;
  setp.nan.f64 p, wy, wy;
  selp.f64 wy, wq, wy, p;
  mov.b32 least, -1;
  mov.b32 most, 0;)";

/// A rotation orders floats by magnitude, and the decrement takes +0 out of the
/// way. -0 counts as tiny, as the fast path would lose its sign.
constexpr const char *Measure = R"(
  shf.l.wrap.b32 t, {0}, {0}, 1;
  max.u32 most, most, t;
  add.s32 t, t, -1;
  min.u32 least, least, t;)";

/// The divisor and the quotients must lie from 2^-124 to 2^124. The dividends
/// must be under 2^126, and over 2^-100 for their residuals to be exact.
constexpr const char *Check = R"(
  abs.f32 u, {0};
  setp.ge.f32 p, u, 0f01800000;
  setp.le.and.f32 p, u, 0f7D800000, p;
  mul.rn.f32 t, u, 0f01800000;
  max.f32 t, t, 0f0D800000;
  shl.b32 t, t, 1;
  setp.ge.and.u32 p, least, t, p;
  mul.rn.f32 t, u, 0f7D800000;
  min.f32 t, t, 0f7E800000;
  shl.b32 t, t, 1;
  setp.le.and.u32 p, most, t, p;
  @!p bra Slow;
  cvt.rn.f32.f64 y, wy;
  xor.b32 v, {0}, 0x80000000;)";

constexpr const char *Fast = R"(
  mul.rn.f32 t, {1}, y;
  fma.rn.f32 u, v, t, {1};
  fma.rn.f32 {0}, u, y, t;)";

/// Divides {0} into t. The correction makes exact a quotient that ties between
/// two subnormals, and is left out for zeros, infinities and NaN.
constexpr const char *Wide = R"(
  cvt.f64.f32 wa, {0};
  mul.rn.f64 wq, wa, wy;
  fma.rn.f64 wr, wb, wq, wa;
  setp.ne.f64 p, wr, 0.0;
  @p fma.rn.f64 wq, wr, wy, wq;
  cvt.rn.f32.f64 t, wq;)";

/// The operands are `count` quotients, as many dividends, and the divisor.
static std::string writeAssembly(size_t count) {
  auto quotient = [](size_t lane) { return "$" + std::to_string(lane); };
  auto dividend = [&](size_t lane) { return quotient(count + lane); };
  std::string text, divisor = dividend(count);
  llvm::raw_string_ostream os(text);
  auto move = [&](StringRef to, StringRef from) {
    os << "\n  mov.b32 " << to << ", " << from << ';';
  };

  os << '{' << llvm::formatv(Reciprocal, divisor);
  for (size_t lane : llvm::seq(count))
    os << llvm::formatv(Measure, dividend(lane));
  os << llvm::formatv(Check, divisor);
  for (size_t lane : llvm::seq(count))
    os << llvm::formatv(Fast, quotient(lane), dividend(lane));
  os << "\n  bra Done;\nSlow:";

  // Each turn divides the first number, and moves it to the end.
  for (size_t lane : llvm::seq(count))
    move(quotient(lane), dividend(lane));
  move("u", std::to_string(count));
  os << "\nTurn:\n  .pragma \"nounroll\";" << llvm::formatv(Wide, quotient(0));
  for (size_t lane : llvm::seq(count))
    move(quotient(lane), lane + 1 < count ? quotient(lane + 1) : "t");
  os << "\n  add.s32 u, u, -1;\n  setp.ne.s32 p, u, 0;\n  @p bra "
        "Turn;\nDone:\n}";
  return text;
}

/// Nothing between the divisions of `run` uses any of them.
static void rewrite(ArrayRef<LLVM::FDivOp> run) {
  LLVM::FDivOp last = run.back();
  ImplicitLocOpBuilder b(last.getLoc(), last);
  SmallVector<Value> operands =
      llvm::map_to_vector(run, [](LLVM::FDivOp op) { return op.getLhs(); });
  operands.push_back(last.getRhs());
  SmallVector<StringRef> constraints(run.size(), "=&f");
  constraints.append(operands.size(), "f");
  auto assembly = LLVM::InlineAsmOp::create(
      b,
      LLVM::LLVMStructType::getLiteral(
          b.getContext(), SmallVector<Type>(run.size(), b.getF32Type())),
      operands, writeAssembly(run.size()), llvm::join(constraints, ","),
      /*has_side_effects=*/false, /*is_align_stack=*/false,
      LLVM::TailCallKind::None,
      /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr);
  for (auto [lane, op] : llvm::enumerate(run))
    op->replaceAllUsesWith(LLVM::ExtractValueOp::create(
        b, assembly.getRes(), ArrayRef(int64_t(lane))));
  for (LLVM::FDivOp op : run)
    op.erase();
}

void shareReciprocals(LLVM::LLVMFuncOp function) {
  // The lanes of one tile's division are adjacent, and do not use each other.
  SmallVector<Run> runs;
  llvm::MapVector<Value, Run> byDivisor;
  DenseSet<Value> quotients;
  auto flush = [&] {
    for (auto &[divisor, all] : byDivisor.takeVector())
      for (ArrayRef rest(all); rest.size() >= ShortestRun;) {
        size_t count = rest.size() / llvm::divideCeil(rest.size(), LongestRun);
        runs.emplace_back(rest.take_front(count));
        rest = rest.drop_front(count);
      }
    quotients.clear();
  };
  function.walk([&](Operation *op) {
    auto division = dyn_cast<LLVM::FDivOp>(op);
    if (!quotients.empty() &&
        (!division || quotients.contains(division.getLhs()) ||
         quotients.contains(division.getRhs())))
      flush();
    if (division && division.getType().isF32()) {
      byDivisor[division.getRhs()].push_back(division);
      quotients.insert(division);
    }
  });
  llvm::for_each(runs, rewrite);
}

} // namespace tile
