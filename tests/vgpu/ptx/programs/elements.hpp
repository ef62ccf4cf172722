// The work for one element, where a kernel and its plain loop share it.
#pragma once

#ifdef __CUDACC__
#define ELEMENT_WORK __device__ inline
#else
#define ELEMENT_WORK inline
#endif

ELEMENT_WORK int steps_to_escape(unsigned column, unsigned row, unsigned side) {
  const float scale = 3 / static_cast<float>(side);
  const float start_x = scale * static_cast<float>(column) - 2;
  const float start_y = scale * static_cast<float>(row) - 1.5F;
  int steps = 0;
  for (float x = 0, y = 0; steps < 100 && x * x + y * y < 4; ++steps) {
    const float next_x = x * x - y * y + start_x;
    y = 2 * x * y + start_y;
    x = next_x;
  }
  return steps;
}

ELEMENT_WORK void order_pair(unsigned* keys, unsigned i, unsigned gap, unsigned run) {
  const unsigned other = i ^ gap;
  if (other <= i || ((i & run) == 0) != (keys[i] > keys[other])) return;
  const unsigned key = keys[i];
  keys[i] = keys[other];
  keys[other] = key;
}

ELEMENT_WORK int blurred(const unsigned char* in, int x, int y, int side) {
  int sum = 0;
  int count = 0;
  for (int row = y - 1; row <= y + 1; ++row) {
    for (int column = x - 1; column <= x + 1; ++column) {
      if (row < 0 || row >= side || column < 0 || column >= side) continue;
      sum += in[row * side + column];
      ++count;
    }
  }
  return sum / count;
}
