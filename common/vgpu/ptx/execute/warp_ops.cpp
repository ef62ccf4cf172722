#include <algorithm>

#include "vgpu/ptx/execute/shuffle.hpp"
#include "vgpu/ptx/execute/state.hpp"

namespace overlap::ptx {

Route plan_shuffle(WarpOp op, const std::uint32_t* distances, const std::uint32_t* controls) {
  Route route;
  WarpWords valid;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const auto distance = static_cast<int>(distances[lane] & 31);
    const auto segment = static_cast<int>(controls[lane] >> 8 & 31);
    const int bound = (lane & segment) | (static_cast<int>(controls[lane] & 31) & ~segment);
    const int source = op == WarpOp::shuffle_up          ? lane - distance
                       : op == WarpOp::shuffle_down      ? lane + distance
                       : op == WarpOp::shuffle_butterfly ? lane ^ distance
                                                         : (lane & segment) | (distance & ~segment);
    valid[lane] = op == WarpOp::shuffle_up ? source >= bound : source <= bound;
    route.sources[lane] = valid[lane] != 0 ? source : lane;
  }
  route.in_range = lanes_where<std::uint32_t>([&](int lane) { return valid[lane] != 0; });
  return route;
}

namespace {

/// One warp's part in a warp operation.
class WarpCall {
 public:
  WarpCall(BlockState& state, const Instruction& instruction, int warp)
      : state_(state),
        instruction_(instruction),
        op_(static_cast<WarpOp>(instruction.variant)),
        warp_(warp),
        lanes_(state.path.threads.lanes[warp]),
        present_(state.path.exchanged ? state.exchanging.lanes[warp] : lanes_),
        values_(state.path.exchanged
                    ? reinterpret_cast<const std::byte*>(&state.exchange[warp * kWarpSize])
                    : state.row(instruction.in[1], warp)) {}

  void shuffle(const Route& route) {
    const std::uint32_t unserved = lanes_with_absent_source(route);
    WarpWords values;  // A copy, as the results may replace them.
    std::copy_n(lanes_of<std::uint32_t>(values_), kWarpSize, values.begin());
    auto* target = lanes_of<std::uint32_t>(state_.row_to_change(instruction_.out[0], warp_));
    if (lanes_ == kWholeWarp) {
#pragma GCC unroll 32
      for (int lane = 0; lane < kWarpSize; ++lane) target[lane] = values[route.sources[lane]];
    } else {
      for (const int lane : SetBits{lanes_}) target[lane] = values[route.sources[lane]];
    }
    set_flags(route.in_range);
    for (const int lane : SetBits{unserved}) {
      const auto source = static_cast<int>(route.sources[lane]);
      for (Watcher* watcher : state_.grid.watchers.of(Watcher::Topic::instructions))
        watcher->on_shuffle_from_absent_lane(state_, instruction_, warp_ * kWarpSize + lane,
                                             source);
    }
  }

  /// Results are stored last, as the register may be the one that holds the values.
  void combine() {
    WarpWords results;
    std::uint32_t flags = 0;
    std::uint32_t members = 0;
    std::uint32_t result = 0;
    for (const int lane : SetBits{lanes_}) {
      const std::uint32_t wanted =
          (state_.value(instruction_.in[0], warp_, lane) & present_) | 1U << lane;
      if (wanted != members || op_ == WarpOp::match_any) result = result_among(wanted, lane);
      members = wanted;
      results[lane] = result;
      flags |= std::uint32_t{op_ == WarpOp::elect ? result == static_cast<std::uint32_t>(lane)
                                                  : result != 0}
               << lane;
    }
    const Operand& target = instruction_.out[0];
    std::byte* row = state_.row_to_change(target, warp_);
    for (const int lane : SetBits{lanes_}) set_lane(row, target.width, lane, results[lane]);
    set_flags(flags);
  }

 private:
  /// A lane outside the mask is as absent as one that skips the shuffle, even if it is there.
  std::uint32_t lanes_with_absent_source(const Route& route) const {
    const Register& masks = state_.reg(instruction_.in[0]);
    if (present_ == kWholeWarp && masks.variation == kUniform && masks.affine.base == kWholeWarp)
      return 0;
    const auto* mask_of = lanes_of<std::uint32_t>(state_.row(instruction_.in[0], warp_));
    return lanes_ & lanes_where<std::uint32_t>([&](int lane) {
             return ((mask_of[lane] & present_) >> route.sources[lane] & 1) == 0;
           });
  }

  void set_flags(std::uint32_t flags) {
    std::uint32_t& bits =
        *lanes_of<std::uint32_t>(state_.row_to_change(instruction_.out[1], warp_));
    bits ^= (bits ^ flags) & lanes_;
  }

  template <class T>
  std::uint32_t lanes_equal_to(int lane) const {
    const T* values = lanes_of<T>(values_);
    return lanes_where<T>([=](int other) { return values[other] == values[lane]; });
  }

  std::uint32_t reduce(std::uint32_t members) const {
    const auto* values = lanes_of<std::uint32_t>(values_);
    const std::uint32_t flip = instruction_.type.is_signed() ? 1U << 31 : 0;
    std::uint32_t total = values[std::countr_zero(members)];
    for (const int lane : SetBits{members & (members - 1)}) {
      const std::uint32_t value = values[lane];
      switch (op_) {
        case WarpOp::add: total += value; break;
        case WarpOp::min: total = std::min(total ^ flip, value ^ flip) ^ flip; break;
        case WarpOp::max: total = std::max(total ^ flip, value ^ flip) ^ flip; break;
        case WarpOp::bit_and: total &= value; break;
        case WarpOp::bit_or: total |= value; break;
        default: total ^= value;
      }
    }
    return total;
  }

  std::uint32_t result_among(std::uint32_t members, int lane) const {
    if (op_ >= WarpOp::add) return reduce(members);
    if (op_ == WarpOp::elect) return std::countr_zero(members);
    if (op_ >= WarpOp::match_any) {
      const std::uint32_t alike =
          members & (instruction_.in[1].width == Width::wide ? lanes_equal_to<std::uint64_t>(lane)
                                                             : lanes_equal_to<std::uint32_t>(lane));
      return op_ == WarpOp::match_any || alike == members ? alike : 0;
    }
    const std::uint32_t true_votes = members & *lanes_of<std::uint32_t>(values_);
    if (op_ == WarpOp::ballot) return true_votes;
    if (op_ == WarpOp::any) return true_votes != 0;
    return true_votes == members || (op_ == WarpOp::uniform && true_votes == 0);
  }

  BlockState& state_;
  const Instruction& instruction_;
  WarpOp op_;
  int warp_;
  std::uint32_t lanes_;
  std::uint32_t present_;
  const std::byte* values_;
};

void run_shuffle(BlockState& state, const Instruction& instruction) {
  const Operand& distance = instruction.in[2];
  const Operand& control = instruction.in[3];
  Route route;
  bool planned = false;
  for (const int warp : SetBits{state.path.threads.warps}) {
    if (!planned) {
      route = plan_shuffle(static_cast<WarpOp>(instruction.variant),
                           lanes_of<std::uint32_t>(state.row(distance, warp)),
                           lanes_of<std::uint32_t>(state.row(control, warp)));
    }
    planned = distance.stride == 0 && control.stride == 0;
    WarpCall(state, instruction, warp).shuffle(route);
  }
}

}  // namespace

void run_warp_op(BlockState& state, const Instruction& instruction) {
  const auto op = static_cast<WarpOp>(instruction.variant);
  const ThreadMask& threads = state.path.threads;
  if (op >= WarpOp::shuffle_up && op <= WarpOp::shuffle_index) {
    run_shuffle(state, instruction);
  } else if (op == WarpOp::active_mask) {
    for (const int warp : SetBits{threads.warps}) {
      auto* target = lanes_of<std::uint32_t>(state.row_to_change(instruction.out[0], warp));
      for (const int lane : SetBits{threads.lanes[warp]}) target[lane] = threads.lanes[warp];
    }
  } else if (op != WarpOp::sync) {
    for (const int warp : SetBits{threads.warps}) WarpCall(state, instruction, warp).combine();
  }
  state.path.exchanged = false;
}

}  // namespace overlap::ptx
