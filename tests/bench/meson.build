foreach name, needs : {'commands': benchmark_dep, 'solutions': sample_dep, 'verdicts': []}
  program = executable(name + '-benchmark', name + '_benchmark.cpp',
    dependencies: [test_support_dep, needs],
    build_by_default: false,
  )
  benchmark(name, program, suite: name, depends: program_test_depends, timeout: 3600)
endforeach
