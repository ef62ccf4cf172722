title: "Capstone: a whole pipeline"
minutes: 60
samples: 7
show_warnings: false  # Finding them, with explain, is the exercise.
virtual_scale: 0.375
parts:
  - name: pipeline
    title: Bring the pipeline to the bound
    hints:
      - Run the handout's explain command. What was the host or the GPU waiting for at the line of
        its first warning, and did it need to?
      - One wait hides the next, so the time may not move until the last is gone. Four lines keep
        the frames apart. You met their kinds in labs 02, 06 and 07.
      - Pin host_counts with cudaMallocHost. Give each slot its own `corrected` buffer. Pass
        slot.stream to cudaMemsetAsync. Take cudaStreamSynchronize out of check_launch.
    criteria:
      values:
        hints:
          - What was the wait that you removed protecting?
          - Frames on their way at once cannot share a buffer, and the host cannot read a pinned
            download until it has waited for it.
          - Give each slot its own buffers, allocated once in open_pipeline, and keep the
            cudaDeviceSynchronize at the end of process.
      ordering:
        hints:
          - The finding names two lines that touch the same memory. Which streams are they in?
          - Being issued first is no promise of finishing first. Every stream that reads the
            offsets must wait for their upload. Any other race is what a removed wait was preventing.
          - Record an event in settings_stream after the upload, and call cudaStreamWaitEvent on
            the stream of each slot. Keep all of a frame's steps in its slot's stream, and keep the
            cudaDeviceSynchronize at the end of process.
      overlap: {points: 30, threshold: 0.8}
      speed: {points: 70, threshold: 0.8}
