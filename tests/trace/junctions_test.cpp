#include "trace/junctions.hpp"

#include <gtest/gtest.h>

#include "ordering/ordering.hpp"

namespace overlap {
namespace {

/// Plays the links into an Ordering, as a trace's reader does.
class JunctionsTest : public testing::Test {
 protected:
  Index context(Index parent = kNone) {
    const Index index = ordering_.add_context({.parent = parent});
    junctions_.add_context(index, {.parent = parent});
    return index;
  }

  Index stream(Index context, StreamKind kind = StreamKind::non_blocking) {
    const Index index = ordering_.add_stream({.kind = kind, .context = context});
    play(junctions_.add_stream(index, {.kind = kind, .context = context}));
    return index;
  }

  void play(const Junctions::Links& links) {
    for (const Link& link : links) {
      if (link.kind == CallKind::record_event) ordering_.record_event(0, link.stream, link.event);
      if (link.kind == CallKind::wait_event) ordering_.wait_event(0, link.stream, link.event);
    }
  }

  Node work(Index stream) { return ordering_.enqueue(0, stream); }
  bool is_recorded(Node node) const {
    return ordering_.happens_before(node, ordering_.latest_record(kEvent));
  }

  static constexpr Index kEvent = 0;
  Ordering ordering_;
  Index events_ = 1;
  Junctions junctions_{[this](const Stream& hidden) { return ordering_.add_stream(hidden); },
                       [this] { return events_++; }};
  Index primary_ = context(), green_ = context(primary_), separate_ = context();
};

TEST_F(JunctionsTest, ARecordCoversItsContextAndTheGreenOnesInIt) {
  const Node legacy = work(stream(primary_, StreamKind::legacy));
  const Node apart = work(stream(primary_)), green = work(stream(green_));
  const Node separate = work(stream(separate_));
  play(junctions_.record(green_, kEvent));
  EXPECT_TRUE(is_recorded(green));
  EXPECT_FALSE(is_recorded(legacy) || is_recorded(apart));
  play(junctions_.record(primary_, kEvent));
  EXPECT_TRUE(is_recorded(legacy) && is_recorded(apart) && is_recorded(green));
  EXPECT_FALSE(is_recorded(separate));
}

TEST_F(JunctionsTest, AWaitHoldsOldAndNewStreamsAndNewGreenContexts) {
  const Index legacy = stream(primary_, StreamKind::legacy), old = stream(green_);
  const Node record = ordering_.record_event(0, stream(separate_), kEvent);
  play(junctions_.wait(primary_, kEvent));
  const Index late = context(primary_);
  for (const Index held : {legacy, old, stream(primary_), stream(late, StreamKind::legacy)}) {
    EXPECT_TRUE(ordering_.happens_before(record, work(held))) << held;
  }
  EXPECT_FALSE(ordering_.happens_before(record, work(stream(context()))));
}

TEST_F(JunctionsTest, NeitherOrdersTheContextsStreamsAmongThemselves) {
  const Index legacy = stream(primary_, StreamKind::legacy), apart = stream(primary_);
  const Index first = stream(primary_, StreamKind::blocking);
  const Index second = stream(primary_, StreamKind::blocking);
  const Node blocking_work = work(first), other_work = work(apart);
  play(junctions_.wait(primary_, kEvent));
  play(junctions_.record(primary_, kEvent));
  EXPECT_FALSE(ordering_.happens_before(blocking_work, work(second)));
  EXPECT_FALSE(ordering_.happens_before(other_work, work(legacy)));
}

TEST_F(JunctionsTest, ADestroyedStreamCountsForGoodAndIsLinkedOnce) {
  const std::size_t links_without = junctions_.record(primary_, kEvent).size();
  const Index brief = stream(green_);
  const Node unfinished = work(brief);
  junctions_.destroy_stream(brief);
  play(junctions_.record(green_, kEvent));
  const Junctions::Links links = junctions_.record(primary_, kEvent);
  play(links);
  EXPECT_TRUE(is_recorded(unfinished));
  EXPECT_EQ(links.size(), links_without);
}

}  // namespace
}  // namespace overlap
