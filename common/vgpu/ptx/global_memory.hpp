#pragma once

#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "vgpu/ptx/marks.hpp"
#include "vgpu/ptx/program.hpp"
#include "vgpu/ptx/reuse.hpp"

namespace overlap::ptx {

/// The addresses that an instruction may use without asking again.
struct Window {
  std::uint64_t begin = 0;
  std::uint64_t starts = 0;         ///< An access may start at so many addresses from `begin`.
  std::uint64_t to_host = 0;        ///< Added to an address, it gives a host address.
  std::uint64_t thread_stride = 0;  ///< Local memory is each thread's own.
  Space space = Space::global;
  bool on_host = false;
  Marks* marks = nullptr;         ///< Null where nothing is tracked.
  std::uint64_t to_position = 0;  ///< For the ReuseTable.

  bool holds(std::uint64_t address) const { return address - begin < starts; }
  std::uint64_t host_address(std::uint64_t address, int thread) const {
    return address + to_host + thread * thread_stride;
  }
  static std::uint64_t starts_in(std::uint64_t size, std::uint32_t access_bytes) {
    return size < access_bytes ? 0 : size - access_bytes + 1;
  }
};

/// One grid's view of global memory, and its record of what it touched.
class GlobalMemory {
 public:
  GlobalMemory(Memory& memory, std::uint32_t sites, std::uint64_t cache_bytes);
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;
  ~GlobalMemory();

  /// The window that this instruction used last, which may be empty.
  const Window& last_window(const Instruction& instruction) const {
    return windows_[instruction.site];
  }
  /// Moves it to the allocation that holds `address`. It is empty if there is none.
  const Window& open_window(const Instruction& instruction, AccessKind kind, std::uint64_t address);

  Region resolve(std::uint64_t address) const;
  /// What grid_group::sync() counts in.
  std::uint64_t workspace() const { return reinterpret_cast<std::uint64_t>(workspace_.data()); }

  void flush();

  ReuseTable reuse;

 private:
  /// In the order of reporting: what sets a flag, what reads one, and then what they order.
  enum class Stage : std::uint8_t { signal, observe, plain };
  using Key = std::tuple<std::uint64_t, const SourceLine*, std::uint32_t, AccessKind, bool>;
  struct Record {
    Marks marks;
    Access like;
    bool is_atomic;
  };

  void report(Stage stage) const;
  void forget();

  Memory& memory_;
  std::vector<Window> windows_;
  std::map<Key, Record> records_;
  std::vector<Record*> records_in_order_;  ///< As first used, whatever their addresses.
  std::map<std::uint64_t, std::uint64_t> placements_;
  bool reads_flags_ = false;
  bool sets_flags_ = false;
  alignas(16) std::array<std::uint32_t, 4> workspace_{};
};

}  // namespace overlap::ptx
