title: Choose which SMs a kernel gets
minutes: 50
parts:
  - name: shapes
    title: Share out the SMs by grid shape
    hints:
      - Each kernel has only `items` threads' worth of work. How many threads does it launch?
      - Shrink each grid to what it needs, so that all three fit on the GPU at once.
      - With 256 threads a block, each kernel needs only task.items / 256 blocks.
    criteria:
      values: &values
        hints:
          - Does every item have a thread? Is each stream a valid one?
          - Blocks times threads must be at least task.items, with at most 1,024 threads a block.
          - Launch task.sms blocks of task.items / task.sms threads, and set both members of Streams.
      ordering: &ordering
        hints:
          - Which two operations does the report name, and which streams are they in?
          - Nothing orders work in one stream against work in another.
          - Put all that touches a task's output in that task's stream.
      speed: {points: 25, threshold: 0.8}
      placement:
        points: 25
        threshold: 0.95
        hints:
          - A block goes to the SM with most room. Where do a kernel's blocks go if it has hundreds?
          - >-
            A kernel with n blocks reaches at most n SMs. Let `major` and `minor` take the empty
            SMs first, and `filler` will then find most room beside the smaller blocks.
          - >-
            Launch task.sms blocks of task.items / task.sms threads: `major` first, `filler` last.
  - name: urgent
    title: Keep some SMs free for urgent work
    hints:
      - Look at the map. Which SMs does the bulk work stay away from?
      - A green context keeps its own work in. It keeps nobody else's out.
      - Give the bulk work the other side of the same split, with streams.bulk = stream_on(rest).
    criteria:
      values: *values
      ordering: *ordering
      isolation: {points: 20}
      speed: {points: 30, threshold: 0.95}
