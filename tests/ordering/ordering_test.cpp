#include "ordering/ordering.hpp"

#include <gtest/gtest.h>

#include "ordering/random_calls.hpp"

namespace overlap {
namespace {

using Edges = std::vector<std::pair<Node, EdgeKind>>;

class OrderingTest : public testing::Test {
 protected:
  Edges edges_of(Node node) const {
    Edges edges;
    for (const Edge& edge : ordering.predecessors(node)) edges.emplace_back(edge.from, edge.kind);
    return edges;
  }

  Ordering ordering;
  Index context = ordering.add_context({});
  Index legacy = ordering.add_stream({StreamKind::legacy, 0, context});
  Index blocking = ordering.add_stream({StreamKind::blocking, 0, context});
  Index other_blocking = ordering.add_stream({StreamKind::blocking, 0, context});
  Index non_blocking = ordering.add_stream({StreamKind::non_blocking, 0, context});
};

TEST_F(OrderingTest, AStreamRunsInOrderAndApartFromOthers) {
  const Node first = ordering.enqueue(0, blocking);
  const Node apart = ordering.enqueue(0, other_blocking);
  const Node second = ordering.enqueue(0, blocking);
  EXPECT_EQ(edges_of(second), (Edges{{first, EdgeKind::stream_order}}));
  EXPECT_FALSE(ordering.happens_before(apart, second));
}

TEST_F(OrderingTest, TheLegacyStreamSeparatesOnlyBlockingStreams) {
  const Node before = ordering.enqueue(0, blocking);
  ordering.enqueue(0, non_blocking);
  const Node barrier = ordering.record_event(0, legacy, 0);
  const Node after = ordering.enqueue(0, other_blocking);
  EXPECT_EQ(edges_of(barrier), (Edges{{before, EdgeKind::legacy_barrier}}));
  EXPECT_EQ(edges_of(after), (Edges{{barrier, EdgeKind::legacy_barrier}}));
  EXPECT_FALSE(ordering.happens_before(barrier, ordering.enqueue(0, non_blocking)));
}

TEST_F(OrderingTest, AWaitBindsToTheLatestRecordAtTheTimeOfTheCall) {
  EXPECT_EQ(ordering.latest_record(0), kNone);
  const Node too_early = ordering.wait_event(0, non_blocking, 0);
  const Node record = ordering.record_event(0, blocking, 0);
  const Node wait = ordering.wait_event(0, other_blocking, 0);
  ordering.record_event(0, blocking, 0);
  EXPECT_TRUE(edges_of(too_early).empty());
  EXPECT_EQ(edges_of(wait), (Edges{{record, EdgeKind::event_wait}}));
}

TEST_F(OrderingTest, ASynchroniseOrdersOnlyTheThreadThatMadeIt) {
  const Node first = ordering.enqueue(0, non_blocking);
  ordering.observe(0, ordering.awaited_by_stream_sync(non_blocking));
  EXPECT_TRUE(ordering.happens_before(first, ordering.enqueue(0, blocking)));
  EXPECT_FALSE(ordering.happens_before(first, ordering.enqueue(1, other_blocking)));
  EXPECT_TRUE(ordering.known_finished_by_any_thread(first));
}

TEST_F(OrderingTest, AGraphsBranchesAreUnorderedAndItsLaunchIsOneStep) {
  const Node opening = ordering.begin_graph(0, non_blocking);
  const Node left = ordering.add_graph_node({});
  const Node right = ordering.add_graph_node({});
  ordering.end_graph();
  const Node after = ordering.enqueue(0, non_blocking);
  EXPECT_EQ(edges_of(right), (Edges{{opening, EdgeKind::graph}}));
  EXPECT_FALSE(ordering.happens_before(left, right));
  EXPECT_TRUE(ordering.happens_before(left, after));
}

TEST_F(OrderingTest, AHostFunctionsThreadKnowsWhatPrecedesItButNotItsEnd) {
  const Node kernel = ordering.enqueue(0, blocking);
  const Node function = ordering.enqueue(0, blocking);
  ordering.acquire_start_of(1, function);
  EXPECT_TRUE(ordering.known_finished(kernel, 1));
  EXPECT_FALSE(ordering.known_finished(function, 1));
}

TEST(Ordering, AgreesWithTheReferenceOnRandomPrograms) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    Ordering ordering;
    RandomCalls calls(ordering, random, seed % 10 == 0 ? 100 : 3 + seed % 7);
    for (int left = 70; left > 0; --left) calls.call(calls.pick(1 + seed % RandomCalls::kThreads));
    for (Node first = 0; first < ordering.size(); ++first) {
      for (Node second = 0; second < ordering.size(); ++second) {
        ASSERT_EQ(ordering.happens_before(first, second),
                  calls.is_before(calls.step_of(first), calls.step_of(second)))
            << "seed " << seed << ", nodes " << first << " and " << second;
      }
      for (Index thread = 0; thread < RandomCalls::kThreads; ++thread) {
        ASSERT_EQ(ordering.known_finished(first, thread),
                  calls.is_known(calls.step_of(first), thread))
            << "seed " << seed << ", node " << first;
      }
    }
  }
}

}  // namespace
}  // namespace overlap
