module: cuda_cwrap
headers: [cuda_kernels.h]
sources: [cuda_kernels.cu]
functions:
  - name: saxpy
    device: cuda
    return: cudaError_t
    arguments: [int64_t n, float a, "const float x[n]", "float y[n]", cudaStream_t stream]
  - name: scale
    device: cuda
    return: cudaError_t
    arguments:
      - int64_t n
      - float a
      - const float x[n]
      - {arg: "float y[n]", output: true, uninitialized: true}
      - cudaStream_t stream
  - name: saxpy_launched
    cname: saxpy_kernel
    launch: {grid: (n + 255) / 256, block: 256}
    arguments: [int64_t n, float a, "const float x[n]", "float y[n]"]
  - name: scale_launched
    cname: scale_kernel
    launch: {grid: (n + 255) / 256, block: 256}
    arguments: [int64_t n, float a, "const float x[n]", {arg: "float y[n]", output: true, uninitialized: true}]
