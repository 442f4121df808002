// The call of Ascend C that each op of `tile_npu` stands for.

#include "Kernel.h"

#include "tile/Dialect/TileNPU/IR/Behavior.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile::ascendc {

using namespace npu;

constexpr int64_t BlockBytes = NPUDescription::BlockBytes;

static std::string capitalize(StringRef word) {
  return word.take_front().upper() + word.drop_front().str();
}

namespace {
/// Writes one instruction.
class CallWriter {
public:
  CallWriter(KernelWriter &writer, Instruction op)
      : writer(writer), lines(writer.lines), op(op),
        type(getStoredType(getNumberType(op.getPlaces()[0]))),
        bytes(getNumberBytes(op.getPlaces()[0])) {}

  /// The reference allows few counts to be 0, so a test guards each that may.
  template <typename Op>
  void run(Op known) {
    SmallVector<Expr> tests;
    for (Expr count : Behavior(op).counts)
      if (!writer.facts.prove(
              writer.facts.import(count, op.getIndices()).front() - 1))
        tests.push_back(count - 1);
    bool opens =
        !tests.empty() || isa<CopyInOp, CopyOutOp, CopyOp, CopyNZOp, ClearOp,
                              npu::LoadOp, MmadOp, FixpipeOp, MergeOp>(op);
    if (opens)
      lines.open(tests.empty()
                     ? ""
                     : "if (" +
                           writer.names.spellConditions(
                               tests, writer.getVariables(indexed())) +
                           ")");
    write(known);
    if (opens)
      lines.close();
  }

private:
  using Strings = SmallVector<std::string>;
  using Field = std::pair<StringRef, std::string>;

  IndexedOpInterface indexed() { return cast<IndexedOpInterface>(*op); }
  std::string spell(Expr expr) { return writer.spell(indexed(), expr); }
  Expr getOffset(unsigned place) {
    return cast<Expr>(op.getExprsAttr()[place]);
  }

  SmallVector<unsigned> getAllPlaces() {
    return llvm::to_vector(llvm::seq<unsigned>(op.getPlaces().size()));
  }

  std::string place(unsigned number) {
    std::string name = writer.of(op.getPlaces()[number]);
    return getOffset(number).is(0)
               ? name
               : name + "[" + spell(getOffset(number)) + "]";
  }

  /// Calls `function` on all places, and then on `rest`.
  void call(const Twine &function, ArrayRef<std::string> rest = {}) {
    Strings all = llvm::map_to_vector(getAllPlaces(),
                                      [&](unsigned one) { return place(one); });
    llvm::append_range(all, rest);
    lines.add("{0}({1});", function.str(), llvm::join(all, ", "));
  }

  /// Declares a structure of parameters, and gives its name.
  std::string declare(const Twine &structure, ArrayRef<Field> fields,
                      StringRef name = "p") {
    lines.add("{0} {1};", structure.str(), name);
    for (const auto &[field, value] : fields)
      lines.add("{0}.{1} = {2};", name, field, value);
    return name.str();
  }

  //===--------------------------------------------------------------------===//
  // Transfers
  //===--------------------------------------------------------------------===//

  /// What lies between rows of `length` bytes, in bytes or in blocks.
  template <typename Op>
  std::string getGap(Op copy, Expr pitch, Expr length, int64_t unit = 1) {
    if (copy.getRows().is(1))
      return "0";
    return spell(floorDiv(pitch * bytes - length, unit));
  }

  void write(npu::GetOp get) {
    Value source = get.getPlaces()[0];
    if (!getBuffer(source) &&
        findWrittenRoots(writer.interface.kernel).contains(getRoot(source)))
      lines.add("flush({0});", place(0));
    writer.define(get, formatv("{0}.GetValue({1})", writer.of(source),
                               spell(getOffset(0))));
  }

  void write(SetOp set) {
    lines.add("{0}.SetValue({1}, {2}({3}));", writer.of(set.getPlaces()[0]),
              spell(getOffset(0)), type, writer.of(set.getValue()));
  }

  void write(CopyInOp copy) {
    Expr length = copy.getLength() * bytes,
         sides = copy.getLeft() + copy.getRight();
    Value pad = sides.is(0) ? Value() : copy.getPad();
    if (TypedAttr known = pad ? getConstant(pad) : TypedAttr();
        bytes == 8 && pad && (!known || toBits(known)))
      writer.refuse(op, "padding of 64-bit numbers but 0");
    std::string rows =
        declare("DataCopyExtParams",
                {{"blockCount", spell(copy.getRows())},
                 {"blockLen", spell(length)},
                 {"srcStride", getGap(copy, copy.getFromPitch(), length)},
                 {"dstStride", getGap(copy, copy.getToPitch(),
                                      length + sides * bytes, BlockBytes)}});
    SmallVector<Field> padding = {{"isPad", sides.is(0) ? "false" : "true"}};
    if (!sides.is(0))
      padding.append(
          {{"leftPadding", spell(copy.getLeft())},
           {"rightPadding", spell(copy.getRight())},
           {"paddingValue", pad ? writer.of(pad) : type.str() + "()"}});
    call("DataCopyPad",
         {rows, declare("DataCopyPadExtParams<" + type + ">", padding, "pad")});
  }

  template <typename Op>
  void store(Op copy, StringRef function, const std::string &parameters) {
    std::optional<Reduction> atomic = copy.getAtomic();
    if (atomic)
      lines.add("SetAtomic{0}<{1}>();",
                atomic == Reduction::Sum ? "Add"
                                         : capitalize(stringifyEnum(*atomic)),
                type.ltrim('u'));
    call(function, parameters);
    if (atomic)
      lines.add("SetAtomicNone();");
  }

  void write(CopyOutOp copy) {
    Expr length = copy.getLength() * bytes;
    store(copy, "DataCopyPad",
          declare("DataCopyExtParams",
                  {{"blockCount", spell(copy.getRows())},
                   {"blockLen", spell(length)},
                   {"srcStride",
                    getGap(copy, copy.getFromPitch(), length, BlockBytes)},
                   {"dstStride", getGap(copy, copy.getToPitch(), length)}}));
  }

  void write(CopyOp copy) {
    Expr length = copy.getLength() * bytes;
    call("DataCopy", declare("DataCopyParams",
                             {{"blockCount", spell(copy.getRows())},
                              {"blockLen", spell(floorDiv(length, BlockBytes))},
                              {"srcStride", getGap(copy, copy.getFromPitch(),
                                                   length, BlockBytes)},
                              {"dstStride", getGap(copy, copy.getToPitch(),
                                                   length, BlockBytes)}}));
  }

  //===--------------------------------------------------------------------===//
  // The cube core
  //===--------------------------------------------------------------------===//

  void write(CopyNZOp copy) {
    call("DataCopy",
         declare("Nd2NzParams", {{"ndNum", "1"},
                                 {"nValue", spell(copy.getRows())},
                                 {"dValue", spell(copy.getLength())},
                                 {"srcDValue", spell(copy.getFromPitch())},
                                 {"dstNzC0Stride", spell(copy.getToRows())},
                                 {"dstNzNStride", "1"}}));
  }

  void write(ClearOp clear) {
    Expr length = clear.getLength() * bytes;
    call("InitConstValue",
         declare(
             "InitConstValueParams<" + type + ">",
             {{"repeatTimes", spell(clear.getRows())},
              {"blockNum", spell(floorDiv(length, BlockBytes))},
              {"dstGap", getGap(clear, clear.getToPitch(), length, BlockBytes)},
              {"initValue", type.str() + "()"}}));
  }

  void write(npu::LoadOp load) {
    bool isPair = load.movesPairs();
    call(isPair ? "LoadDataWithTranspose" : "LoadData",
         declare(
             isPair ? "LoadData2dTransposeParams" : "LoadData2DParams",
             {{"repeatTimes", spell(load.getRepeats())},
              {"srcStride", spell(floorDiv(load.getFromStride(), 1 + isPair))},
              {"dstGap", spell(load.getToStride() - 1)},
              isPair ? Field("dstFracGap", spell(load.getHalfStride() - 1))
                     : Field("ifTranspose",
                             llvm::toStringRef(load.getTransposed()))}));
  }

  void write(MmadOp mmad) {
    call("Mmad",
         declare("MmadParams",
                 {{"m", spell(mmad.getM())},
                  {"n", spell(mmad.getN())},
                  {"k", spell(mmad.getK())},
                  {"cmatrixInitVal", spell(mmad.getAccumulate()) + " == 0"}}));
  }

  void write(FixpipeOp copy) {
    store(copy, "Fixpipe",
          declare("FixpipeParamsV220",
                  {{"nSize", spell(copy.getLength())},
                   {"mSize", spell(copy.getRows())},
                   {"srcStride", spell(copy.getFromRows())},
                   {"dstStride", spell(copy.getToPitch())},
                   {"quantPre", type == "half" ? "QuantMode_t::F322F16"
                                : bytes == 2   ? "QuantMode_t::F322BF16"
                                               : "QuantMode_t::NoQuant"}}));
  }

  //===--------------------------------------------------------------------===//
  // Vectors
  //===--------------------------------------------------------------------===//

  /// Calls with the scalar and the mode, where there are any, and then with the
  /// mask, the repeats and the strides of these places.
  void repeat(const Twine &function, Value scalar, const std::string &mode,
              ArrayRef<unsigned> places, bool isBraced = true) {
    auto repeated = cast<Repeated>(*op);
    Strings rest, strides;
    if (scalar)
      rest.push_back(writer.of(scalar));
    if (!mode.empty())
      rest.push_back(mode);
    for (auto getStride : {getBlockStride, getRepeatStride})
      for (unsigned number : places)
        strides.push_back(std::to_string(getStride(repeated, number)));
    std::string list = llvm::join(strides, ", ");
    rest.append({spell(repeated.getMask()), spell(repeated.getRepeats()),
                 isBraced ? "{" + list + "}" : list});
    call(function, rest);
  }

  void write(UnaryOp unary) {
    repeat(capitalize(stringifyEnum(unary.getKind())), {}, "", {0, 1});
  }

  void write(BinaryOp binary) {
    BinaryKind kind = binary.getKind();
    repeat(kind == BinaryKind::Shl   ? "ShiftLeft"
           : kind == BinaryKind::Shr ? "ShiftRight"
           : kind == BinaryKind::Fma ? "MulAddDst"
                                     : capitalize(stringifyEnum(kind)) +
                                           (binary.getScalar() ? "s" : ""),
           binary.getScalar(), "", getAllPlaces());
  }

  void write(DuplicateOp duplicate) {
    repeat("Duplicate", duplicate.getScalar(), "", {0}, /*isBraced=*/false);
  }

  void write(CompareOp compare) {
    repeat(
        compare.getScalar() ? "CompareScalar" : "Compare", compare.getScalar(),
        "CMPMODE::" + stringifyEnum(compare.getKind()).upper(), getAllPlaces());
  }

  void write(npu::SelectOp select) {
    Value scalar = select.getScalar();
    repeat("Select", scalar,
           scalar ? "SELMODE::VSEL_TENSOR_SCALAR_MODE"
                  : "SELMODE::VSEL_TENSOR_TENSOR_MODE",
           {0, 2, scalar ? 2U : 3U});
  }

  void write(npu::CastOp cast) {
    repeat("Cast", {},
           "RoundMode::CAST_" + stringifyEnum(cast.getKind()).upper(), {0, 1});
  }

  void write(npu::ReduceOp reduce) {
    Strings rest = {spell(reduce.getMask()), spell(reduce.getRepeats()),
                    std::to_string(getRepeatStride(reduce, 0)),
                    std::to_string(getBlockStride(reduce, 1)),
                    std::to_string(getRepeatStride(reduce, 1))};
    if (reduce.getKind() != Reduction::Sum)
      rest.push_back("ReduceOrder::ORDER_ONLY_VALUE");
    call("WholeReduce" + capitalize(stringifyEnum(reduce.getKind())), rest);
  }

  void write(npu::BroadcastOp broadcast) {
    call("Brcb", {spell(broadcast.getRepeats()), "{1, 8}"});
  }

  void write(IotaOp iota) {
    call("CreateVecIndex",
         {writer.of(iota.getFirst()), spell(iota.getCount())});
  }

  void write(npu::GatherOp gather) {
    call("Gather", {"0", spell(gather.getCount())});
  }

  void write(npu::TransposeOp) { call("Transpose"); }

  void write(npu::SortOp sort) { call("Sort32", spell(sort.getRepeats())); }

  void write(MergeOp merge) {
    unsigned count = merge.getPlaces().size() - 1;
    declare("MrgSortSrcList<float>", {}, "lists");
    declare("MrgSort4Info", {{"validBit", std::to_string((1 << count) - 1)},
                             {"repeatTimes", "1"}});
    for (unsigned list : llvm::seq(count)) {
      lines.add("lists.src{0} = {1};", list + 1, place(list + 1));
      lines.add("p.elementLengths[{0}] = {1};", list, spell(merge.getLength()));
    }
    lines.add("MrgSort({0}, lists, p);", place(0));
  }

  KernelWriter &writer;
  Lines &lines;
  Instruction op;
  /// Of the first place.
  StringRef type;
  int64_t bytes;
};
} // namespace

/// Each core has its own pipes, so their names need not tell the core.
static std::string getName(Pipe pipe) {
  StringRef name = stringifyPipe(pipe);
  name.consume_front("cube_");
  return name.upper();
}

template <typename Op>
static void writeFlag(Lines &lines, Op flag) {
  constexpr bool IsSet = std::is_same_v<Op, SetFlagOp>;
  Pipe source = flag.getSource(), target = flag.getTarget();
  if (isOnCube(source) == isOnCube(target))
    return lines.add("{0}Flag<HardEvent::{1}_{2}>(EVENT_ID{3});",
                     IsSet ? "Set" : "Wait", getName(source), getName(target),
                     flag.getId());
  // Two pipes may set in either order, so they must not share a counter.
  int64_t id = (llvm::find(GlobalPipes, source) - GlobalPipes) *
                   NPUDescription::of(flag).crossFlagIds +
               flag.getId();
  if (IsSet)
    lines.add("CrossCoreSetFlag<2, PIPE_{0}>({1});", getName(source), id);
  else
    lines.add("CrossCoreWaitFlag({0});", id);
}

static void writeBuffer(KernelWriter &writer, BufferOp buffer) {
  static constexpr StringLiteral Positions[] = {"VECCALC", "A1", "A2", "B2",
                                                "CO1"};
  BufferType type = buffer.getType();
  if (!buffer.getAt())
    return writer.refuse(buffer, "buffer without an address");
  // L1 has two names, of which each leads to one of the cube's operands.
  bool isB1 = type.getLevel() == Level::L1 &&
              llvm::any_of(buffer->getUsers(), [](Operation *user) {
                return isa<npu::LoadOp>(user) &&
                       getLevel(user->getOperand(0)) == Level::L0B;
              });
  writer.values[buffer] =
      writer.names.fresh(stringifyLevel(type.getLevel()).str() + "_");
  writer.lines.add("LocalTensor<{0}> {1}(TPosition::{2}, {3}, {4});",
                   getStoredType(type.getElementType()), writer.of(buffer),
                   isB1 ? "B1" : Positions[unsigned(type.getLevel())],
                   *buffer.getAt(), type.getSize());
}

bool writeInstruction(KernelWriter &writer, Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](BufferOp buffer) { return writeBuffer(writer, buffer), true; })
      .Case([&](npu::ReinterpretOp cast) {
        std::string name = writer.values[cast] = writer.names.fresh("as_");
        writer.lines.add("auto {0} = {1}.ReinterpretCast<{2}>();", name,
                         writer.of(cast.getSource()),
                         getStoredType(cast.getType().getElementType()));
        return true;
      })
      .Case<SetFlagOp, WaitFlagOp>(
          [&](auto flag) { return writeFlag(writer.lines, flag), true; })
      .Case([&](BarrierOp barrier) {
        writer.lines.add("PipeBarrier<PIPE_{0}>();",
                         getName(barrier.getPipe()));
        return true;
      })
      .Case<npu::GetOp, SetOp, CopyInOp, CopyOutOp, CopyOp, CopyNZOp, ClearOp,
            npu::LoadOp, MmadOp, FixpipeOp, UnaryOp, BinaryOp, DuplicateOp,
            CompareOp, npu::SelectOp, npu::CastOp, npu::ReduceOp,
            npu::BroadcastOp, IotaOp, npu::GatherOp, npu::TransposeOp,
            npu::SortOp, MergeOp>([&](auto known) {
        return CallWriter(writer, known).run(known), true;
      })
      .Default(false);
}

} // namespace tile::ascendc
