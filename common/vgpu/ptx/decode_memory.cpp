#include "vgpu/ptx/decoder.hpp"

namespace overlap::ptx {
namespace {

bool is_private(Space space) { return window_of(space) != 0 || space == Space::constant; }

/// Memory is sequentially consistent here, so scopes and cache hints change nothing.
void take_hints(Decoder& d) {
  d.take_one_of({"cta", "cluster", "gpu", "sys"});
  d.take_one_of({"ca", "cg", "cs", "lu", "wb", "wt"});
  d.take_all_starting({"L1::", "L2::", "weak", "mmio"});
}

/// A vector's elements, or the one value.
std::span<const Argument> elements_of(const Argument& argument) {
  return argument.form == Argument::Form::group ? argument.items : std::span(&argument, 1);
}

std::span<const Argument> take_elements(Decoder& d, const Argument& argument) {
  if (elements_of(argument).size() != 1U << (d.take_one_of({"v2", "v4"}) + 1)) d.refuse();
  return elements_of(argument);
}

bool load_kernel_parameter(Decoder& d, std::span<const Argument> targets, Type type) {
  const Symbol* named = d.find(d.argument(1).name);
  if (named == nullptr || named->role != Symbol::Role::kernel_parameter) return false;
  std::uint64_t offset = d.argument(1).number.value;
  for (const Argument& target : targets) {
    if (offset > named->declaration->bytes || offset + type.bytes() > named->declaration->bytes) {
      d.reject("a read outside the parameter");
    }
    const Instruction read{.op = Op::parameter, .type = type, .offset = named->number + offset};
    d.write(target, d.produce(read, width_of(type)), type, true);
    offset += type.bytes();
  }
  return true;
}

void decode_load(Decoder& d) {
  const Type type = d.take_type();
  const Space space = d.take_space();
  const bool is_flag = d.take_one_of({"volatile", "relaxed", "acquire", "cv"}) >= 0;
  const bool read_only = d.take("nc");
  const auto targets = take_elements(d, d.argument(0));
  take_hints(d);
  if (type == kPredicate) d.refuse();
  if (load_kernel_parameter(d, targets, type)) return;

  Instruction load =
      memory_access(d, Op::load, d.address(d.argument(1), space), type, targets.size());
  load.read_only = read_only;
  if (is_flag && load.space != Space::local) load.kind = AccessKind::flag_read;
  if (is_flag && !is_private(load.space)) d.open_gate(Gate::poll);
  for (int index = 0; index < load.elements; ++index) load.out[index] = d.temporary(width_of(type));
  d.emit(load);
  for (int index = 0; index < load.elements; ++index)
    d.write(targets[index], load.out[index], type, true);
}

void decode_store(Decoder& d) {
  const Type type = d.take_type();
  const Space space = d.take_space();
  const bool is_flag = d.take_one_of({"volatile", "relaxed", "release"}) >= 0;
  const auto values = take_elements(d, d.argument(1));
  take_hints(d);

  Instruction store =
      memory_access(d, Op::store, d.address(d.argument(0), space), type, values.size());
  for (int index = 0; index < store.elements; ++index)
    store.in[index + 1] = d.read(values[index], type);
  if (is_flag) store.kind = AccessKind::flag_write;
  if (is_flag && !is_private(store.space)) d.open_gate(Gate::signal);
  d.emit(store);
}

void decode_atomic(Decoder& d) {
  constexpr std::string_view kOperations[] = {"cas", "exch", "add", "or",  "and",
                                              "xor", "min",  "max", "inc", "dec"};
  const std::string_view* found = std::begin(kOperations);
  while (found != std::end(kOperations) && !d.take(*found)) ++found;
  if (found == std::end(kOperations)) d.refuse();
  const Type type = d.take_type();
  const Space space = d.take_space();
  enum { kAcquire, kBoth, kRelease };
  const int order = d.take_one_of({"acquire", "acq_rel", "release", "relaxed"});
  d.take("noftz");
  take_hints(d);

  const std::size_t at = d.opcode() == "atom" ? 1 : 0;
  Address address = d.address(d.argument(at), space);
  const auto operands = take_elements(d, d.argument(at + 1));
  const bool only_reads =
      operands[0].form == Argument::Form::number && operands[0].number.value == 0;
  const bool observes =
      *found == "cas" || *found == "exch" || only_reads || order == kAcquire || order == kBoth;
  const bool signals = *found == "exch" || order == kBoth || order == kRelease;
  if (!is_private(address.space)) d.open_gate(signals ? Gate::signal : Gate::atomic);
  // In global memory, atomic adds flush single-precision subnormals.
  const std::string operation =
      std::string(*found) + (type == kF32 && address.space != Space::shared ? ".ftz" : "");
  // Each element of a vector is atomic on its own.
  std::vector<Operand> olds;
  for (const Argument& operand : operands) {
    const Operands values = {d.read(operand, type),
                             *found == "cas" ? d.read(at + 2, type) : Operand{}};
    olds.push_back(emit_atomic(d, operation, address, type, values,
                               observes ? AccessKind::flag_read : AccessKind::atomic));
    address.offset += type.bytes();
  }
  const auto targets = elements_of(d.argument(0));
  if (at == 1 && targets.size() != olds.size()) d.reject("a bad vector");
  for (std::size_t index = 0; at == 1 && index < olds.size(); ++index)
    d.write(targets[index], olds[index], type);
}

void decode_fence(Decoder& d) {
  const bool is_wide = d.take_one_of({"gl", "gpu", "sys"}) >= 0 && !d.take("proxy");
  d.take_all_starting({""});
  if (!is_wide) return;
  d.open_gate(Gate::signal);
  d.emit({.op = Op::fence});
}

void decode_cache_hint(Decoder& d) { d.take_all_starting({""}); }

void decode_create_policy(Decoder& d) {
  decode_cache_hint(d);
  d.write(d.constant(0, Width::wide), kU64);
}

const Mover* mover_for(Decoder& d, std::string_view operation, Type type) {
  const std::string stem = std::string(operation) + '.';
  const Mover* mover = find_mover(stem + name_of(type));
  if (mover == nullptr) mover = find_mover(stem + name_of(type, true));
  if (mover == nullptr) d.refuse();
  return mover;
}

constexpr OpcodeDecoder kMemoryDecoders[] = {
    {"ld", decode_load},
    {"ldu", decode_load},
    {"st", decode_store},
    {"atom", decode_atomic},
    {"red", decode_atomic},
    {"membar", decode_fence},
    {"fence", decode_fence},
    {"prefetch", decode_cache_hint},
    {"prefetchu", decode_cache_hint},
    {"applypriority", decode_cache_hint},
    {"discard", decode_cache_hint},
    {"createpolicy", decode_create_policy},
};

}  // namespace

Instruction memory_access(Decoder& d, Op op, const Address& address, Type type, int elements) {
  if (op != Op::load && (address.space == Space::parameter || address.space == Space::constant)) {
    d.reject("a write to read-only memory");
  }
  Instruction access{.op = op,
                     .elements = static_cast<std::uint8_t>(elements),
                     .access_bytes = static_cast<std::uint8_t>(elements * type.bytes()),
                     .space = address.space,
                     .kind = op == Op::load ? AccessKind::read : AccessKind::write,
                     .type = type,
                     .in = {address.base},
                     .offset = address.offset,
                     .site = d.linker().new_site()};
  const Type moved = type.is_signed() && !type.paired ? type : Type{}.with_bits(type.bits);
  if (op == Op::load || op == Op::store)
    access.mover = mover_for(d, op == Op::load ? "load" : "store", moved);
  return access;
}

Operand emit_load(Decoder& d, const Address& address, Type type, AccessKind kind) {
  Instruction load = memory_access(d, Op::load, address, type);
  load.kind = kind;
  return d.produce(load, width_of(type));
}

void emit_store(Decoder& d, const Address& address, Type type, Operand value) {
  Instruction store = memory_access(d, Op::store, address, type);
  store.in[1] = value;
  d.emit(store);
}

Operand emit_atomic(Decoder& d, std::string_view operation, const Address& address, Type type,
                    const Operands& values, AccessKind kind) {
  Instruction atomic = memory_access(d, Op::atomic, address, type);
  atomic.kind = kind;
  atomic.mover = mover_for(d, operation, type);
  atomic.in[1] = values[0];
  atomic.in[2] = values[1];
  return d.produce(atomic, width_of(type));
}

bool decode_memory(Decoder& decoder) { return dispatch(decoder, kMemoryDecoders); }

}  // namespace overlap::ptx
