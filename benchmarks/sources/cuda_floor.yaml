# Only builds cuda_floor.h as the wrappers are built: no wrapper is generated.
headers: [cuda_floor.h]
sources: [cuda_kernels.cu]
init: floor_binding::start();
defaults: {only_register: true, override_method_flags: METH_FASTCALL}
functions:
  - {name: saxpy, cname: floor_binding::saxpy}
  - {name: scale, cname: floor_binding::scale}
