# cwrap import lz4.h --rules lz4.rules.yaml -o lz4_c.yaml
libraries: [lz4]
strip: [LZ4_]
exceptions: {Error: RuntimeError}
defaults: {release_gil: true}  # all of LZ4's state is in a stream, whose calls take turns anyway
types:
  LZ4_stream_t*: {handle: Stream, free: LZ4_freeStream}
  LZ4_streamDecode_t*: {handle: DecodeStream, free: LZ4_freeStreamDecode}
rules:
  - {argument: [src, source], shape: "[srcSize]"}
  - {argument: [src, source], shape: "[inputSize]"}
  - {argument: src, shape: "[compressedSize]"}
  - {argument: [dictionary, dictStart], shape: "[dictSize]"}
  - {argument: dst, shape: "[dstCapacity]", output: true, trim: result}
  - {argument: [dst, dest], shape: "[maxOutputSize]", output: true, trim: result}
  - {function: LZ4_compress, argument: dest, shape: "[LZ4_compressBound(srcSize)]", output: true, trim: result}
  - {function: "*_withState", argument: dest, shape: "[LZ4_compressBound(inputSize)]", output: true, trim: result}
  - {function: "*_limitedOutput*", argument: dest, shape: "[maxOutputSize]"}
  - {function: "LZ4_compress_*", argument: dstCapacity, value: LZ4_compressBound(srcSize)}
  - {function: LZ4_uncompress_unknownOutputSize, argument: source, shape: "[isize]"}
  - {function: "*State", argument: state, shape: "[LZ4_sizeofState()]", workspace: true}
  - {function: "LZ4_compress_destSize", argument: src, shape: "[n]"}
  - {function: "LZ4_compress_destSize", argument: srcSizePtr, output: true, value: n}
  - {function: "LZ4_compress_destSize", argument: dst, shape: "[targetDstSize]", output: true, trim: result}
  - {function: "LZ4_compress_*", raises: {when: result <= 0, type: Error, message: the output does not fit}}
  - {function: "LZ4_??compress_*", raises: {when: result < 0, type: Error, message: the block is damaged or too large}}
  # A stream refers back to its dictionary and to the blocks before.
  - {argument: dictionary, keep_alive: true}
  - {function: "*_compress*_continue", argument: [src, source], keep_alive: true}
  - {function: "*_compress*_continue", argument: [dst, dest], keep_alive: false}
  - {function: "*_decompress_safe_continue", argument: src, keep_alive: false}
  - {function: "*_decompress_safe_continue", argument: dst, output: ~, trim: ~, keep_alive: true}
