doc: An embedding, a layer norm, an activation and a fused Adam, for PyTorch and JAX.
headers: [layers.h]
sources: [layers.c]
libraries: [m]
functions:
  - name: embed
    backward: embed_backward
    arguments:
      - CONSTANT view_tokens.size
      - int64_t width
      - const float table[words][width]
      - &tokens {arg: "const int tokens[...]", bounds: [0, words], convert: true}
      - {arg: "float y[...][width]", output: true}
  - name: embed_backward
    arguments:
      - CONSTANT view_tokens.size
      - int64_t width
      - {arg: int64_t words, pass: false}
      - *tokens
      - const float grad_y[...][width]
      - {arg: "float grad_table[words][width]", output: true}

  - name: layer_norm
    backward: layer_norm_backward
    autocast: float32
    arguments:
      - CONSTANT view_x.batch
      - int64_t width
      - const float x[...][width]
      - const float weight[width]
      - const float bias[width]
      - {arg: "float y[...][width]", output: true}
      - {arg: "float mean[...]", output: true, saved: true}
      - {arg: "float scale[...]", output: true, saved: true}
  - name: layer_norm_backward
    arguments:
      - CONSTANT view_x.batch
      - int64_t width
      - const float x[...][width]
      - const float weight[width]
      - const float mean[...]
      - const float scale[...]
      - const float grad_y[...][width]
      - {arg: "float grad_x[...][width]", output: true, nullable: true}
      - {arg: "float grad_weight[width]", output: true, nullable: true}
      - {arg: "float grad_bias[width]", output: true, nullable: true}

  - {name: gelu, vectorize: true, backward: gelu_backward, autocast: float32, return: float, arguments: [float x]}
  - {name: gelu_backward, vectorize: true, arguments: [float x, float grad_result, {arg: float* grad_x, output: true}]}

  - name: adam
    arguments:
      - int count
      - {arg: int64_t sizes, list: count, value: view_parameters.size}
      - {arg: "float parameters[...]", list: count}
      - {arg: "const float gradients[...]", list: count, convert: true}
      - {arg: "float means[...]", list: count}
      - {arg: "float squares[...]", list: count}
      - {arg: float rate, traced: true}
      - {arg: int step, traced: true}
