title: Queues and graphs
minutes: 75
samples: 9
parts:
  - name: queues
    title: Run 32 chains at once
    virtual_scale: 0.12  # With less, a wait between the steps would fail here and pass at full size.
    hints:
      - On the timeline, how many chains start at once? What is the next one waiting for?
      - The streams share eight hardware queues. A launch that must wait for its own stream holds
        up everything behind it in its queue, so issue first what can start first.
      - Swap the two loops, and keep to one host thread. Launch step 0 of every chain, then step 1 of every chain, then step 2.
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
      speed: {points: 25, threshold: 0.8}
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
      branches:
        points: 15
        hints:
          - Does a step on the right half need anything from a step on the left? Does your graph make
            it wait for one?
          - A capture turns the order within each stream into edges. Work that is captured in one
            stream becomes one chain, whether or not it needs to be.
          - Capture issue_frame with the left half's steps in sim.main and the right half's in
            sim.side, forked after exchange and joined at the end.
      speed: {points: 25, threshold: 0.6}
  - name: requests
    title: Design a solver for requests that differ
    samples: 5
    hints:
      - A graph's kernels and arguments are fixed when it is captured. Which of a request's passes
        have the same arguments in every request?
      - Only the first and the last pass name the request's plates. The rest go back and forth
        between the two scratch plates, so one graph of an even number of passes can be launched
        again and again.
      - In open_solver, capture 16 passes that begin and end in scratch[0]. In solve, launch the first
        pass on its own, then the graph as often as it fits, and then the rest on their own.
    criteria:
      values:
        hints:
          - Does an odd number of passes end in the same scratch plate as an even number? Is all that
            you made released?
          - A graph replays the pointers that it was captured with. Both the cudaGraph_t and the
            cudaGraphExec_t hold memory until they are destroyed.
          - Keep a pointer to the plate that the last pass wrote, and count the passes that are left.
            Call cudaGraphDestroy after instantiating, and cudaGraphExecDestroy in close_solver.
      ordering:
        hints:
          - If a request is named, work through it on paper. If a race is, what makes one of its two
            operations wait for the other?
          - All the requests share the scratch plates, and solve is called again before the GPU has
            finished the last one. No pass may read and write the same plate.
          - Launch every kernel and every graph in solver.stream. Keep the last pass out of the
            graphs, so that it can write the result even when they fit exactly.
      launches:
        points: 10
        device: virtual  # Only there can the harness rehearse every number of passes.
        hints:
          - Work through the request that is named on paper. How many of its passes are in no graph?
          - Up to a whole graph's worth of passes can be left over, so your smallest graph must be
            small. With only tiny graphs, though, the graphs' own launches are too many.
          - Capture 16 passes that begin and end in scratch[0]. Launch that graph as often as it
            fits, and only the first pass, the last and those left over on their own.
      speed: {points: 25, threshold: 0.7}
