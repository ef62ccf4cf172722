#include "vgpu/ptx/global_memory.hpp"

namespace overlap::ptx {
namespace {

/// The grids with flags yet to report. Never destroyed, as one may end while the program exits.
std::vector<GlobalMemory*>& signalling_grids() {
  static auto* const grids = new std::vector<GlobalMemory*>;
  return *grids;
}

}  // namespace

ReuseTable::ReuseTable(std::uint64_t cache_bytes) {
  constexpr int kMostIndexBits = 16;
  static Line lines[1U << kMostIndexBits];
  static std::uint32_t grids = 0;
  lines_ = lines;
  index_bits_ = std::min(kMostIndexBits, 63 - std::countl_zero(cache_bytes / kLineBytes | 1));
  index_mask_ = (1U << index_bits_) - 1;
  salt_ = ++grids * 0x9E3779B1U;
}

std::uint64_t ReuseTable::place(std::uint64_t begin, std::uint64_t end) {
  constexpr std::uint64_t kStagger = 37 * kLineBytes;  // Keeps a[i] and b[i] from colliding.
  const std::uint64_t offset = next_position_ - begin / kCacheLineBytes * kCacheLineBytes;
  next_position_ += round_up(end - begin, kLineBytes) + kStagger;
  return offset;
}

GlobalMemory::GlobalMemory(Memory& memory, std::uint32_t sites, std::uint64_t cache_bytes)
    : reuse(cache_bytes), memory_(memory), windows_(sites) {}

GlobalMemory::~GlobalMemory() { forget(); }

Region GlobalMemory::resolve(std::uint64_t address) const {
  if (address - workspace() < sizeof workspace_)
    return {workspace(), workspace() + sizeof workspace_};
  return memory_.resolve(address);
}

const Window& GlobalMemory::open_window(const Instruction& instruction, AccessKind kind,
                                        std::uint64_t address) {
  const Region region = resolve(address);
  const std::uint32_t bytes = instruction.access_bytes;
  Window& window = windows_[instruction.site];
  window = {.begin = region.begin,
            .starts = Window::starts_in(region.end - region.begin, bytes),
            .on_host = region.on_host};
  if (window.starts == 0 || region.begin == workspace()) return window;

  const auto [placement, is_unplaced] = placements_.try_emplace(region.begin);
  if (is_unplaced) placement->second = reuse.place(region.begin, region.end);
  window.to_position = placement->second;

  const bool is_atomic = instruction.op == Op::atomic;
  const auto [entry, is_new] = records_.try_emplace(
      {region.begin, instruction.source, bytes, kind, is_atomic},
      Record{Marks(region, bytes), {.kind = kind, .source = instruction.source}, is_atomic});
  window.marks = &entry->second.marks;
  if (is_new) records_in_order_.push_back(&entry->second);
  reads_flags_ |= kind == AccessKind::flag_read;
  if (!sets_flags_ && (is_atomic || kind == AccessKind::flag_write)) {
    sets_flags_ = true;
    signalling_grids().push_back(this);
  }
  return window;
}

void GlobalMemory::report(Stage stage) const {
  for (Record* record : records_in_order_) {
    Access like = record->like;
    if (record->is_atomic && stage == Stage::signal) like.kind = AccessKind::atomic;
    const Stage due = like.kind == AccessKind::flag_read ? Stage::observe
                      : like.kind >= AccessKind::atomic  ? Stage::signal
                                                         : Stage::plain;
    if (due == stage) record->marks.report(like, memory_);
  }
}

void GlobalMemory::forget() {
  if (sets_flags_) std::erase(signalling_grids(), this);
  reads_flags_ = sets_flags_ = false;
  records_.clear();
  records_in_order_.clear();
  std::fill(windows_.begin(), windows_.end(), Window{});
}

void GlobalMemory::flush() {
  // A flag that this grid read may have been set by one that has not yet said so.
  std::vector<GlobalMemory*> grids;
  if (reads_flags_) grids = signalling_grids();
  std::erase(grids, this);
  grids.push_back(this);
  for (const Stage stage : {Stage::signal, Stage::observe, Stage::plain}) {
    for (const GlobalMemory* grid : grids) grid->report(stage);
  }
  for (GlobalMemory* grid : grids) grid->forget();
}

}  // namespace overlap::ptx
