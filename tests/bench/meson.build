foreach name : ['meshing', 'tracing']
  executable('bench_' + name, name + '.c', dependencies: [core_dep, terrain_dep])
endforeach

shared_module('slow_disk', '../support/disk.c', include_directories: '..')
