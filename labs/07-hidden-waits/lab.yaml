title: Hidden waits
minutes: 60
route: 4
samples: 7
virtual_scale: 0.3
parts:
  - name: predict
    title: Predict which calls serialise
    hints:
      - A running kernel might be using any memory. Which of these calls could harm it?
      - New memory cannot be in use yet. Memory that is being freed might be, unless the free is
        itself queued in a stream.
      - Return call == Call::free || call == Call::free_host.
    criteria:
      prediction: {points: 10}
  - name: download
    title: Download without waiting
    hints:
      - On the timeline, what is the host doing while the first kernel runs?
      - A copy engine cannot write to pageable memory. The driver copies to a buffer of its own,
        and holds your thread until it can pass the bytes on.
      - In allocate_results, use cudaMallocHost in place of malloc.
    criteria:
      values: &values
        hints:
          - Does every job still run all its steps, on memory that no other job uses?
          - The waits that you removed also kept the jobs apart. A download must follow its job's
            kernel, jobs that overlap cannot share memory, neither given kernel works in place,
            and a job's input is only to be read.
          - Give each job memory of its own, put all its steps in job.stream, and free what you
            allocate. Use each job's own pointers, because the jobs' arrays do not lie side by side.
      ordering: &ordering
        hints:
          - Which two operations does the finding name, and what makes one wait for the other?
          - A stream-ordered free counts as a write. It must come after every kernel that uses the
            memory.
          - Use cudaMallocAsync, the launches and cudaFreeAsync in job.stream. Plain cudaFree does not
            wait for pool memory. Share no memory between jobs.
      overlap: {points: 10, threshold: 0.6}
      speed: {points: 10, threshold: 0.8}
  - name: scratch
    title: Free without waiting
    hints:
      - The scratch memory is freed while its kernels are still queued. Why is that safe?
      - cudaFree waits for the GPU. Either free later, or put the free in the stream, behind the
        kernels that use the memory.
      - Use cudaMallocAsync(&scratch, kJobBytes, job.stream) and cudaFreeAsync(scratch, job.stream).
    criteria:
      values: *values
      ordering: *ordering
      overlap: {points: 10, threshold: 0.6}
      speed: {points: 10, threshold: 0.8}
  - name: thrust
    title: Call Thrust without waiting
    hints:
      - Thrust's first argument is a policy. What does thrust::device say about streams?
      - There are two things to change. Thrust must use the job's stream, and must not wait for it
        before it returns.
      - Pass thrust::cuda::par_nosync.on(job.stream) as the policy.
    criteria:
      values: *values
      ordering: *ordering
      overlap: {points: 10, threshold: 0.6}
      speed: {points: 10, threshold: 0.8}
  - name: search
    title: Run four searches side by side
    hints:
      - In the serial search, why does the host wait after every slow_step? What could it have
        launched first?
      - Either the host launches one generation of all four searches before it waits for any, or a
        small kernel of your own finds the best hash, so that the host need not wait until the end.
      - Give each search a stream and its own device memory. Write one kernel that makes the guesses
        from a word in device memory, and one that puts the least hash back there. Queue every
        generation of every search, and only then download and free.
    criteria:
      values:
        hints:
          - Is `best` complete when you return, and is all that you made given back?
          - Each generation starts from the least of all 32 hashes of the one just before it, and not
            from the least so far. Searches that overlap cannot share guesses or hashes.
          - Wait for the downloads before you return. Then match each cudaMalloc with cudaFree, each
            cudaMallocHost with cudaFreeHost, and each stream with cudaStreamDestroy.
      ordering:
        hints:
          - Which two lines does the finding name, and what makes one wait for the other?
          - An asynchronous copy uses its memory when it runs, and not when you call it. Inside a
            kernel, threads that write one word need an atomic or a barrier.
          - Keep all of a search in its own stream and its own memory. Call cudaStreamSynchronize
            before the host reads or refills a pinned buffer.
      overlap: {points: 10, threshold: 0.7}
      speed: {points: 20, threshold: 0.9}
