title: Two kernels that fit together, yet run in turn
minutes: 25
parts:
  - name: order
    title: Mend it by launch order
    hints:
      - Which kernel finds the SMs idle, and how much shared memory does it set them to?
      - >-
        A busy SM keeps its split. `plain` can live with a large share of shared memory, but `tiled`
        will not take a small one.
      - Swap the two lines in launch_both.
    criteria:
      values: &values
        hints:
          - Are both kernels still launched, each with its own output?
          - Only the order and the preference need to change. Keep the grids and the arguments.
          - Launch each kernel with job.blocks blocks of kThreads, or start over with ./overlap reset 03.
      ordering: &ordering
        hints:
          - Which two operations does the report name, and which streams are they in?
          - Nothing orders work in one stream against work in another.
          - Put all that touches an output in the stream of the kernel that writes it.
      overlap: {points: 20, threshold: 0.8}
      speed: {points: 30, threshold: 0.8}
  - name: preference
    title: Mend it by carveout preference
    hints:
      - Which of the two kernels decides the split here? Is that the one you have configured?
      - Make the first kernel ask for the split that the second one wants.
      - >-
        Call cudaFuncSetAttribute(plain, cudaFuncAttributePreferredSharedMemoryCarveout, 100).
    criteria:
      values:
        hints:
          - Does every call in configure succeed? Wrap each in CUDA_CHECK to see.
          - The preference is a percentage, and not a size.
          - Pass a number from 0 to 100 to cudaFuncSetAttribute.
      ordering: *ordering
      overlap: {points: 20, threshold: 0.8}
      speed: {points: 30, threshold: 0.8}
