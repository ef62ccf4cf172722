#include "vgpu/tracking/actors.hpp"

#include <algorithm>

namespace overlap::vgpu {

Index Actors::add(const Actor& actor) {
  actors_.push_back(actor);
  last_answers_.emplace_back();
  return static_cast<Index>(actors_.size() - 1);
}

Index Actors::resume(const Actor& actor) {
  if (actors_.empty() || actors_.back() != actor) return add(actor);
  return static_cast<Index>(actors_.size() - 1);
}

void Actors::hand_over(Index from, Point to) {
  // A chain's first sight of a flag implies all its later ones.
  if (chains_handed_to_.emplace(from, to.chain).second) {
    handovers_.push_back({from, to, static_cast<Index>(actors_.size())});
  }
}

bool Actors::is_before(Index earlier, Index later) {
  const Moment& moment = actors_[later].moment;
  if (ordering_.reaches(actors_[earlier].moment.point, moment)) return true;
  Answer& answer = last_answers_[earlier];
  if (answer.later != later || answer.handovers != handovers_.size()) {
    answer = {later, handovers_.size(), is_before_by_handovers(earlier, moment)};
  }
  return answer.is_before;
}

bool Actors::is_before_by_handovers(Index earlier, const Moment& later) const {
  std::vector<Point> reached{actors_[earlier].moment.point};
  const auto any_reaches = [&](const Moment& moment) {
    return std::any_of(reached.begin(), reached.end(),
                       [&](Point point) { return ordering_.reaches(point, moment); });
  };
  auto next = std::partition_point(handovers_.begin(), handovers_.end(),
                                   [&](const Handover& old) { return old.actors_then <= earlier; });
  for (; next != handovers_.end(); ++next) {
    if (next->from < earlier || !any_reaches(actors_[next->from].moment)) continue;
    if (ordering_.reaches(next->to, later)) return true;
    if (!any_reaches({.point = next->to})) reached.push_back(next->to);
  }
  return false;
}

}  // namespace overlap::vgpu
