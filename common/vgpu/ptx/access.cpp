#include <algorithm>
#include <cstring>

#include "vgpu/ptx/state.hpp"

namespace overlap::ptx {
namespace {

/// How many passes shared memory needs: the most distinct words in any one bank.
std::uint32_t count_passes(const std::uint64_t* pointers, std::uint32_t lanes,
                           std::uint32_t bytes) {
  std::array<std::uint32_t, kWarpSize> in_bank{};
  std::uint32_t passes = 1;
  for (const int lane : SetBits{lanes}) {
    const std::uint64_t word = pointers[lane] / 4;
    const std::uint32_t alike =
        lanes & lanes_where<std::uint64_t>([=](int other) { return pointers[other] / 4 == word; });
    if (std::countr_zero(alike) == lane) passes = std::max(passes, ++in_bank[word % kWarpSize]);
  }
  return std::max(passes, bytes / 16);
}

/// One load, store or atomic operation by a path. Addresses are of 32 or 64 bits.
template <class Address>
class Accessor {
 public:
  Accessor(BlockState& state, const Instruction& instruction)
      : state_(state),
        instruction_(instruction),
        window_(state.grid.global.last_window(instruction)),
        bytes_(instruction.access_bytes()),
        offset_(instruction.offset),
        use_(instruction.op == Op::store            ? Use::write
             : instruction.kind == AccessKind::read ? Use::read
                                                    : Use::read_past_sm),
        copies_rows_(instruction.op != Op::atomic && instruction.elements == 1 && bytes_ >= 4) {}

  void run() {
    const Threads& threads = state_.path.threads;
    for (const int warp : SetBits{threads.warps}) {
      const auto* addresses = lanes_of<Address>(state_.row(instruction_.in[0], warp));
      for (std::uint32_t lanes = threads.lanes[warp]; lanes != 0;) {
        lanes &= ~access_in_one_window(warp, lanes, addresses);
      }
    }
    close_window();
    // The host may be watching for this, and must then know what came before it.
    if (signalled_host_) state_.grid.global.flush();
  }

 private:
  /// Serves the lanes that share the first one's window, and says which they were.
  std::uint32_t access_in_one_window(int warp, std::uint32_t lanes, const Address* addresses) {
    const int first = std::countr_zero(lanes);
    const Address address = addresses[first] + offset_;
    if (!window_.holds(address) || (address & (bytes_ - 1)) != 0) [[unlikely]] {
      close_window();
      window_ = find_window(state_, instruction_, address, warp * kWarpSize + first);
    }
    ++warps_;
    const Address bytes = bytes_;
    // The lanes whose next lane takes the next element. This looks one lane past the row.
    const std::uint32_t followed = lanes & lanes >> 1 & lanes_where<Address>([=](int lane) {
                                     return addresses[lane + 1] - addresses[lane] == bytes;
                                   });
    const std::uint32_t starts = lanes & ~(followed << 1);
    if (starts == 1 && lanes == kWholeWarp && window_.holds(address + 31ULL * bytes)) {
      access_whole_row(warp, address, addresses);
      return lanes;
    }
    lanes &= lanes_in_window(addresses);
    locate(warp, addresses);
    if (window_.marks != nullptr) {
      record_lanes(starts & lanes, lanes & ~followed, lanes, addresses);
    } else if (window_.space == Space::shared) {
      pay_for_conflicts(lanes);
    }
    move_data(state_, instruction_, warp, lanes, pointers_.data());
    return lanes;
  }

  void access_whole_row(int warp, Address address, const Address* addresses) {
    if (window_.marks != nullptr) record_run(address, kWarpSize * bytes_);
    state_.work.memory += (bytes_ - 1) / 4;
    if (!copies_rows_ || window_.thread_stride != 0) {
      locate(warp, addresses);
      return move_data(state_, instruction_, warp, kWholeWarp, pointers_.data());
    }
    auto* memory = reinterpret_cast<std::byte*>(address + window_.to_host);
    const bool loads = instruction_.op == Op::load;
    std::byte* to = loads ? state_.row(instruction_.out[0], warp) : memory;
    const std::byte* from = loads ? memory : state_.row(instruction_.in[1], warp);
    constexpr std::size_t kHalf = row_bytes(Width::word);
    std::memcpy(to, from, kHalf);
    if (bytes_ == 8) std::memcpy(to + kHalf, from + kHalf, kHalf);
  }

  std::uint32_t lanes_in_window(const Address* addresses) const {
    const Address shift = offset_ - window_.begin;
    const Address starts = window_.starts;
    const Address offset = offset_;
    const Address misalignment = bytes_ - 1;
    return lanes_where<Address>([=](int lane) {
      return (addresses[lane] + shift < starts) &
             (((addresses[lane] + offset) & misalignment) == 0);
    });
  }

  void locate(int warp, const Address* __restrict addresses) {
    const std::uint64_t base = window_.host_address(0, warp * kWarpSize);
    const Address offset = offset_;
    for (int lane = 0; lane < kWarpSize; ++lane)
      pointers_[lane] = base + Address(addresses[lane] + offset);
    if (window_.thread_stride == 0) return;
    for (int lane = 0; lane < kWarpSize; ++lane) pointers_[lane] += lane * window_.thread_stride;
  }

  /// `starts` and `ends` mark the runs of consecutive elements.
  void record_lanes(std::uint32_t starts, std::uint32_t ends, std::uint32_t lanes,
                    const Address* addresses) {
    constexpr int kFewRuns = 8;
    if (std::popcount(starts) <= kFewRuns && std::popcount(starts) == std::popcount(ends)) {
      for (const int first : SetBits{starts}) {
        record_run(pointers_[first], (std::countr_zero(ends >> first) + 1) * bytes_);
      }
      if (instruction_.op == Op::atomic && std::has_single_bit(lanes)) ++state_.work.atomics;
      return;
    }
    const std::uint32_t repeated = lanes & lanes_where<Address>([=](int lane) {
                                     return addresses[lane + 1] == addresses[lane];
                                   });
    const std::uint32_t distinct = lanes & ~(repeated << 1);
    if (instruction_.op == Op::atomic && std::has_single_bit(distinct)) {
      // The compiler merges a warp's integer updates of one address.
      state_.work.atomics += instruction_.type.is_float() ? std::popcount(lanes) : 1;
    }
    record_scattered(distinct);
  }

  void record_scattered(std::uint32_t lanes) {
    constexpr std::uint64_t kCacheLineBytes = 128;
    constexpr std::uint32_t kScatteredLines = 8;
    Marks& marks = *window_.marks;
    ReuseTable reuse = state_.grid.global.reuse;  // Copies stay in registers.
    Traffic traffic = traffic_;
    std::uint64_t previous = ~0ULL;
    std::uint32_t lines = 0;
    for (const int lane : SetBits{lanes}) {
      const std::uint64_t address = pointers_[lane];
      marks.mark(address);
      if ((address ^ previous) >= kSectorBytes) {
        reuse.touch_sector(address + window_.to_position, use_, traffic);
      }
      lines += (address ^ previous) >= kCacheLineBytes;
      previous = address;
    }
    state_.grid.global.reuse = reuse;
    if (lines >= kScatteredLines && !window_.on_host) {
      state_.work.scattered_bytes += (traffic.device - traffic_.device) * kSectorBytes;
    }
    traffic_ = traffic;
    state_.work.memory += lines - 1;
  }

  /// Neighbouring warps' runs are recorded as one.
  void record_run(std::uint64_t address, std::uint64_t bytes) {
    if (address != run_end_) {
      close_run();
      run_begin_ = address;
    }
    run_end_ = address + bytes;
  }

  void close_run() {
    const std::uint64_t bytes = run_end_ - run_begin_;
    if (bytes == 0) return;
    window_.marks->mark(run_begin_, bytes);
    state_.grid.global.reuse.touch(run_begin_ + window_.to_position, bytes, use_, traffic_);
    run_begin_ = run_end_ = 0;
  }

  void close_window() {
    if (window_.marks != nullptr && warps_ != 0) {
      close_run();
      pay_for_traffic(state_, window_, traffic_, use_ == Use::write, warps_);
      signalled_host_ |= window_.on_host && (instruction_.op == Op::atomic ||
                                             instruction_.kind == AccessKind::flag_write);
    }
    traffic_ = {};
    warps_ = 0;
  }

  void pay_for_conflicts(std::uint32_t lanes) {
    constexpr std::uint32_t kSamplePeriod = 61;
    ConflictSample& sample = state_.grid.conflicts[instruction_.site];
    if (sample.age++ % kSamplePeriod == 0)
      sample.passes = count_passes(pointers_.data(), lanes, bytes_);
    state_.work.memory += sample.passes - 1;
  }

  BlockState& state_;
  const Instruction& instruction_;
  Window window_;
  const std::uint32_t bytes_;
  const Address offset_;
  const Use use_;
  const bool copies_rows_;
  bool signalled_host_ = false;
  std::uint64_t run_begin_ = 0;
  std::uint64_t run_end_ = 0;
  std::uint64_t warps_ = 0;
  Traffic traffic_;
  alignas(64) std::array<std::uint64_t, kWarpSize> pointers_;
};

}  // namespace

void access_memory(BlockState& state, const Instruction& instruction) {
  if (instruction.in[0].width == Width::word)
    return Accessor<std::uint32_t>(state, instruction).run();
  // A kernel reads constant memory for free, but a copy can still race with it.
  const Work work = state.work;
  const Reach reach = state.reach;
  Accessor<std::uint64_t>(state, instruction).run();
  if (instruction.space == Space::constant) {
    state.work = work;
    state.reach = reach;
  }
}

void pay_for_traffic(BlockState& state, const Window& window, const Traffic& traffic, bool writes,
                     std::uint64_t warps) {
  Work& work = state.work;
  const std::uint64_t fetched = traffic.device + traffic.cached;
  if (window.on_host) {
    (writes ? work.host_written_bytes : work.host_read_bytes) += fetched * kSectorBytes;
  } else {
    work.device_bytes += traffic.device * kSectorBytes;
    work.cached_bytes += traffic.cached * kSectorBytes;
  }
  // A warp waits for its slowest sector, and the path counts as most of its warps do.
  if (writes || 2 * fetched < warps) return;
  const Reach reach = window.on_host                ? Reach::host
                      : 2 * traffic.device >= warps ? Reach::device
                                                    : Reach::l2;
  state.reach = std::max(state.reach, reach);
}

std::uint64_t address_used(const BlockState& state, const Instruction& instruction, int warp,
                           int lane) {
  const std::uint64_t address = state.value(instruction.in[0], warp, lane) + instruction.offset;
  return instruction.in[0].width == Width::word ? address & 0xFFFFFFFF : address;
}

void move_data(BlockState& state, const Instruction& instruction, int warp, std::uint32_t lanes,
               const std::uint64_t* pointers) {
  for (std::uint32_t element = 0; element < instruction.elements; ++element) {
    instruction.mover({pointers, lanes, element * instruction.type.bytes(),
                       state.row(instruction.out[element], warp),
                       state.row(instruction.in[element + 1], warp),
                       state.row(instruction.in[2], warp)});
  }
}

}  // namespace overlap::ptx
