title: Latency hiding
minutes: 70
samples: 9
virtual_scale: 0.04
parts:
  - name: predict
    title: Tell a latency limit from a bandwidth limit
    samples: 5
    hints:
      - What does the starter predict for a single walker? Could a load come back that soon?
      - A step can be no quicker than one load's round trip, and no quicker than memory can serve
        all the walkers. The slower of the two decides, and no fixed number of walkers says which.
      - Return the larger of latency_ns and walkers / most_loads_per_ns.
    criteria:
      prediction: {points: 20, threshold: 0.8}
  - name: streams
    title: Walk and crunch in two streams
    virtual_scale: 0.06  # Any less, and running in turn loses too little time to get a finding.
    hints:
      - Which kernel gets to the SMs first? When does the other start, and how long does it then take?
      - The walk needs few turns, but every delay to one of them makes it longer. Room on the SM
        does not prevent that, because warps that came earlier are served first.
      - Launch walk first, and crunch second, each in its own stream.
    criteria:
      values: &values
        hints:
          - Does every walker have a thread? Do the crunching threads cover every item?
          - crunch_share needs its threads to be numbered from 0 to threads - 1, with no gaps. Warps
            that only walk must not be counted.
          - With n crunching threads in each block after the first warp, pass blockIdx.x * n +
            threadIdx.x - kWarp and gridDim.x * n. Part 3 allows one launch.
      ordering:
        device: virtual:rtx5090  # It has more walkers, which shows a size that was written in.
        hints:
          - Which two operations does the finding name, and what makes one wait for the other? Or does
            the walk's grid not fit a GPU with more SMs, or an odd number of them?
          - The walk and the crunch share no results, and need nothing else done before or after
            them.
          - Do each job once, and keep whatever touches its results in that job's stream. Take the
            walk's grid from job.sms, and pass job.walk and job.crunch on unchanged.
      speed: {points: 20, threshold: 0.85}
  - name: roles
    title: Walk and crunch in one kernel
    hints:
      - A warp does one thing at a time. Which warp of a block finishes last, and why?
      - Let one warp of each block only walk, and let the others share all the crunching. An SM needs
        at least three crunching warps to finish in time.
      - Launch kWarp + 256 threads a block. If threadIdx.x < kWarp, walk. Otherwise call
        crunch_share(crunching, blockIdx.x * 256 + threadIdx.x - kWarp, gridDim.x * 256).
    criteria:
      values: *values
      ordering:
        device: virtual:rtx5090  # It has more walkers, which shows a size that was written in.
        hints:
          - Which accesses does the finding name? Does the grid fit a GPU with any number of SMs,
            odd or even?
          - The walk and the crunch share no results. There is a warp of walkers for each SM, and no
            more.
          - Take the grid's size from job.sms, and give each walker and each item to one thread.
            Pass job.walk and job.crunch on unchanged.
      one-job-each: {points: 10}
      speed: {points: 20, threshold: 0.8}
  - name: lists
    title: Design a kernel that hides its own latency
    samples: 5
    hints:
      - The bound has sixteen times your threads, and so sixteen times your loads on their way. Does
        a thread have to wait for one load before it asks for another?
      - A thread waits only when it needs a load's result. Steps on different lists do not depend
        on each other, so one thread can have a load on its way for each of several lists.
      - Keep arrays of kListsPerThread places and sums in each thread. Loop over the steps outside,
        and over the lists inside, with "#pragma unroll" and a constant bound on the inner loop. Store the sums
        only at the end.
    criteria:
      values:
        hints:
          - Does each list belong to exactly one thread, with a place and a sum of its own?
          - The sum counts the place after each step, and not the start. The launch may have at most
            sms * kWarp threads.
          - Let thread t of n take the lists t, t + n, t + 2 * n and so on, and write each sum at its
            list's index.
      ordering:
        device: virtual:small  # It has fewer lists, which shows a size that was written in.
        hints:
          - Which two accesses does the finding name? Do two threads write one sum? Is the grid's size
            taken from `sms`?
          - The lists are independent, so the threads need share nothing. Every step is a load from
            `next`, and there may be any number of steps.
          - Keep places and sums in each thread's own variables, and write each sum once, at the end.
      speed: {points: 30, threshold: 0.9}
