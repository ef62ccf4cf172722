title: "Capstone: a whole pipeline"
minutes: 120
show_warnings: false  # Finding them, with explain, is the exercise.
virtual_scale: 0.25
parts:
  - name: pipeline
    title: Mend a pipeline that you inherited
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
            cudaDeviceSynchronize at the end of process. Free it all in close_pipeline.
      ordering:
        hints:
          - The finding names two lines that touch the same memory. Which streams are they in?
          - Being issued first is no promise of finishing first. Every stream that reads the
            offsets must wait for their upload. Any other race is what a removed wait was preventing.
          - Record an event in settings_stream after the upload, and call cudaStreamWaitEvent on
            the stream of each slot. Keep all of a frame's steps in its slot's stream, and keep the
            cudaDeviceSynchronize at the end of process.
      overlap: {points: 15, threshold: 0.8}
      speed: {points: 40, threshold: 0.8}
  - name: motion
    title: Build a pipeline from a serial program
    hints:
      - Draw three frames' steps. Which step of a frame needs something from the frame before it?
      - >-
        Only find_motion does, through the background. All else can go round a ring of slots, as in
        part 1. One event can hand the background on from each frame to the next.
      - >-
        Make four slots, each with a stream and its own raw, clean and motion buffers. In the
        frame's stream, upload, denoise, cudaStreamWaitEvent, find_motion, cudaEventRecord and
        download. Record the event first after the background's upload, and wait once, at the end.
    criteria:
      values:
        hints:
          - >-
            If a frame is wrong, what did the background hold when it was compared? If the room is
            exceeded, how many buffers does each slot have, and what else is on the GPU?
          - >-
            Each clip brings its own background, and the frames must update it in order. The ring
            must fit in the room, and close_detector must undo all of open_detector.
          - >-
            Upload clip.background at the start of each `detect`, and end it with
            cudaDeviceSynchronize. Match each cudaMalloc with a cudaFree, and each Create with a
            Destroy.
      ordering:
        hints:
          - Which buffers does more than one frame use? What makes the later frame wait its turn?
          - >-
            Every find_motion reads and writes the one background. Each must follow the one before
            it, and the first must follow the background's upload. A clip may be long,
            so frames must share their events as well as their buffers. It may also be one
            frame long, with nothing behind it to read.
          - >-
            Record an event after the background's upload and after each find_motion. Before each
            find_motion, make its stream wait for that event. Keep a slot's buffers to its stream.
            Set everything up afresh in each open_detector.
      speed: {points: 45, threshold: 0.8}
