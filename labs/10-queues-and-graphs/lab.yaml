title: Queues and graphs
minutes: 40
samples: 9
parts:
  - name: queues
    title: Run 32 chains at once
    hints:
      - On the timeline, how many chains start at once? What is the next one waiting for?
      - The streams share eight hardware queues. A launch that must wait for its own stream holds
        up everything behind it in its queue, so issue first what can start first.
      - Swap the two loops. Launch step 0 of every chain, then step 1 of every chain, then step 2.
    criteria:
      values:
        hints:
          - Does every chain still get steps 0, 1 and 2, in that order?
          - You may mix the launches of different chains as you like, but not reorder those of one
            chain.
          - Loop over the steps outside and the chains inside, and launch in chains[i].stream.
      ordering:
        hints:
          - Which two operations does the finding name, and what makes one wait for the other?
          - A chain's steps are ordered only by being in one stream.
          - Launch every step of chain i in chains[i].stream.
      speed: {points: 40, threshold: 0.8}
  - name: graph
    title: Launch a frame as one graph
    hints:
      - Every frame makes the same 202 launches. Could the driver be told about them just once?
      - In set_up, call issue_frame between cudaStreamBeginCapture and cudaStreamEndCapture on
        sim.main, and instantiate the graph. In run_frame, launch it.
      - Keep the cudaGraphExec_t from cudaGraphInstantiate(&frame, graph) in a global variable, and
        call cudaGraphLaunch(frame, sim.main). Keep the two halves in separate streams.
    criteria:
      values:
        hints:
          - Three streams get work in issue_frame. Which of them are in the capture, and does
            each come back to sim.main?
          - A stream enters a capture by waiting for an event from it, and must be waited for in
            turn before the capture ends. A launch in any other stream runs once, there and then.
          - End issue_frame with cudaEventRecord(sim.joined, sim.side) and
            cudaStreamWaitEvent(sim.main, sim.joined), and launch count_frame in sim.main.
      ordering:
        hints:
          - Which two operations does the finding name, and what makes one wait for the other?
          - A graph keeps only the dependencies that the streams and events stated during the
            capture.
          - Keep each half's steps in one stream, and make sim.side wait for sim.forked before its
            first step.
      speed: {points: 60, threshold: 0.8}
