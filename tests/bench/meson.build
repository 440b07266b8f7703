foreach name : ['lattice', 'making', 'meshing', 'recipes', 'tracing']
  executable('bench_' + name, name + '.c', dependencies: support_dep)
endforeach

embree = cc.find_library('embree3', has_headers: 'embree3/rtcore.h', required: false)
if embree.found()
  executable('bench_rays', 'rays.c', dependencies: [support_dep, embree])
endif

bullet = dependency('bullet', required: false, include_type: 'system')
if bullet.found() and add_languages('cpp', native: false, required: false)
  executable(
    'bench_moving',
    'moving.c',
    'bullet.cc',
    dependencies: [support_dep, bullet],
    override_options: 'cpp_std=c++17',
  )
endif

shared_module('slow_disk', '../support/disk.c', include_directories: '..')
