# cwrap import zstd.h --rules zstd.rules.yaml -o zstd.yaml
libraries: [zstd]
strip: [ZSTD_]
exceptions: {Error: RuntimeError}
defaults: {release_gil: true}  # all of zstd's state is in a context, whose calls take turns anyway
types:
  ZSTD_CCtx*: {handle: Compressor, free: ZSTD_freeCCtx}
  ZSTD_DCtx*: {handle: Decompressor, free: ZSTD_freeDCtx}
  ZSTD_CDict*: {handle: CDict, free: ZSTD_freeCDict}
  ZSTD_DDict*: {handle: DDict, free: ZSTD_freeDDict}
rules:
  - result: size_t
    raises: {when: ZSTD_isError(result), type: Error, message: "{ZSTD_getErrorName(result)}"}
    keep_result: true
  - {argument: src, shape: "[srcSize]"}
  - {argument: src, shape: "[compressedSize]"}
  - {argument: [dict, dictBuffer], shape: "[dictSize]", keep_alive: false}
  - {argument: prefix, shape: "[prefixSize]", keep_alive: true}
  - {argument: dst, shape: "[dstCapacity]", output: true, trim: result}
  - {function: "ZSTD_compress*", argument: dstCapacity, value: ZSTD_compressBound(srcSize)}
  - {argument: compressionLevel, default: ZSTD_CLEVEL_DEFAULT}
  - {function: "*_ref?Dict", argument: [cdict, ddict], keep_alive: true}
  - {function: "ZSTD_free?Stream", argument: "*", consumes: true}
  - type: ZSTD_inBuffer*
    fields:
      - {arg: "const void data[data_size]", member: src}
      - {arg: size_t data_size, member: size}
      - {arg: size_t taken, member: pos, output: true}
  - type: ZSTD_outBuffer*
    fields:
      - {arg: "void made[room]", member: dst, output: true, trim: arg_output.pos}
      - {arg: size_t room, member: size, default: 131072, kwarg_only: true}
