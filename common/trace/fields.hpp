#pragma once

// The tag under which a trace file stores each field.
//
// To add a field, give it its record's next number. Older files lack it, and so read as its
// default; older readers skip it. Never change or reuse a tag. A field at its default is not
// stored, so never change a default either.

#include <cstdint>
#include <tuple>

#include "trace/trace.hpp"

namespace overlap::format {

template <class Record, class Value>
struct Field {
  std::uint8_t tag;  ///< From 1 to 127.
  Value Record::*member;
};
template <class Record, class Value>
Field(int, Value Record::*) -> Field<Record, Value>;

template <class Record>
inline constexpr std::nullptr_t kFields{};

template <>
inline constexpr auto kFields<Knowledge> = std::tuple{
    Field{1, &Knowledge::accesses},        Field{2, &Knowledge::clock_reads},
    Field{3, &Knowledge::unfinished_work}, Field{4, &Knowledge::kernel_races},
    Field{5, &Knowledge::first_values},    Field{6, &Knowledge::failed_calls},
    Field{7, &Knowledge::graph_edges},
};

template <>
inline constexpr auto kFields<Device> = std::tuple{
    Field{1, &Device::name},
    Field{2, &Device::is_modelled},
    Field{3, &Device::compute_major},
    Field{4, &Device::compute_minor},
    Field{5, &Device::sm_count},
    Field{6, &Device::threads_per_sm},
    Field{7, &Device::blocks_per_sm},
    Field{8, &Device::registers_per_sm},
    Field{9, &Device::shared_bytes_per_sm},
    Field{10, &Device::shared_bytes_per_block},
    Field{11, &Device::reserved_shared_bytes_per_block},
    Field{12, &Device::copy_engines},
    Field{13, &Device::hardware_queues},
    Field{14, &Device::concurrent_managed_access},
    Field{15, &Device::memory_bytes},
    Field{16, &Device::link_bytes_per_us},
    Field{17, &Device::two_way_bytes_per_us},
    Field{18, &Device::resident_grids},
    Field{19, &Device::number},
    Field{20, &Device::peer_link},
};

template <>
inline constexpr auto kFields<Coverage> = std::tuple{
    Field{1, &Coverage::dropped_records},
    Field{2, &Coverage::unseen_children},
};

template <>
inline constexpr auto kFields<Outcome> = std::tuple{
    Field{1, &Outcome::exit_code},
    Field{2, &Outcome::ending},
    Field{3, &Outcome::standard_output},
    Field{4, &Outcome::standard_error},
};

template <>
inline constexpr auto kFields<Frame> = std::tuple{
    Field{1, &Frame::function},
    Field{2, &Frame::file},
    Field{3, &Frame::line},
};

template <>
inline constexpr auto kFields<CodeAddress> = std::tuple{
    Field{1, &CodeAddress::binary},
    Field{2, &CodeAddress::offset},
};

template <>
inline constexpr auto kFields<Site> = std::tuple{
    Field{1, &Site::stack},    Field{2, &Site::file},    Field{3, &Site::line},
    Field{4, &Site::function}, Field{5, &Site::callers}, Field{6, &Site::callees},
    Field{7, &Site::wrappers}, Field{8, &Site::library},
};

template <>
inline constexpr auto kFields<Context> = std::tuple{
    Field{1, &Context::sm_count}, Field{2, &Context::parent},     Field{3, &Context::device},
    Field{4, &Context::first_sm}, Field{5, &Context::split_site},
};

template <>
inline constexpr auto kFields<Stream> = std::tuple{
    Field{1, &Stream::kind},
    Field{2, &Stream::priority},
    Field{3, &Stream::context},
};

template <>
inline constexpr auto kFields<Kernel> = std::tuple{
    Field{1, &Kernel::name},
    Field{2, &Kernel::registers_per_thread},
    Field{3, &Kernel::static_shared_bytes},
    Field{4, &Kernel::module},
};

template <>
inline constexpr auto kFields<Call> = std::tuple{
    Field{1, &Call::kind},
    Field{2, &Call::name},
    Field{3, &Call::site},
    Field{4, &Call::thread},
    Field{5, &Call::start},
    Field{6, &Call::end},
    Field{7, &Call::stream},
    Field{8, &Call::event},
    Field{9, &Call::after_clock_read},
    Field{10, &Call::graph},
    Field{11, &Call::in_host_function},
    Field{12, &Call::capture},
    Field{13, &Call::unloaded_module},
};

template <>
inline constexpr auto kFields<ByteRange> = std::tuple{
    Field{1, &ByteRange::address},
    Field{2, &ByteRange::bytes},
};

template <>
inline constexpr auto kFields<Launch> = std::tuple{
    Field{1, &Launch::kernel},
    Field{2, &Launch::blocks},
    Field{3, &Launch::threads_per_block},
    Field{4, &Launch::dynamic_shared_bytes},
    Field{5, &Launch::carveout_preference},
    Field{6, &Launch::carveout_bytes},
    Field{7, &Launch::issue_demand},
    Field{8, &Launch::memory_demand},
    Field{9, &Launch::starved},
    Field{10, &Launch::fruitless_wait},
    Field{11, &Launch::cluster_blocks},
    Field{12, &Launch::clusters_at_once},
};

template <>
inline constexpr auto kFields<Transfer> = std::tuple{
    Field{1, &Transfer::bytes},     Field{2, &Transfer::from},
    Field{3, &Transfer::to},        Field{4, &Transfer::from_device},
    Field{5, &Transfer::to_device}, Field{6, &Transfer::is_prefetch},
};

template <>
inline constexpr auto kFields<Operation> = std::tuple{
    Field{1, &Operation::kind},         Field{2, &Operation::call},
    Field{3, &Operation::stream},       Field{4, &Operation::start},
    Field{5, &Operation::end},          Field{6, &Operation::queue},
    Field{7, &Operation::launch},       Field{8, &Operation::transfer},
    Field{9, &Operation::in_graph},     Field{10, &Operation::ranges},
    Field{11, &Operation::conflicts},   Field{12, &Operation::graph_node},
    Field{13, &Operation::saw_flag},    Field{14, &Operation::round},
    Field{15, &Operation::blocks_end},  Field{16, &Operation::saw_host_flag},
    Field{17, &Operation::overwritten},
};

template <>
inline constexpr auto kFields<Child> = std::tuple{
    Field{1, &Child::operation}, Field{2, &Child::parent}, Field{3, &Child::site},
    Field{4, &Child::stream},    Field{5, &Child::launch}, Field{6, &Child::issued},
    Field{7, &Child::start},     Field{8, &Child::end},
};

template <>
inline constexpr auto kFields<GraphTopology::Node> = std::tuple{
    Field{1, &GraphTopology::Node::dependencies},
    Field{2, &GraphTopology::Node::site},
};

template <>
inline constexpr auto kFields<GraphTopology> = std::tuple{
    Field{1, &GraphTopology::nodes},
};

template <>
inline constexpr auto kFields<HostAccess> = std::tuple{
    Field{1, &HostAccess::operation},
    Field{2, &HostAccess::thread},
    Field{3, &HostAccess::time},
    Field{4, &HostAccess::site},
};

template <>
inline constexpr auto kFields<PageFault> = std::tuple{
    Field{1, &PageFault::operation},      Field{2, &PageFault::thread},
    Field{3, &PageFault::site},           Field{4, &PageFault::buffer},
    Field{5, &PageFault::allocated_at},   Field{6, &PageFault::page},
    Field{7, &PageFault::start},          Field{8, &PageFault::end},
    Field{9, &PageFault::bytes},          Field{10, &PageFault::writes},
    Field{11, &PageFault::was_unchanged},
};

template <>
inline constexpr auto kFields<Load> = std::tuple{
    Field{1, &Load::call},
    Field{2, &Load::start},
    Field{3, &Load::end},
};

template <>
inline constexpr auto kFields<Residency> = std::tuple{
    Field{1, &Residency::operation}, Field{2, &Residency::sm},  Field{3, &Residency::blocks},
    Field{4, &Residency::start},     Field{5, &Residency::end}, Field{6, &Residency::child},
};

template <>
inline constexpr auto kFields<Phase> = std::tuple{
    Field{1, &Phase::name},
    Field{2, &Phase::start},
    Field{3, &Phase::end},
};

template <>
inline constexpr auto kFields<Contest> = std::tuple{
    Field{1, &Contest::buffer},
    Field{2, &Contest::allocated_at},
    Field{3, &Contest::blamed_writes},
    Field{4, &Contest::other_writes},
};

template <>
inline constexpr auto kFields<Fault> = std::tuple{
    Field{1, &Fault::kind},  Field{2, &Fault::message},    Field{3, &Fault::time},
    Field{4, &Fault::sites}, Field{5, &Fault::operations}, Field{6, &Fault::severity},
    Field{7, &Fault::fix},   Field{8, &Fault::variable},   Field{9, &Fault::contest},
};

template <>
inline constexpr auto kFields<Source> = std::tuple{
    Field{1, &Source::path},
    Field{2, &Source::text},
};

template <>
inline constexpr auto kFields<FailedCall> = std::tuple{
    Field{1, &FailedCall::call},    Field{2, &FailedCall::error},
    Field{3, &FailedCall::reason},  Field{4, &FailedCall::kernel},
    Field{5, &FailedCall::fetched}, Field{6, &FailedCall::result_used},
    Field{7, &FailedCall::retried},
};

template <>
inline constexpr auto kFields<Trace> = std::tuple{
    Field{1, &Trace::devices},        Field{2, &Trace::coverage},
    Field{3, &Trace::outcome},        Field{4, &Trace::names},
    Field{5, &Trace::sites},          Field{6, &Trace::contexts},
    Field{7, &Trace::streams},        Field{8, &Trace::kernels},
    Field{9, &Trace::calls},          Field{10, &Trace::operations},
    Field{11, &Trace::host_accesses}, Field{12, &Trace::loads},
    Field{13, &Trace::residencies},   Field{14, &Trace::phases},
    Field{15, &Trace::faults},        Field{16, &Trace::sources},
    Field{17, &Trace::failed_calls},  Field{18, &Trace::knows},
    Field{19, &Trace::graphs},        Field{20, &Trace::children},
    Field{21, &Trace::page_faults},
};

constexpr auto last_value(StreamKind) { return StreamKind::non_blocking; }
constexpr auto last_value(CallKind) { return CallKind::load_module; }
constexpr auto last_value(CaptureStep) { return CaptureStep::end; }
constexpr auto last_value(OperationKind) { return OperationKind::free; }
constexpr auto last_value(ChildStream) { return ChildStream::tail; }
constexpr auto last_value(MemoryKind) { return MemoryKind::managed; }
constexpr auto last_value(FaultKind) { return FaultKind::wrong_direction; }
constexpr auto last_value(Severity) { return Severity::note; }

}  // namespace overlap::format
