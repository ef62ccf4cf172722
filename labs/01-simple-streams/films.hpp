// The jobs and the films that are not timed, for the harness and the checks.
#pragma once

#include <cstdint>
#include <labkit/poison.hpp>
#include <string>
#include <vector>

#include "reference.hpp"

// The frames of the jobs that parts 2 and 3 end with. The usual numbers and sizes of chunks each
// divide one of the first two. The others are near the least that lab.cuh allows, where chunks
// whose size was rounded up use up the frames before the last chunk's turn.
constexpr int kOtherJobs[] = {600, 384, 101, 105, 109, 110};

// Names a job's NVTX range and its output.
inline std::string job_name(int frames) { return "job_of_" + std::to_string(frames) + "_frames"; }

// The ring is opened with this room, gets films of these lengths, and is closed again.
struct Showing {
  int room;
  std::vector<int> films;

  // Names its NVTX range and its output.
  std::string name() const { return "room of " + std::to_string(room); }
  // Names the NVTX range of each film.
  std::string film_name() const { return "film in a " + name(); }

  // The films lie one after another, each with a frame behind it that must be left alone.
  int frames() const {
    int frames = 0;
    for (const int film : films) frames += film + 1;
    return frames;
  }
};

inline std::vector<Showing> showings() {
  constexpr int kLeastRoom = 32;
  // Whatever a chunk's size, some film is a whole number of chunks, and some is one frame more.
  Showing least{kLeastRoom, {}};
  for (int frames = kLeastRoom + 1; frames > 0; --frames) least.films.push_back(frames);
  // These go round a ring of the usual sizes exactly twice.
  least.films.insert(least.films.end(), {60, 2 * kLeastRoom});
  // No number of buffers divides this room, and chunks that follow its long film cannot fit in it.
  constexpr int kPrimeRoom = 37;
  return {least, {kPrimeRoom, {kPrimeRoom - 1, 25 * kPrimeRoom, kPrimeRoom}}};
}

// The words of the output for films, or jobs, of these lengths. The frame behind each keeps the
// poison that it was given.
class ExpectedFilms {
 public:
  ExpectedFilms(std::uint32_t seed, const std::vector<int>& films) : words_(seed) {
    for (const int film : films) {
      is_in_film_.insert(is_in_film_.end(), film, true);
      is_in_film_.push_back(false);
    }
  }

  std::uint32_t operator()(std::uint64_t i) const {
    return is_in_film_[i / kFrameWords] ? words_(i) : labkit::kPoisonWord;
  }

 private:
  ExpectedWords words_;
  std::vector<bool> is_in_film_;
};
