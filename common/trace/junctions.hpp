#pragma once

#include <functional>
#include <map>
#include <vector>

#include "trace/trace.hpp"

namespace overlap {

/// A plain record of an event in a stream, or a plain wait for one.
struct Link {
  CallKind kind = CallKind::record_event;
  Index stream = kNone;
  Index event = kNone;

  /// Its record in a trace: one more under the name of the call that made it, which takes no time.
  Call as_part_of(const Call& call) const {
    return {kind, call.name, call.site, call.thread, call.start, call.start, stream, event};
  }
};

/// Spells out an event that a whole context records or waits for, as cuCtxRecordEvent and its kin
/// ask, in links that a trace can hold. A primary context includes its green contexts.
class Junctions {
 public:
  using Links = std::vector<Link>;

  /// The two functions number a stream and an event that the program never sees.
  Junctions(std::function<Index(const Stream&)> hidden_stream, std::function<Index()> hidden_event)
      : hidden_stream_(std::move(hidden_stream)), hidden_event_(std::move(hidden_event)) {}

  void add_context(Index index, const Context& context);
  /// Has the new stream follow what its context has waited for.
  [[nodiscard]] Links add_stream(Index index, const Stream& stream);
  /// Its unfinished work still counts for the next record.
  void destroy_stream(Index index);

  /// Has the event stand for all the work issued to the context so far.
  [[nodiscard]] Links record(Index context, Index event);
  /// Has all later work of the context follow the event.
  [[nodiscard]] Links wait(Index context, Index event);

 private:
  enum class Member : std::uint8_t { legacy, live, destroyed };

  struct Junction {
    Index parent = kNone;
    std::vector<Index> green_contexts;
    std::map<Index, Member> streams;
    Index stand_in = kNone;  ///< For the legacy stream, in which a link would be a barrier.
    Index outlet = kNone;    ///< Waits for the context's streams.
    Index inlet = kNone;     ///< They wait for it.
    Index gate = kNone;      ///< The event that follows the inlet's latest wait.
  };

  Index hidden(Index& stream, StreamKind kind, Index context);
  Index linkable(Index stream, Member member, Index context);
  Index mark_end_of(Index stream, Links& links);
  Index gather(Index context, Links& links);
  void hold(Index context, Index gate, Links& links);

  std::function<Index(const Stream&)> hidden_stream_;
  std::function<Index()> hidden_event_;
  std::map<Index, Junction> contexts_;
  std::map<Index, Index> context_of_;  ///< By live stream.
};

}  // namespace overlap
