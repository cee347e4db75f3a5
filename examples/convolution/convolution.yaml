doc: A causal convolution whose kernels take one struct, on the CPU and on a GPU, for NumPy, PyTorch and JAX.
headers: [convolution.h]
sources: [convolution.c, convolution.cu]
cuda: {optional: true}
functions:
  - name: convolve
    backward: convolve_backward
    arguments:
      - arg: ConvParams p
        fields:
          - int batch
          - int channels
          - int length
          - int width
          - &x {arg: "const float x[batch][channels][length]", member: x_ptr, layout: strided}
          - &batch_stride {arg: uint32_t batch_stride, member: "x_stride[0]", value: "view_x.stride[0]"}
          - &channel_stride {arg: uint32_t channel_stride, member: "x_stride[1]", value: "view_x.stride[1]"}
          - &time_stride {arg: uint32_t time_stride, member: "x_stride[2]", value: "view_x.stride[2]"}
          - &weight {arg: "const float weight[channels][width]", member: weight_ptr}
          - &dilation {arg: int dilation, default: 1, bounds: [1, 65536]}
          - {arg: "float y[batch][channels][length]", member: out_ptr, output: true, uninitialized: true}
    options:
      - cname: conv_forward
      - cname: conv_forward_kernel
        launch: {grid: (view_y.size + 255) / 256, block: 256}

  - name: convolve_backward
    arguments:
      - arg: ConvParams p
        fields:
          - int batch
          - int channels
          - int length
          - int width
          - *x
          - *batch_stride
          - *channel_stride
          - *time_stride
          - *weight
          - {arg: "const float grad_y[batch][channels][length]", member: dout_ptr}
          - *dilation
          - {arg: "float grad_x[batch][channels][length]", member: dx_ptr, output: true, nullable: true}
          - {arg: "float grad_weight[channels][width]", member: dweight_ptr, output: true, nullable: true}
    options:
      - cname: conv_backward
      - cname: conv_backward_kernel
        launch: {grid: "(max(view_x.size, view_weight.size) + 255) / 256", block: 256}
