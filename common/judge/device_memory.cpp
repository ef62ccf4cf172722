// How much device memory a sample had in use at one time.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "analysis/order/call_order.hpp"
#include "judge/leaks.hpp"
#include "judge/pipelines.hpp"

namespace overlap::judge {
namespace {

using Ranges = std::vector<ByteRange>;

std::uint64_t distinct_bytes(Ranges ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::address);
  std::uint64_t bytes = 0;
  std::uint64_t counted_until = 0;
  for (const ByteRange& range : ranges) {
    const std::uint64_t end = std::max(counted_until, range.address + range.bytes);
    bytes += end - std::max(counted_until, range.address);
    counted_until = end;
  }
  return bytes;
}

/// The device memory that each call's work used.
using Uses = std::map<Index, Ranges>;

Uses uses_in(const Sample& sample, std::uint64_t frame_bytes,
             std::initializer_list<std::string_view> kernels) {
  Uses uses;
  for (const Operation* copy : sample.operations) {
    if (copy->kind != OperationKind::copy || copy->ranges.size() != 2) continue;
    if (copy->transfer.from == MemoryKind::device) uses[copy->call].push_back(copy->ranges[0]);
    if (copy->transfer.to == MemoryKind::device) uses[copy->call].push_back(copy->ranges[1]);
  }
  for (const std::string_view kernel : kernels) {
    for (const Operation* launch : launches_of(sample, kernel)) {
      for (const ByteRange& pointer : launch->ranges)
        uses[launch->call].push_back({pointer.address, frame_bytes});
    }
  }
  return uses;
}

/// Memory that the sample allocated in a stream.
struct Loan {
  ByteRange range;
  Index allocated_by = kNone;
  Index freed_by = kNone;
  Ranges used;
};

/// In the order of their calls. A graph's allocations keep their addresses, so they are left out.
std::vector<Loan> loans_in(const Sample& sample) {
  std::vector<Loan> loans;
  for (const Operation* operation : sample.operations) {
    if (operation->in_graph || operation->ranges.empty()) continue;
    const ByteRange range = operation->ranges.front();
    if (operation->kind == OperationKind::allocate) loans.push_back({range, operation->call});
    if (operation->kind != OperationKind::free) continue;
    for (Loan& loan : loans) {
      if (loan.range.address == range.address && loan.freed_by == kNone)
        loan.freed_by = operation->call;
    }
  }
  return loans;
}

void move_uses_to_loans(Uses& uses, std::vector<Loan>& loans) {
  for (Loan& loan : loans) {
    const auto is_in_loan = [&](const ByteRange& range) {
      return range.address - loan.range.address < loan.range.bytes;
    };
    const auto end = uses.lower_bound(loan.freed_by);
    for (auto use = uses.lower_bound(loan.allocated_by); use != end; ++use) {
      std::ranges::copy_if(use->second, std::back_inserter(loan.used), is_in_loan);
      std::erase_if(use->second, is_in_loan);
    }
  }
}

/// As in a pool, each loan takes the place of the latest one whose free is sure to come before it.
std::uint64_t peak_of_loans(const Sample& sample, const std::vector<Loan>& loans) {
  if (loans.empty()) return 0;
  analysis::CallOrder order(*sample.trace, loans.front().allocated_by);
  for (Index call = loans.front().allocated_by; call <= loans.back().allocated_by; ++call)
    order.add(sample.trace->calls[call]);
  struct Place {
    Index freed_by;
    std::uint64_t bytes;
  };
  std::vector<Place> places;
  for (const Loan& loan : loans) {
    std::uint64_t bytes = distinct_bytes(loan.used);
    if (bytes == 0) continue;
    const auto vacant = std::find_if(places.rbegin(), places.rend(), [&](const Place& place) {
      return place.freed_by != kNone && order.is_before(place.freed_by, loan.allocated_by);
    });
    if (vacant != places.rend()) {
      bytes = std::max(bytes, vacant->bytes);
      places.erase(std::next(vacant).base());
    }
    places.push_back({loan.freed_by, bytes});
  }
  std::uint64_t peak = 0;
  for (const Place& place : places) peak += place.bytes;
  return peak;
}

/// A trace does not say which memory a cudaFree gave back. So all that was used before one is taken
/// to be gone by the next allocation, unless it is used again.
std::uint64_t peak_of_the_rest(const Sample& sample, const Uses& uses) {
  std::uint64_t peak = 0;
  Ranges held;
  bool has_freed = false;
  for (const Call* call : sample.calls) {
    if (call->kind == CallKind::free) has_freed = true;
    if (call->kind == CallKind::allocate && std::exchange(has_freed, false))
      peak = std::max(peak, distinct_bytes(std::exchange(held, {})));
    const auto use = uses.find(static_cast<Index>(call - sample.trace->calls.data()));
    if (use != uses.end()) held.insert(held.end(), use->second.begin(), use->second.end());
  }
  return std::max(peak, distinct_bytes(held));
}

bool allocates_in_streams(const Sample& sample) {
  return std::ranges::any_of(sample.calls, [&](const Call* call) {
    return call->kind == CallKind::enqueue && allocations_by(*call, *sample.trace) > 0;
  });
}

}  // namespace

void expect_device_memory_within(std::string_view phase, std::uint64_t frames,
                                 std::uint64_t frame_bytes,
                                 std::initializer_list<std::string_view> kernels) {
  for (const Sample& sample : samples(phase)) {
    Uses uses = uses_in(sample, frame_bytes, kernels);
    std::vector<Loan> loans = loans_in(sample);
    move_uses_to_loans(uses, loans);
    const std::uint64_t peak = peak_of_loans(sample, loans) + peak_of_the_rest(sample, uses);
    const std::uint64_t used = (peak + frame_bytes - 1) / frame_bytes;
    if (used <= frames) continue;
    const bool has_loans = allocates_in_streams(sample);
    if (has_loans && !device().is_modelled)
      cannot_show("the trace does not say which memory a stream frees");
    fail(fmt::format(
        "given room for only {} frames, its copies and kernels used memory for {} at one time{}",
        frames, used,
        has_loans ? ". An allocation in a stream counts beside each earlier one whose free is not "
                    "sure to come first"
                  : ""));
  }
}

}  // namespace overlap::judge
