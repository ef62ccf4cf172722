title: Choose which SMs a kernel gets
minutes: 100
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
      speed: {points: 15, threshold: 0.8}
      placement:
        points: 10
        threshold: 0.95
        hints:
          - A block goes to the SM with most room. Where do a kernel's blocks go if it has hundreds?
          - >-
            A kernel with n blocks reaches at most n SMs. Let `major` and `minor` take the empty
            SMs first, and `filler` will then find most room beside the smaller blocks.
          - >-
            Launch task.sms blocks of task.items / task.sms threads: `major` first, `filler` last.
      other-gpu:
        points: 5
        threshold: 0.95
        device: virtual:t4
        hints:
          - This GPU has 40 SMs, of 1,024 threads each. Which of your numbers would have to change for it?
          - >-
            Each task says how many SMs it is meant to have on the GPU in use. Spare threads take
            room, and here `major` and `filler` share an SM only if they have none.
          - >-
            Launch task.sms blocks of task.items / task.sms threads. To see that GPU's map, run the
            check with --device virtual:t4.
  - name: urgent
    title: Keep some SMs free for urgent work
    hints:
      - Look at the map. Which SMs does the bulk work stay away from?
      - A green context keeps its own work in. It keeps nobody else's out.
      - Give the bulk work the other side of the same split, with streams.bulk = stream_on(rest).
    criteria:
      values: *values
      ordering: *ordering
      isolation: {points: 10}
      speed: {points: 20, threshold: 0.95}
  - name: loose-deadline
    title: Meet a deadline, and leave no SM idle
    hints:
      - When a request arrives, how soon does any block of `render` end? Who gets the room then?
      - >-
        A request can afford to wait for one tile. So let each block of `render` end after one
        tile, and put the request first in line. Then wait for the request alone:
        cudaDeviceSynchronize and cudaFree wait for the bulk work too.
      - >-
        Launch render<<<service.tiles, kServiceThreads>>> in one stream. Make another with
        cudaStreamCreateWithPriority and the greatest priority. In `answer`, queue the upload,
        `look_up` and the download there, and call cudaStreamSynchronize on it.
    criteria:
      values: &service-values
        hints:
          - >-
            Does start_bulk queue every tile? Is the reply on the host when `answer` returns? Does
            close_service undo open_service?
          - >-
            A request is an upload, a kernel, a download and a wait. Each of them covers
            service.request_blocks words, and every block has kServiceThreads threads.
          - >-
            Launch `render` only in start_bulk, and end `answer` with cudaStreamSynchronize. Match
            each cudaMalloc with a cudaFree, each stream with a cudaStreamDestroy, each event with a
            cudaEventDestroy, and each cuGreenCtxCreate with a cuGreenCtxDestroy, which comes last.
      ordering: &service-ordering
        hints:
          - >-
            What makes each step of a request wait for the one before, and the host for the last?
            In what order does close_service give things back?
          - A stream keeps its own work in order. The host waits only when you tell it to.
          - >-
            Put the upload, `look_up` and the download in one stream, and synchronise it before
            `answer` returns. Give each tile to one launch only. Destroy streams before their green
            contexts.
      speed: {points: 15, threshold: 0.88}
      other-gpu: &service-other-gpu
        points: 5
        device: virtual:small
        hints:
          - This GPU has 16 SMs. Which of your numbers would have to change for it?
          - >-
            `service` says how many tiles there are and how large a request is, on the GPU in use.
            To see that GPU's timeline, run the check with --device virtual:small.
          - >-
            Launch service.request_blocks blocks of `look_up`. Work out any room that you keep from
            that number and service.blocks_per_sm.
  - name: tight-deadline
    title: Meet a deadline that is shorter than a tile
    hints:
      - A request cannot wait for a tile. How many waves of its own blocks does it have time for?
      - >-
        Keep just enough SMs free to hold one of those waves, and give the bulk work the rest. Do
        so only when a priority would be too slow, or part 3 pays for SMs that it does not need.
      - >-
        If tile_ms + look_up_ms + 0.1 is over the deadline, let
        waves = int((deadline_ms - 0.1) / look_up_ms).
        Split off request_blocks / (waves * blocks_per_sm) SMs, rounded up, and make a green
        context and a stream of each side, as in part 2.
    criteria:
      values: *service-values
      ordering: *service-ordering
      speed: {points: 15, threshold: 0.88}
      other-gpu: *service-other-gpu
