#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/device.hpp"

namespace overlap {

/// Host and device times share one clock, whose origin means nothing.
using Nanoseconds = std::int64_t;
/// The time of something that had not happened when the program ended.
inline constexpr Nanoseconds kNever = -1;

/// A position in one of a Trace's tables.
using Index = std::uint32_t;
inline constexpr Index kNone = ~Index{0};

struct CodeAddress {
  Index binary = kNone;      ///< Its path, in Trace::names.
  std::uint64_t offset = 0;  ///< From the binary's load bias, and inside the call instruction.
};

/// One level of a call stack. Inlining gives an address several.
struct Frame {
  std::string function;  ///< Demangled; empty if unknown.
  std::string file;      ///< Empty without debug information.
  int line = 0;
};

/// A place in the program. A producer gives a host stack, which is resolved after the run to the
/// user's own line, or gives a kernel's line directly.
struct Site {
  std::vector<CodeAddress> stack;  ///< Innermost first.
  std::string file;                ///< Empty without debug information.
  int line = 0;
  std::string function;
  std::vector<Frame> callers;  ///< The user's own frames that led to this line, innermost first.
  std::vector<Frame> callees;  ///< Those that it led to, in the user's headers; innermost first.
  /// How many frames, from this line outwards, are in wrappers that several lines call. A finding
  /// blames the caller of the last.
  int wrappers = 0;
  /// The file name of the shared library that made the call, if that library has no source lines.
  std::string library;
};

struct Context {
  int sm_count = 0;
  Index parent = kNone;  ///< Set for a green context, which shares its parent's time slice.
  Index device = 0;
  /// Where a green context's SMs begin, in the order in which splits hand them out. -1 if that is
  /// unknown, or they are not one run.
  int first_sm = -1;
  Index split_site = kNone;  ///< Of the call that split a green context's SMs off.
};

/// A per-thread default stream is `blocking`.
enum class StreamKind : std::uint8_t { legacy, blocking, non_blocking };

struct Stream {
  StreamKind kind = StreamKind::blocking;
  int priority = 0;
  Index context = kNone;
};

struct Kernel {
  std::string name;  ///< Demangled, without its parameter list.
  int registers_per_thread = 0;
  int static_shared_bytes = 0;
  Index module = kNone;  ///< In Trace::loads, the load of its module. Virtual GPU only.
};

enum class CallKind : std::uint8_t {
  other,
  enqueue,        ///< Issues operations, and promises nothing about them on return.
  blocking_copy,  ///< cudaMemcpy and its kin.
  record_event,
  wait_event,  ///< A stream waits, not the host.
  sync_stream,
  sync_event,
  sync_device,
  query_stream,  ///< Only a query that succeeded; one that did not is left out.
  query_event,
  allocate,
  free,  ///< cudaFree and its kin. A stream-ordered free is an `enqueue`.
  load_module,
};

/// What a call does to a stream capture. Such a call runs nothing, so its kind is `other`.
enum class CaptureStep : std::uint8_t { none, begin, work, record_event, wait_event, end };

/// One CUDA call on the host. Trace::calls is in the order in which they were entered.
struct Call {
  CallKind kind = CallKind::other;
  Index name = kNone;  ///< In Trace::names, without version or per-thread suffixes.
  Index site = kNone;
  Index thread = 0;  ///< Numbered from 0, as first seen.
  Nanoseconds start = 0;
  Nanoseconds end = kNever;
  Index stream = kNone;  ///< For sync_device, the legacy stream of the context concerned.
  Index event = kNone;   ///< Numbered from 0; a destroyed event's number is not used again.
  /// The thread has read a host clock since its previous call. Virtual GPU only.
  bool after_clock_read = false;
  Index graph = kNone;  ///< For a graph's launch: in Trace::graphs. kNone if its edges are unknown.
  bool in_host_function = false;  ///< Made by a stream's host function, which CUDA forbids.
  CaptureStep capture = CaptureStep::none;
  Index unloaded_module = kNone;  ///< As Kernel::module names it. Virtual GPU only.

  /// Whether the host asked to wait for the device, blocking copies included.
  bool is_host_wait() const {
    using enum CallKind;
    return kind == sync_stream || kind == sync_event || kind == sync_device ||
           kind == blocking_copy;
  }
};

enum class OperationKind : std::uint8_t { kernel, copy, set, host_function, allocate, free };
enum class MemoryKind : std::uint8_t { device, pageable, pinned, managed };

struct ByteRange {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;  ///< 0 for a kernel's pointer argument, whose reach is unknown.
};

struct Launch {
  Index kernel = kNone;
  std::uint64_t blocks = 0;
  int threads_per_block = 0;
  int dynamic_shared_bytes = 0;
  int carveout_preference = -1;  ///< Percent, or -1 for none.
  int carveout_bytes = 0;        ///< The shared memory that it sets an idle SM to.
  /// Virtual GPU: the SM-nanoseconds that its instructions keep the issue slots busy.
  Nanoseconds issue_demand = 0;
  /// Virtual GPU: the time that its traffic takes at the full bandwidth of device memory.
  Nanoseconds memory_demand = 0;
  /// Virtual GPU: the time that other kernels' warps cost it, on an average SM of those it used.
  Nanoseconds starved = 0;
  /// Virtual GPU: the longest that a block polled memory that did not change, before it gave up.
  Nanoseconds fruitless_wait = 0;
  int cluster_blocks = 0;  ///< In each thread-block cluster, or 0 if it has none.
  /// How many of those clusters the whole idle device holds, or 0 if that is not known.
  int clusters_at_once = 0;
};

struct Transfer {
  std::uint64_t bytes = 0;
  MemoryKind from = MemoryKind::device;
  MemoryKind to = MemoryKind::device;
  /// For a copy from one GPU to another, each one's Device::number. Otherwise they are equal.
  int from_device = 0;
  int to_device = 0;
  /// Virtual GPU: it moves pages of managed memory, and the host's side counts as pinned. Once it
  /// has started, `bytes` leaves out the pages that had no need to move.
  bool is_prefetch = false;

  bool is_between_devices() const { return from_device != to_device; }
};

/// Work in a stream.
struct Operation {
  OperationKind kind = OperationKind::kernel;
  Index call = kNone;
  Index stream = kNone;
  Nanoseconds start = kNever;
  Nanoseconds end = kNever;
  Index queue = kNone;    ///< The hardware queue (CUPTI's channel), where known.
  Launch launch;          ///< For a kernel.
  Transfer transfer;      ///< For a copy or a set.
  bool in_graph = false;  ///< Ordered by its graph's edges; the launch as a whole is in `stream`.
  /// A copy's source and destination, a set's target, or a kernel's pointer arguments. On a real
  /// GPU, dependencies are inferred from them.
  std::vector<ByteRange> ranges;
  /// Virtual GPU: the latest earlier operations that touched the same bytes, one side writing.
  std::vector<Index> conflicts;
  /// Its node in its call's graph. kNone if the producer could not tell which one it is.
  Index graph_node = kNone;
  /// Virtual GPU: the kernel read a flag that the host or another operation had set.
  bool saw_flag = false;
  /// In the body of a graph's while node: the round of the outermost such node, from 1. Else 0.
  Index round = 0;
  /// Virtual GPU: when the own blocks of a kernel that can launch children ended. `end` is when all
  /// its descendants had too.
  Nanoseconds blocks_end = kNever;
  /// Virtual GPU: the kernel polled a flag that the host had set.
  bool saw_host_flag = false;
  /// Those of `conflicts` from which it takes no data: it only writes over bytes that they used.
  std::vector<Index> overwritten;
};

/// The kind of stream that a kernel launches a child into. `of_block` is the null stream.
enum class ChildStream : std::uint8_t { of_block, of_thread, named, fire_and_forget, tail };

/// A kernel that another kernel launched. Virtual GPU only.
struct Child {
  Index operation = kNone;  ///< The kernel, launched by the host, that it descends from.
  Index parent = kNone;     ///< An earlier child, or kNone if that kernel launched it.
  Index site = kNone;
  ChildStream stream = ChildStream::of_block;
  Launch launch;
  Nanoseconds issued = 0;
  Nanoseconds start = kNever;
  Nanoseconds end = kNever;  ///< Of its own blocks.
};

/// The nodes and edges of an instantiated graph, with the nodes of its child graphs in line. A node
/// that runs no operation, such as an empty one, still passes on its dependencies.
struct GraphTopology {
  struct Node {
    std::vector<Index> dependencies;  ///< Earlier nodes. A root has none.
    Index site = kNone;               ///< Of the call that captured or added it.
  };
  std::vector<Node> nodes;
};

/// The first time that a host thread touched bytes in conflict with an operation, which is what
/// makes a wait for that operation necessary. Virtual GPU only.
struct HostAccess {
  Index operation = kNone;
  Index thread = 0;
  Nanoseconds time = 0;
  Index site = kNone;
};

/// A kernel or a host thread touched a page of managed memory that was not there for it, and waited
/// for the driver. Virtual GPU only.
struct PageFault {
  Index operation = kNone;  ///< The kernel, or kNone for the host.
  Index thread = 0;         ///< Of the host.
  Index site = kNone;       ///< Of the access.
  ByteRange buffer;         ///< The whole allocation.
  Index allocated_at = kNone;
  std::uint64_t page = 0;  ///< Its address.
  Nanoseconds start = 0;   ///< When the driver turned to it.
  Nanoseconds end = 0;
  std::uint64_t bytes = 0;  ///< Moved over the link, with those of the pages that came along.
  bool writes = false;
  /// This side had the page before, and nobody has written to it since it left.
  bool was_unchanged = false;
};

/// A kernel or module being loaded onto the device.
struct Load {
  Index call = kNone;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
};

/// A stretch in which one SM held blocks of one kernel. Virtual GPU only.
struct Residency {
  Index operation = kNone;
  int sm = 0;
  int blocks = 0;  ///< The most at once.
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Index child = kNone;  ///< Set if the blocks are those of one of the operation's descendants.
};

/// An NVTX range.
struct Phase {
  std::string name;
  Nanoseconds start = 0;
  Nanoseconds end = kNever;
};

enum class FaultKind : std::uint8_t {
  stream_race,
  host_race,
  managed_access,
  out_of_bounds,
  deadlock,
  unsupported,  ///< Valid CUDA that the virtual GPU refuses: no fault of the program.
  unjudged,     ///< The run went on, but a check gave up. The message says which, and why.
  kernel_race,
  uninitialised_read,
  divergent_barrier,
  thread_race,
  wrong_direction,
};

/// Gravest first.
enum class Severity : std::uint8_t { error, warning, note };

/// The memory that two racing accesses share, and what each does to it.
struct Contest {
  ByteRange buffer;            ///< The whole allocation. Empty if unknown.
  Index allocated_at = kNone;  ///< A site.
  bool blamed_writes = false;
  bool other_writes = false;
};

/// Something that a producer saw go wrong, or could not follow.
struct Fault {
  FaultKind kind = FaultKind::unsupported;
  std::string message;  ///< The evidence, as a sentence without line numbers.
  Nanoseconds time = 0;
  std::vector<Index> sites;  ///< The place to blame, then the others concerned.
  std::vector<Index> operations;
  Severity severity = Severity::error;
  std::string fix;       ///< The cure, where only the producer can tell which one fits.
  std::string variable;  ///< The source's name for the memory concerned, where known.
  Contest contest;       ///< For a race between streams, or with the host.
};

/// The first time that a call from one site returned a certain error. On the virtual GPU, a kernel
/// that asserts or traps is also a failure of the call that launched it.
struct FailedCall {
  Index call = kNone;
  std::string error;     ///< Such as "cudaErrorInvalidValue".
  std::string reason;    ///< What was wrong, as a sentence, where the producer can tell.
  Index kernel = kNone;  ///< For a launch, in Trace::kernels.
  /// When cudaGetLastError or cudaPeekAtLastError first gave the program this error.
  Nanoseconds fetched = kNever;
  /// The caller's machine code reads the returned value. Only symbolize() makes this exact.
  bool result_used = false;
  bool retried = false;  ///< A later call of the same function by that thread succeeded.
};

/// A file that sites point into, so that a saved trace can be read on another machine.
struct Source {
  std::string path;
  std::string text;
};

/// How completely the run was recorded.
struct Coverage {
  std::uint64_t dropped_records = 0;  ///< Lost altogether, or kept without their times.
  /// The program has code that launches kernels from the device, and the producer cannot see those.
  bool unseen_children = false;
};

/// How the program ended, as seen from outside it.
struct Outcome {
  int exit_code = 0;   ///< 128 plus the signal, if one ended it.
  std::string ending;  ///< Empty if it exited by itself; else the cause, in plain words.
  std::string standard_output;
  std::string standard_error;
};

/// What a trace's producer could see. Readers ask this, and never which producer it was, so that
/// an empty table is not taken for proof that nothing happened.
struct Knowledge {
  /// The bytes that were touched: Operation::conflicts, host accesses, and races between streams.
  bool accesses = false;
  bool clock_reads = false;      ///< Call::after_clock_read.
  bool unfinished_work = false;  ///< When an operation started, even if it never ended.
  bool kernel_races = false;     ///< Races and wrong barriers inside a kernel.
  bool first_values = false;     ///< Reads of memory that nothing has written.
  bool failed_calls = false;     ///< Every call that failed, and whether the program noticed.
  bool graph_edges = false;      ///< Trace::graphs, Call::graph and Operation::graph_node.
};

/// The record of one run.
struct Trace {
  Knowledge knows;
  std::vector<Device> devices{1};  ///< Never empty.
  Coverage coverage;
  Outcome outcome;
  std::vector<std::string> names;
  std::vector<Site> sites;
  std::vector<Context> contexts;
  std::vector<Stream> streams;
  std::vector<Kernel> kernels;
  std::vector<Call> calls;
  std::vector<Operation> operations;
  std::vector<HostAccess> host_accesses;
  std::vector<Load> loads;
  std::vector<Residency> residencies;
  std::vector<Phase> phases;
  std::vector<Fault> faults;
  std::vector<Source> sources;
  std::vector<FailedCall> failed_calls;
  std::vector<GraphTopology> graphs;
  std::vector<Child> children;
  std::vector<PageFault> page_faults;

  /// The first device, which is the only one in most runs.
  Device& device() { return devices.front(); }
  const Device& device() const { return devices.front(); }
  /// The place in `devices` of the one that runs the stream's work.
  Index device_of(Index stream) const {
    const Index context = streams[stream].context;
    return context == kNone ? 0 : contexts[context].device;
  }
};

}  // namespace overlap
