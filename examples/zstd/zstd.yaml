doc: Zstandard compression of bytes.
headers: [zstd.h]
libraries: [zstd]
constants: [int ZSTD_CLEVEL_DEFAULT, const char* ZSTD_VERSION_STRING]
exceptions: {ZstdError: RuntimeError}
types:
  ZSTD_CCtx*: {handle: Compressor, free: ZSTD_freeCCtx, doc: A context that several compressions reuse.}
  ZSTD_DCtx*: {handle: Decompressor, free: ZSTD_freeDCtx, doc: A context that several decompressions reuse.}
defaults:
  release_gil: true  # all of zstd's state is in a context, whose calls take turns anyway

functions:
  - name: compress
    cname: ZSTD_compress
    return: size_t
    raises: &failure {when: ZSTD_isError(result), type: ZstdError, message: "{ZSTD_getErrorName(result)}"}
    arguments:
      - &compressed {arg: "void packed[capacity]", output: true, uninitialized: true, trim: result}
      - &bound {arg: size_t capacity, value: ZSTD_compressBound(n)}
      - const void data[n]
      - size_t n
      - &level {arg: int level, default: ZSTD_CLEVEL_DEFAULT}

  - name: decompress
    doc: Decompress to at most `max_size` bytes, by default the size that the first frame states.
    cname: ZSTD_decompress
    return: size_t
    raises: *failure
    arguments:
      - &decompressed {arg: "void plain[max_size]", output: true, uninitialized: true, trim: result}
      - &max_size
        arg: size_t max_size
        # With no size to be had, no room: zstd then says what is wrong.
        default: "arg_stated < ZSTD_CONTENTSIZE_ERROR ? arg_stated : 0"
      - const void data[n]
      - size_t n
      - &stated {arg: unsigned long long stated, value: "ZSTD_getFrameContentSize(data, n)", pass: false}

  - {name: ZSTD_createCCtx, constructor: true, return: ZSTD_CCtx*}
  - name: compress
    cname: ZSTD_compressCCtx
    return: size_t
    raises: *failure
    arguments: [ZSTD_CCtx* self, *compressed, *bound, "const void data[n]", size_t n, *level]

  - {name: ZSTD_createDCtx, constructor: true, return: ZSTD_DCtx*}
  - name: decompress
    cname: ZSTD_decompressDCtx
    return: size_t
    raises: *failure
    arguments: [ZSTD_DCtx* self, *decompressed, *max_size, "const void data[n]", size_t n, *stated]
