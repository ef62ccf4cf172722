title: Latency hiding
minutes: 45
samples: 9
virtual_scale: 0.04
parts:
  - name: predict
    title: Tell a latency limit from a bandwidth limit
    samples: 5
    hints:
      - What does the starter predict for a single walker? Could a load come back that soon?
      - A step can be no quicker than one load's round trip, and no quicker than memory can serve
        all the walkers. The slower of the two decides.
      - Return the larger of latency_ns and walkers / most_loads_per_ns.
    criteria:
      prediction: {points: 25, threshold: 0.8}
  - name: streams
    title: Walk and crunch in two streams
    hints:
      - Which kernel gets to the SMs first, and what does it leave for the other?
      - A smaller crunch grid is not enough, because warps that came first and never wait take
        nearly every turn. The walk needs few turns, but needs them promptly.
      - Launch walk first, and crunch second, each in its own stream.
    criteria:
      values: &values
        hints:
          - Does every walker have a thread? Do the crunching threads cover every item?
          - crunch_share needs its threads to be numbered from 0 to threads - 1, with no gaps. Warps
            that only walk must not be counted.
          - With n crunching threads in each block after the first warp, pass blockIdx.x * n +
            threadIdx.x - kWarp and gridDim.x * n. Part 3 allows one launch.
      ordering: &ordering
        hints:
          - Which two operations does the finding name, and what makes one wait for the other?
          - The walk and the crunch share no results, and need nothing else done before or after
            them.
          - Do each job once, and keep whatever touches its results in that job's stream.
      speed: {points: 35, threshold: 0.8}
  - name: roles
    title: Walk and crunch in one kernel
    hints:
      - A warp does one thing at a time. Which warp of a block finishes last, and why?
      - Let the first warp of each block only walk, and let the others share all the crunching.
        Four or eight crunching warps give each of the SM's four schedulers an equal share.
      - Launch kWarp + 256 threads a block. If threadIdx.x < kWarp, walk. Otherwise call
        crunch_share(crunching, blockIdx.x * 256 + threadIdx.x - kWarp, gridDim.x * 256).
    criteria:
      values: *values
      ordering: *ordering
      speed: {points: 40, threshold: 0.8}
