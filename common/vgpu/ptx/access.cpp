#include "vgpu/ptx/access.hpp"

#include <algorithm>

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
        window_(
            likely_window(state, instruction, state.value(instruction.in[0], state.first_thread))),
        bytes_(instruction.access_bytes),
        offset_(instruction.offset),
        use_(use_of(instruction)) {}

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
    lanes &= lanes_in_window(addresses);
    locate(warp, addresses);
    // Global addresses are always wide.
    if constexpr (sizeof(Address) == 8) {
      if (window_.marks != nullptr) record_lanes(lanes, addresses);
    }
    if (window_.space == Space::shared) sample_conflicts(lanes);
    move_data(state_, instruction_, warp, lanes, pointers_.data());
    return lanes;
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

  /// The lanes whose next lane's address is `gap` further on. This looks one lane past the row.
  [[gnu::always_inline]] static std::uint32_t followed_at(Address gap, std::uint32_t lanes,
                                                          const Address* addresses) {
    return lanes & lanes >> 1 & lanes_where<Address>([=](int lane) {
             return addresses[lane + 1] - addresses[lane] == gap;
           });
  }

  void record_lanes(std::uint32_t lanes, const Address* addresses) {
    constexpr int kFewRuns = 8;
    const std::uint32_t followed = followed_at(bytes_, lanes, addresses);
    const std::uint32_t starts = lanes & ~(followed << 1);
    const std::uint32_t ends = lanes & ~followed;
    if (std::popcount(starts) <= kFewRuns) {
      state_.work.memory +=
          std::max<std::uint64_t>(std::popcount(starts),
                                  std::popcount(lanes) * bytes_ / kCacheLineBytes) -
          1;
      for (const int first : SetBits{starts}) {
        record_run(pointers_[first], (std::countr_zero(ends >> first) + 1) * bytes_);
      }
      queue_atomics(lanes, std::popcount(starts));
      return;
    }
    const Address step = addresses[1] - addresses[0];
    if (lanes == kWholeWarp && step - 1 < kSectorBytes &&
        followed_at(step, lanes, addresses) == lanes >> 1) {
      queue_atomics(lanes, kWarpSize);
      return record_fields(step);
    }
    const std::uint32_t distinct = lanes & ~(followed_at(0, lanes, addresses) << 1);
    // The compiler merges a warp's integer updates of one address.
    queue_atomics(lanes, std::popcount(instruction_.type.is_float() ? lanes : distinct));
    record_scattered(distinct);
  }

  void queue_atomics(std::uint32_t lanes, int count) {
    if (instruction_.op != Op::atomic) return;
    const std::uint64_t position = pointers_[std::countr_zero(lanes)] + window_.to_position;
    state_.queued_atomics += count / state_.grid.spreads[instruction_.site].queues_with(position);
  }

  /// A whole warp has one field each of adjoining small structures, so it leaves out no sector.
  void record_fields(std::uint64_t step) {
    window_.marks->mark_spaced(pointers_.front(), pointers_.back(), step);
    const std::uint64_t first = pointers_.front() + window_.to_position;
    const std::uint64_t last = pointers_.back() + window_.to_position;
    Traffic traffic;
    state_.grid.global.reuse.touch(first, last + 1 - first, use_, traffic);
    pay_for_lines(last / kCacheLineBytes + 1 - first / kCacheLineBytes, traffic);
  }

  [[gnu::noinline]] void record_scattered(std::uint32_t lanes) {
    const std::uint64_t to_position = window_.to_position;
    const auto mark = window_.marks->marker();

    // The host's own caches miss on a large allocation, so all those misses are started first.
    constexpr std::uint64_t kHostCacheBytes = 16 << 20;
    for (const int lane : SetBits{window_.starts > kHostCacheBytes ? lanes : 0}) {
      __builtin_prefetch(reinterpret_cast<const void*>(pointers_[lane]));
      window_.marks->prefetch(pointers_[lane]);
      state_.grid.global.reuse.prefetch(pointers_[lane] + to_position);
    }

    // Neighbouring lanes in one line of the table touch it together.
    std::array<std::uint64_t, kWarpSize + 1> group_lines;
    std::array<std::uint32_t, kWarpSize + 1> group_sectors;
    int groups = 0;
    std::uint64_t last_line = ~0ULL;
    std::uint32_t sectors = 0;
    for (const int lane : SetBits{lanes}) {
      const std::uint64_t position = pointers_[lane] + to_position;
      const std::uint64_t line = position / ReuseTable::kLineBytes;
      mark(pointers_[lane]);
      const std::uint32_t is_new = line != last_line;
      groups += is_new;
      sectors = (sectors & (is_new - 1)) | 1U << position / kSectorBytes % 32;
      group_lines[groups] = last_line = line;
      group_sectors[groups] = sectors;
    }

    ReuseTable reuse = state_.grid.global.reuse;  // Copies stay in registers.
    Traffic traffic;
    std::uint32_t lines = 0;
    const auto touch_groups = [&](auto use) {
      for (int group = 1; group <= groups; ++group) {
        std::uint32_t bits = group_sectors[group];
        reuse.touch_line(group_lines[group], bits, use, traffic);
        bits |= bits >> 2;
        lines += std::popcount((bits | bits >> 1) & 0x11111111);  // Four make a cache line.
      }
    };
    use_ == Use::read ? touch_groups(std::integral_constant<Use, Use::read>{}) : touch_groups(use_);
    state_.grid.global.reuse = reuse;
    pay_for_lines(lines, traffic);
  }

  /// For one warp whose lanes lay apart, in so many cache lines.
  void pay_for_lines(std::uint64_t lines, Traffic traffic) {
    constexpr std::uint64_t kScatteredLines = 8;
    if (lines >= kScatteredLines && traffic.device + traffic.cached <= 2 * lines &&
        !window_.on_host) {
      // Part of a sector is about half as dear to write as if it went to memory, even in the cache.
      if (use_ == Use::write) traffic.device += traffic.cached / 2;
      state_.work.scattered_bytes += traffic.device * kSectorBytes;
    }
    traffic_.device += traffic.device;
    traffic_.cached += traffic.cached;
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
    window_.marks->mark_run(run_begin_, bytes);
    state_.grid.global.reuse.touch(run_begin_ + window_.to_position, bytes, use_, traffic_);
    run_begin_ = run_end_ = 0;
  }

  void close_window() {
    if (sizeof(Address) == 8 && window_.marks != nullptr && warps_ != 0) {
      close_run();
      pay_for_traffic(state_, instruction_, window_, traffic_, use_ == Use::write, warps_);
      signalled_host_ |= window_.on_host && (instruction_.op == Op::atomic ||
                                             instruction_.kind == AccessKind::flag_write);
    }
    if (window_.space == Space::shared && warps_ != 0) {
      state_.work.memory += state_.grid.conflicts[instruction_.site].extra_passes(warps_);
    }
    traffic_ = {};
    warps_ = 0;
  }

  void sample_conflicts(std::uint32_t lanes) {
    constexpr std::uint32_t kSampleLifetime = 251;
    ConflictSample& sample = state_.grid.conflicts[instruction_.site];
    if (sample.is_due()) sample = {count_passes(pointers_.data(), lanes, bytes_), kSampleLifetime};
  }

  BlockState& state_;
  const Instruction& instruction_;
  Window window_;
  const std::uint32_t bytes_;
  const Address offset_;
  const Use use_;

  bool signalled_host_ = false;
  std::uint64_t run_begin_ = 0;
  std::uint64_t run_end_ = 0;
  std::uint64_t warps_ = 0;
  Traffic traffic_;
  alignas(64) std::array<std::uint64_t, kWarpSize> pointers_;
};

}  // namespace

void access_by_warp(BlockState& state, const Instruction& instruction) {
  if (instruction.in[0].width == Width::word)
    return Accessor<std::uint32_t>(state, instruction).run();
  Accessor<std::uint64_t>(state, instruction).run();
}

void move_data(BlockState& state, const Instruction& instruction, int warp, std::uint32_t lanes,
               const std::uint64_t* pointers) {
  for (std::uint32_t element = 0; element < instruction.elements; ++element) {
    const std::byte* first = state.row(instruction.in[element + 1], warp);
    const std::byte* second = state.row(instruction.in[2], warp);
    instruction.mover->lanes({pointers, lanes, element * instruction.type.bytes(),
                              state.row_to_change(instruction.out[element], warp), first, second});
  }
}

}  // namespace overlap::ptx
